"""The real Basic Memory indexes a hooktrail vault, and hooktrail imports the envelopes that it writes."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from e2e import pinned
from e2e.isolation import leave_network
from e2e.machine import Machine, scratch_machine
from e2e.tally import Tally, require

RECORDINGS = Path(__file__).resolve().parents[2] / "fixtures"
PROMPT = "Count the zebrafish in tank #42, as [[Feeding]] says"
# Without these it tries to download an embedding model, to update itself, and to send analytics.
OFFLINE = {
    "BASIC_MEMORY_NO_PROMOS": "1",
    "BASIC_MEMORY_AUTO_UPDATE": "false",
    "BASIC_MEMORY_DEFAULT_SEARCH_TYPE": "text",
}


def python_312() -> str:
    """One on PATH if it runs, as a version manager's shim may not; or else conda-forge's."""
    found = shutil.which("python3.12")
    if found and subprocess.run([found, "--version"], capture_output=True, check=False).returncode == 0:
        return found
    return str(pinned.program("python", "python=3.12", "python-3.12"))


def installed() -> str:
    if given := os.environ.get("BASIC_MEMORY_BIN"):
        return str(Path(given).absolute())
    return str(pinned.venv("basic-memory", python_312()) / "basic-memory")


def prepare(machine: Machine) -> None:
    """Turn capture on, and make the vault Basic Memory's one project."""
    machine.env.update(OFFLINE)
    (machine.store / "vault").mkdir(parents=True)
    (machine.store / "config.toml").write_text("capture_events = true\n", encoding="utf-8")
    config = {"projects": {"vault": {"path": str(machine.store / "vault")}}, "default_project": "vault"}
    (machine.home / ".basic-memory").mkdir()
    (machine.home / ".basic-memory/config.json").write_text(json.dumps(config), encoding="utf-8")


def contents(vault: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in vault.rglob("*") if path.is_file()}


def indexes_the_vault(program: str) -> None:
    with scratch_machine() as machine:
        prepare(machine)
        vault = machine.store / "vault"
        event = {"source": "keeper", "source_session_id": "tank", "event": "prompt_submitted"}
        machine.run("hooktrail", "emit", stdin=json.dumps({**event, "payload": {"text": PROMPT}}))
        machine.run("hooktrail", "import", str(RECORDINGS / "claude-code"), str(RECORDINGS / "codex/fix-bug"))
        sessions = [json.loads(line) for line in machine.run("hooktrail", "sessions", "--json").splitlines()]
        notes = {session["id"]: Path(session["note"]).relative_to(vault).as_posix() for session in sessions}
        before = contents(vault)

        def search(*query: str) -> set[str]:
            found = machine.run(program, "tool", "search-notes", *query, "--project", "vault", "--json")
            return {result["file_path"] for result in json.loads(found)["results"]}

        report = " ".join(machine.run(program, "reindex", "--project", "vault", "--search").split())
        require(f"{len(before)} indexed, 0 failed" in report, f"of {len(before)} files: {report}")
        by_text = search("zebrafish") & set(notes.values())
        require(by_text == {notes["tank"]}, f"a search by text found the session notes {by_text}")
        by_type = search("--type", "session", "--page-size", "100")
        require(by_type == set(notes.values()), f"a search by type found {by_type}, not {notes}")
        require(contents(vault) == before, "Basic Memory changed the vault")


def envelopes_import(program: str) -> None:
    with scratch_machine() as machine:
        prepare(machine)
        inbox = machine.home / ".basic-memory/inbox"

        def start(session: str, harness: str) -> None:
            payload = {"session_id": session, "cwd": str(machine.project), "source": "startup"}
            machine.run(program, "hook", "session-start", "--harness", harness, stdin=json.dumps(payload))

        start("archived", "claude")
        machine.run(program, "hook", "flush")
        start("pending", "codex")
        require(list(inbox.glob("*.json")) and list(inbox.glob("processed/*.json")), "Basic Memory wrote too little")

        for expected in (": 2 new events", ": 0 new events"):
            summary = machine.run("hooktrail", "import", str(inbox))
            require(expected in summary, f"the import said {summary}")
        events = map(json.loads, machine.run("hooktrail", "events", "--json").splitlines())
        found = {(event["source"], event["source_session_id"], event["event"]) for event in events}
        wanted = {("claude-code", "archived", "session_started"), ("codex", "pending", "session_started")}
        require(found == wanted, f"the store holds {found}")


def main() -> None:
    program = installed()
    leave_network()
    tally = Tally()
    with tally.case("Basic Memory finds session notes by text and by type, and rewrites none"):
        indexes_the_vault(program)
    with tally.case("Basic Memory's pending and processed envelopes are imported once"):
        envelopes_import(program)
    tally.finish()


if __name__ == "__main__":
    main()
