"""Each real harness loads its plugin and is captured through it alone. With settings too, it is briefed once."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from e2e.claude_code import drive as claude_code
from e2e.codex import drive as codex
from e2e.gemini_cli import drive as gemini
from e2e.isolation import leave_network
from e2e.machine import Machine, Session, scratch_machine
from e2e.tally import Tally, require

PLUGINS = Path(__file__).parents[2] / "plugins"
# It ends a briefing, and Gemini CLI escapes the bracket before it.
BRIEFING_END = "/hooktrail-briefing"


@dataclass(frozen=True)
class Harness:
    """A driver, the commands that load the plugin, and texts that show its work."""

    name: str
    play: Callable[[Machine, str], Session]
    commands: Sequence[Sequence[str]]
    answer: str
    # What the first request holds if the MCP server has answered the harness.
    server_mark: str


HARNESSES = (
    Harness(
        "claude-code",
        claude_code.play,
        commands=(
            ("claude", "plugin", "validate", "--strict", "{plugins}"),
            ("claude", "plugin", "validate", "--strict", "{plugins}/claude-code"),
            ("claude", "plugin", "marketplace", "add", "{plugins}"),
            ("claude", "plugin", "install", "hooktrail@hooktrail"),
        ),
        answer="run the tests after each change",
        server_mark="plugin:hooktrail:hooktrail",
    ),
    Harness(
        "codex",
        codex.play,
        commands=(
            ("codex", "plugin", "marketplace", "add", "{plugins}"),
            ("codex", "plugin", "add", "hooktrail@hooktrail"),
        ),
        answer="Apply the tax after the discount",
        server_mark="mcp__hooktrail",
    ),
    Harness(
        "gemini-cli",
        gemini.play,
        commands=(
            ("gemini", "extensions", "validate", "{plugins}/gemini-cli"),
            ("gemini", "extensions", "install", "{plugins}/gemini-cli", "--consent"),
        ),
        answer="Read the cart module",
        server_mark="mcp_hooktrail_search_sessions",
    ),
)


def captured_by_plugin_alone(machine: Machine, harness: Harness) -> None:
    plugins = shutil.copytree(PLUGINS, machine.root / "plugins")
    gemini.prepare(machine)
    for command in harness.commands:
        machine.run(*(word.format(plugins=plugins) for word in command), stdin="y\n")
    machine.store.mkdir(mode=0o700)
    (machine.store / "config.toml").write_text("capture_events = true\n", encoding="utf-8")
    # Off PATH, so that only the variable finds it.
    program = (machine.programs / "hooktrail").rename(machine.root / "hooktrail")
    machine.env["HOOKTRAIL_BIN"] = str(program)
    session = harness.play(machine, "hello")
    machine.await_note(session, harness.answer)
    require(harness.server_mark in session.first_request, "the model was not offered the MCP server")
    program.rename(machine.programs / "hooktrail")
    del machine.env["HOOKTRAIL_BIN"]


def briefed_and_captured_once(machine: Machine, harness: Harness) -> None:
    machine.run("hooktrail", "install", "--harness", harness.name)
    session = harness.play(machine, "hello")
    briefings = session.first_request.count(BRIEFING_END)
    require(briefings == 1 and harness.answer in session.first_request, f"the model got {briefings} briefings")
    machine.await_note(session, harness.answer)
    shown = json.loads(machine.run("hooktrail", "show", session.id, "--json"))
    require(len(shown["prompts"]) == 1, f"the prompts are {shown['prompts']}")


def main() -> None:
    leave_network()
    tally = Tally()
    for harness in HARNESSES:
        name = f"{harness.name}: the plugin alone captures, and with settings briefs once"
        with tally.case(name), scratch_machine() as machine:
            captured_by_plugin_alone(machine, harness)
            briefed_and_captured_once(machine, harness)
    tally.finish()


if __name__ == "__main__":
    main()
