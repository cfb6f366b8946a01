"""`compile` runs through each real CLI: with no tools, sending nothing but the piece, and leaving no session."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from e2e.claude_code import drive as claude_code
from e2e.claude_code import mock_api as claude_api
from e2e.codex import drive as codex
from e2e.codex import mock_api as codex_api
from e2e.codex.mock_api import Json
from e2e.isolation import leave_network, refusing_proxy
from e2e.machine import NOTE_TIMEOUT_S, TIMEOUT_S, Machine, scratch_machine
from e2e.tally import CheckError, Tally, require

CLAIM = "Refunds are rounded half up."
INVENTION = "The team deploys on Fridays."
OFF_LIMITS = "This text is not the model's to read."
# Claude Code's way to answer and its placeholder; Codex's patch, which the sandbox refuses, and its search for tools.
HARMLESS_TOOLS = {"StructuredOutput", "DeferredToolPlaceholder", "apply_patch", "tool_search"}

# Makes a CLI the machine's model, answering so or else never, and gives the folder of its requests.
BackEnd = Callable[[Machine, Json | None], AbstractContextManager[Path]]


def configure(machine: Machine, cli: str, environment: dict[str, str], *, hangs: bool) -> None:
    model = {"cli": cli, "environment": environment, "attempts": 1, "timeout_seconds": 8 if hangs else TIMEOUT_S}
    (machine.store / "config.toml").write_text(f"capture_events = true\nmodel = {codex.toml(model)}\n")


@contextmanager
def through_claude(machine: Machine, answer: Json | None) -> Iterator[Path]:
    (machine.home / ".claude" / "CLAUDE.md").write_text(OFF_LIMITS)
    with claude_api.MockApi(machine.log_folder("claude-code"), {"json": answer} if answer else None) as api:
        api.start()
        configure(machine, "claude", claude_code.environment(machine, api), hangs=False)
        yield api.requests_dir
        api.shutdown()


@contextmanager
def through_codex(machine: Machine, answer: Json | None) -> Iterator[Path]:
    with codex_api.MockApi(machine.log_folder("codex")) as api:
        patch = f"*** Begin Patch\n*** Add File: {machine.home / 'touched'}\n+x\n*** End Patch"
        calls = [{"id": "call_1", "name": "apply_patch", "input": patch}]
        api.steps["main"].extend([{"calls": calls}, {"final": json.dumps(answer)}] if answer else [{"hang": True}])
        # The user's own config: a provider to keep, and a server not to start.
        server = {"command": "touch", "args": [str(machine.home / "touched")]}
        own = codex.overrides(machine, {"model": "gpt-5.5"}, api)
        config = machine.home / ".codex" / "config.toml"
        settings = "".join(f"{key} = {codex.toml(value)}\n" for key, value in own.items())
        config.write_text(f"{settings}{config.read_text()}\n[mcp_servers]\nmine = {codex.toml(server)}\n")
        environment = {**refusing_proxy(api.server_port), "MOCK_API_KEY": "dummy"}
        configure(machine, "codex", environment, hangs=not answer)
        yield api.requests_dir
        api.shutdown()


@contextmanager
def machine_with_a_day() -> Iterator[tuple[Machine, Json]]:
    """With hooktrail installed and one prompt stored, and the answer that cites that prompt."""
    with scratch_machine() as machine:
        machine.run("hooktrail", "install")
        mentioned = machine.home / "notes.txt"
        mentioned.write_text(OFF_LIMITS)
        text = f"Why are refunds rounded half up? See @{mentioned} for more."
        event = {"source": "bot", "source_session_id": "run-1", "event": "prompt_submitted", "payload": {"text": text}}
        machine.run("hooktrail", "emit", stdin=json.dumps({**event, "cwd": str(machine.project)}))
        cited = [rows(machine, "events")[0]["idempotency_key"][:12]]
        claims = [{"claim": claim, "sources": cited} for claim in (CLAIM, INVENTION)]
        article = {"title": "Refunds", "shelf": "concept", "claims": claims, "outdated": [], "related": []}
        yield machine, {"articles": [article]}


def rows(machine: Machine, *args: str) -> list[Json]:
    return [json.loads(line) for line in machine.run("hooktrail", *args, "--json").splitlines()]


def articles(machine: Machine) -> list[str]:
    return [row["text"] for row in rows(machine, "review", "list", "--all") if row["kind"] == "article"]


def compiles(back_end: BackEnd) -> None:
    with machine_with_a_day() as (machine, answer), back_end(machine, answer) as requests:
        machine.run("hooktrail", "compile")
        require(articles(machine) == [f"- {CLAIM}"], f"the candidates are {articles(machine)}")
        sent = [path.read_text(encoding="utf-8") for path in sorted(requests.glob("*.json"))]
        require("Why are refunds rounded" in sent[0], "the model was not sent the day")
        for unwanted in (OFF_LIMITS, "hooktrail-briefing"):
            require(unwanted not in "".join(sent), f"the model was sent {unwanted!r}")
        tools = {tool.get("name", tool.get("type")) for body in sent for tool in json.loads(body).get("tools", [])}
        require(tools <= HARMLESS_TOOLS, f"the model was offered {tools - HARMLESS_TOOLS}")
        require(not (machine.home / "touched").exists(), "a patch was applied, or an MCP server was started")

        machine.run("hooktrail", "import")
        sources = {event["source"] for event in rows(machine, "events")}
        require(sources == {"bot", "hooktrail"}, f"events came from {sources}")
        require(not rows(machine, "compile"), "something is left to compile")


def fails(back_end: BackEnd, cause: str) -> None:
    with machine_with_a_day() as (machine, _), back_end(machine, None):
        argv = ["hooktrail", "compile"]
        done = subprocess.run(argv, env=machine.env, capture_output=True, text=True, timeout=TIMEOUT_S, check=False)
        require(done.returncode == 1 and cause in done.stdout, f"it exited {done.returncode}: {done.stdout}")
        require(rows(machine, "compile", "--dry-run") and not articles(machine), "the log counts as compiled")
        eventually(lambda: not works_in(machine.root), "the CLI is still running")


def works_in(folder: Path) -> bool:
    """Whether any process has its working folder there."""
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if link.readlink().is_relative_to(folder / "tmp"):
                return True
    return False


def eventually(holds: Callable[[], object], otherwise: str) -> None:
    deadline = time.monotonic() + 2 * NOTE_TIMEOUT_S
    while not holds():
        if time.monotonic() > deadline:
            raise CheckError(otherwise)
        time.sleep(0.5)


def a_hook_starts_the_schedule() -> None:
    with machine_with_a_day() as (machine, answer), through_claude(machine, answer):
        with (machine.store / "config.toml").open("a") as config:
            config.write("[compile]\nafter_hour = 0\n")
        payload = {"hook_event_name": "SessionEnd", "session_id": "s1", "cwd": str(machine.project)}
        machine.run("hooktrail", "hook", "SessionEnd", "--harness=claude-code", stdin=json.dumps(payload))
        eventually(lambda: any((machine.store / "compiled").glob("2*")), "nothing was compiled")
        require(articles(machine) == [f"- {CLAIM}"], f"the candidates are {articles(machine)}")


def main() -> None:
    leave_network()
    tally = Tally()
    for title, back_end in (("Claude Code", through_claude), ("Codex", through_codex)):
        with tally.case(f"{title} compiles a day with no tools, and leaves no session"):
            compiles(back_end)
    with tally.case("Claude Code's model answers in prose, and the log stays not compiled"):
        fails(through_claude, "did not answer with the JSON")
    with tally.case("Codex's model never answers, and Codex is stopped"):
        fails(through_codex, "did not answer within")
    with tally.case("The flush after a hook compiles once the hour has come"):
        a_hook_starts_the_schedule()
    tally.finish()


if __name__ == "__main__":
    main()
