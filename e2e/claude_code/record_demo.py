"""Records the transcript that `hooktrail demo` imports, and trims it to what the note needs."""

import json
from pathlib import Path

from e2e.claude_code import drive
from e2e.claude_code.mock_api import Json
from e2e.isolation import leave_network
from e2e.machine import scratch_machine
from e2e.tally import require

DEMO = Path(__file__).parents[2] / "crates/engine/demo/session.jsonl"
# Without `entrypoint`, the session reads as a person's.
RECORD = ("type", "uuid", "parentUuid", "sessionId", "timestamp", "cwd", "gitBranch", "promptId", "message")
MESSAGE = ("id", "role", "model", "content", "stop_reason", "usage")
USAGE = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
RESULT = ("plan", "task", "success", "structuredPatch")


def only(fields: Json, keys: tuple[str, ...]) -> Json:
    return {key: fields[key] for key in keys if key in fields}


def trimmed(record: Json, commands: set[str]) -> Json:
    """Adds the record's shell calls to `commands`. Any other call's result is the CLI's own text, or a file's."""
    message = only(record["message"], MESSAGE)
    if "usage" in message:
        message["usage"] = only(message["usage"], USAGE)
    for block in message["content"] if isinstance(message["content"], list) else []:
        if block.get("name") == "Bash":
            commands.add(block["id"])
        elif block["type"] == "tool_result" and block["tool_use_id"] not in commands:
            block["content"] = ""
    kept = only(record, RECORD) | {"message": message}
    if isinstance(result := record.get("toolUseResult"), dict) and (result := only(result, RESULT)):
        kept["toolUseResult"] = result
    return kept


def main() -> None:
    leave_network()
    with scratch_machine("invoicer") as machine:
        session = drive.play(machine, "planned")
        (transcript,) = machine.home.glob(f".claude/projects/*/{session.id}.jsonl")
        records = map(json.loads, transcript.read_bytes().splitlines())
        commands: set[str] = set()
        kept = [trimmed(it, commands) for it in records if it["type"] in ("user", "assistant") and not it.get("isMeta")]
        text = "".join(json.dumps(record, separators=(",", ":"), ensure_ascii=False) + "\n" for record in kept)
        text = text.replace(str(machine.home), "/home/dev")
        require(machine.root.name not in text, "the recording names its scratch folder")
        DEMO.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
