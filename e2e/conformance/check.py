"""Checks Python's jsonschema against the conformance cases. Usage: check.py SCHEMA_FOLDER GENERATED_CASES"""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator


def key_of(*parts: str) -> str:
    encoded = [part.encode() for part in parts]
    return hashlib.sha256(b"".join(len(part).to_bytes(8, "big") + part for part in encoded)).hexdigest()


def envelope_key(envelope: dict[str, Any]) -> str:
    source, session, kind = envelope["source"], envelope["source_session_id"], envelope["event"]
    if given := envelope.get("idempotency_key"):
        return str(given) if re.fullmatch("[0-9a-f]{64}", given) else key_of("key", source, session, given)
    if record := envelope.get("provenance_ref", {}).get("record"):
        return key_of("record", source, kind, record)
    if subject := envelope.get("subject"):
        return key_of("subject", source, session, kind, subject)
    return key_of("id", source, session, envelope["id"].lower())


def validator(path: Path) -> Draft202012Validator:
    schema = json.loads(path.read_bytes())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)


def cases(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def results(folder: Path, generated: Path) -> Iterator[tuple[str, bool]]:
    sent, stored, config = (validator(folder / f"{name}.schema.json") for name in ("input", "stored", "config"))
    for name, valid in (("valid", True), ("invalid", False)):
        for case in cases(folder / "conformance" / f"{name}.jsonl"):
            yield case["name"], sent.is_valid(case["envelope"]) == valid
    for case in cases(folder / "conformance" / "keys.jsonl"):
        yield (
            case["name"],
            case["key"] == (key_of(*case["parts"]) if "parts" in case else envelope_key(case["envelope"])),
        )
    for case in cases(generated):
        agrees = sent.is_valid(case["envelope"]) == bool(case["stored"])
        yield json.dumps(case), agrees and (not case["stored"] or stored.is_valid(case["stored"]))
    yield "config", config.is_valid({"captureEvents": True}) and not config.is_valid({"capture_events": "true"})


if __name__ == "__main__":
    found = list(results(Path(sys.argv[1]), Path(sys.argv[2])))
    print(json.dumps({"checked": len(found), "wrong": [name for name, right in found if not right]}))
