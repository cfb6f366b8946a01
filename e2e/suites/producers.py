"""The TypeScript and Python packages, installed outside the checkout, leave notes; and three languages agree."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from e2e.isolation import leave_network
from e2e.machine import Machine, Session, scratch_machine
from e2e.tally import Tally, require

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ["E2E_TOOLS"])
PYTHON = TOOLS / "venv/bin/python"

# Each records a prompt that holds half a surrogate pair and something private. It then tries what is not JSON, what is
# no event, and a flush with no binary.
TYPESCRIPT_PROBE = r"""
import { flush, record, recordCustom } from "hooktrail";
const session = { source: "probe", source_session_id: "probe-1" };
const receipts = [
  record({ ...session, event: "prompt_submitted", payload: { text: "caf\u00e9 \\ud83e \ud83e <private>Gamgee" } }),
  recordCustom({ ...session, event: "odd", payload: { number: 1n } }),
  record(null),
  await flush({ binary: "no-such-hooktrail" }),
];
console.log(receipts.map((receipt) => receipt.status).join(" "));
"""
PYTHON_PROBE = r"""
from hooktrail import flush, record, record_custom
session = {"source": "probe", "source_session_id": "probe-1"}
receipts = [
    record({**session, "event": "prompt_submitted", "payload": {"text": "caf\u00e9 \\ud83e \ud83e <private>Gamgee"}}),
    record_custom({**session, "event": "odd", "payload": {"number": float("nan")}}),
    record(None),
    flush(binary="no-such-hooktrail"),
]
print(*(receipt.status for receipt in receipts))
"""
STORED, OFF, BROKEN = "done failed failed failed", "off failed failed failed", "failed failed failed failed"


@dataclass(frozen=True)
class Installed:
    """The command lines of a package's example and probe, and what the example's note must hold."""

    agent: tuple[str, ...]
    probe: tuple[str, ...]
    noted: tuple[str, ...]


def run(folder: Path, *argv: str | Path, env: dict[str, str] | None = None) -> str:
    """Run a build tool or validator, by default with `folder` as its home."""
    env = env or {"PATH": os.environ["PATH"], "HOME": str(folder), "NODE_PATH": str(TOOLS / "node_modules")}
    done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True, check=False)
    require(done.returncode == 0, f"{argv[0]} exited {done.returncode}: {done.stdout}{done.stderr}")
    return done.stdout


def install_typescript(folder: Path) -> Installed:
    source, app = folder / "source", folder / "app"
    shutil.copytree(ROOT / "examples/typescript", source, ignore=shutil.ignore_patterns("node_modules", "dist"))
    (source / "node_modules").symlink_to(TOOLS / "node_modules")
    app.mkdir()
    run(source, "npm", "pack", "--pack-destination", folder)
    (app / "package.json").write_text('{"type": "module"}')
    run(app, "npm", "install", "--offline", "--no-audit", next(folder.glob("*.tgz")))
    shutil.copy(source / "agent.ts", app)
    options = ("--strict", "--module", "nodenext", "--skipLibCheck", "--typeRoots", TOOLS / "node_modules/@types")
    run(app, TOOLS / "node_modules/.bin/tsc", *options, "agent.ts")
    (app / "probe.js").write_text(TYPESCRIPT_PROBE)
    noted = ("Which Node.js and git", "node --version", "Found v")
    return Installed(("node", str(app / "agent.js")), ("node", str(app / "probe.js")), noted)


def install_python(folder: Path) -> Installed:
    source, python = folder / "source", folder / "venv/bin/python"
    shutil.copytree(ROOT / "examples/python", source)
    run(folder, PYTHON, "-m", "pip", "wheel", "--no-index", "--no-build-isolation", source)
    run(folder, PYTHON, "-m", "venv", "--without-pip", "venv")
    run(folder, PYTHON, "-m", "pip", "--python", python, "install", "--no-index", next(folder.glob("*.whl")))
    require(any(folder.glob("venv/lib/*/site-packages/hooktrail/py.typed")), "the wheel is not marked as typed")
    noted = ("Which Python and git", "python3 --version", "Found Python 3")
    return Installed((str(python), str(source / "agent.py")), (str(python), "-c", PYTHON_PROBE), noted)


def turn_on(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.toml").write_text("\ufeffcapture_events = true\r\n", encoding="utf-8")


def probe(machine: Machine, package: Installed, expected: str) -> None:
    statuses = machine.run(*package.probe).strip()
    require(statuses == expected, f"the calls gave `{statuses}`, not `{expected}`")


def example_leaves_a_note(package: Installed) -> None:
    with scratch_machine() as machine:
        turn_on(machine.store)
        session, status = machine.run(*package.agent).strip().split(": ")
        require(status == "done", f"the flush was {status}")
        machine.await_note(Session(session, ""), *package.noted)
        events = machine.run("hooktrail", "events", "--json").splitlines()
        require(len(events) == 8, f"{len(events)} of 8 events were stored")


def nothing_is_written_unredacted(package: Installed) -> None:
    with scratch_machine() as machine:
        turn_on(machine.store)
        probe(machine, package, STORED)
        logs = b"".join(path.read_bytes() for path in (machine.store / "inbox").rglob("*.json*"))
        require(b"[REDACTED:private]" in logs and b"Gamgee" not in logs, "the prompt was not redacted at once")
        require("café \\\\ud83e " in machine.run("hooktrail", "events", "--json"), "the prompt was not stored")
        machine.run("hooktrail", "pause")
        probe(machine, package, OFF)


def host_is_never_harmed(package: Installed) -> None:
    with scratch_machine() as machine:
        probe(machine, package, OFF)
        require(not machine.store.exists(), "a store was made without a config")
        machine.store.mkdir()
        (machine.store / "config.toml").write_text("# capture_events = true\n")
        probe(machine, package, OFF)
        turn_on(machine.store)
        machine.env["HOOKTRAIL_DISABLE"] = "1"
        probe(machine, package, OFF)
        written = b"".join(path.read_bytes() for path in machine.store.rglob("*") if path.is_file())
        require("café".encode() not in written, "the prompt was written while capture was off")
        machine.env["HOOKTRAIL_DISABLE"] = "0"
        shutil.rmtree(machine.store / "inbox", ignore_errors=True)
        (machine.store / "inbox").write_text("a file in the way")
        probe(machine, package, BROKEN)


def check_conformance(tally: Tally, folder: Path) -> None:
    generated = folder / "generated.jsonl"
    with tally.case("Rust passes the conformance cases"):
        test = ("cargo", "test", "--package", "hooktrail-envelope", "--test", "envelope", "conformance")
        run(ROOT, *test, env={**os.environ, "GENERATED_CASES": str(generated)})
    for name, program, script in (("ajv", "node", "check.cjs"), ("Python's jsonschema", str(PYTHON), "check.py")):
        with tally.case(f"{name} agrees with Rust, on those and on generated envelopes"):
            report = json.loads(run(folder, program, ROOT / "e2e/conformance" / script, ROOT / "schema", generated))
            require(not report["wrong"], f"{len(report['wrong'])} differ, first {report['wrong'][:3]}")
            require(report["checked"] > 2000, f"only {report['checked']} cases were checked")


def main() -> None:
    leave_network()
    tally = Tally()
    with tempfile.TemporaryDirectory() as folder:
        check_conformance(tally, Path(folder))
    for language, install in (("TypeScript", install_typescript), ("Python", install_python)):
        with tempfile.TemporaryDirectory() as folder, tally.case(f"{language}: the package is packed and installed"):
            package = install(Path(folder))
            with tally.case(f"{language}: the example's session ends as a note"):
                example_leaves_a_note(package)
            with tally.case(f"{language}: an event is redacted before it is written, and a pause holds"):
                nothing_is_written_unredacted(package)
            with tally.case(f"{language}: nothing is written while capture is off, and nothing is thrown"):
                host_is_never_harmed(package)
    tally.finish()


if __name__ == "__main__":
    main()
