"""The real OpenCode is captured and briefed through the plugin that `install` writes."""

import json
import platform
import sys

from e2e import chat_cases, pinned
from e2e.chat_api import ASIDE, Json
from e2e.chat_cases import BRIEFING, Harness, machine_with
from e2e.isolation import leave_network
from e2e.machine import Machine
from e2e.tally import Tally, require

CONTEXT_TOKENS = 100_000


def run(machine: Machine, model_url: str, prompt: str) -> None:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": model_url, "apiKey": "dummy"},
        "models": {"mock": {"limit": {"context": CONTEXT_TOKENS, "output": 1000}}},
    }
    config = {"model": "mock/mock", "provider": {"mock": provider}, "permission": {"bash": {"rm *": "deny"}}}
    machine.env.update(
        OPENCODE_CONFIG_CONTENT=json.dumps(config),
        OPENCODE_DISABLE_MODELS_FETCH="1",
        OPENCODE_DISABLE_AUTOUPDATE="1",
        npm_config_offline="true",
    )
    # The package's own install script would only copy this file.
    system = f"{sys.platform}-{'x64' if platform.machine() == 'x86_64' else 'arm64'}"
    program = pinned.install("opencode") / f"opencode-{system}/bin/opencode"
    printed = machine.run("sh", "-c", '"$0" run 2>&1', str(program), stdin=prompt)
    require("plugin" not in printed.lower() and "ENOENT" not in printed, f"OpenCode complained: {printed}")


def shell(command: str) -> chat_cases.Call:
    return "bash", {"command": command, "description": "Run it"}


OPENCODE = Harness(
    "opencode",
    run,
    read=lambda path: ("read", {"filePath": path}),
    write=lambda path, text: ("write", {"filePath": path, "content": text}),
    edit=lambda path, old, new: ("edit", {"filePath": path, "oldString": old, "newString": new}),
    shell=shell,
    more_steps=[
        {"calls": [shell("rm total.py")]},
        {"calls": [("task", {"description": "Find callers", "prompt": "Who calls it?", "subagent_type": "general"})]},
        {"calls": [shell("grep -l total test_total.py")]},
        {"say": "Only the test does."},
    ],
    more_outcomes=[False, True, True],
    search_tool="hooktrail_search_sessions",
)


def compacted_session_is_told_its_own_task(machine: Machine) -> None:
    steps: list[Json] = [{"calls": [shell("true")], "tokens": CONTEXT_TOKENS}, {"say": "Sorted."}]
    request = chat_cases.play(machine, OPENCODE, "Sort the Timbuktu ledger", steps)[-1]
    require(request.count(BRIEFING) == 1, f"the request held {request.count(BRIEFING)} briefings")
    require("Timbuktu" in request.partition(BRIEFING)[2].partition("</hooktrail")[0], "the briefing lacks the task")
    events = [json.loads(line) for line in machine.run("hooktrail", "events", "--json").splitlines()]
    said = [event["payload"]["text"] for event in events if event["event"] == "response_completed"]
    require("Sorted." in said and ASIDE not in said, f"the summary was taken for an answer, among {said}")


def main() -> None:
    pinned.install("opencode")
    leave_network()
    tally = Tally()
    with (
        tally.case("OpenCode leaves a note, is told of it, searches it, and works on without the binary"),
        machine_with(OPENCODE) as machine,
    ):
        chat_cases.work_is_noted(machine, OPENCODE)
        chat_cases.next_session_is_told(machine, OPENCODE)
        chat_cases.works_without_the_binary(machine, OPENCODE)
    with (
        tally.case("OpenCode is told its own task once after a compaction, with the project's plugin too"),
        machine_with(OPENCODE) as machine,
    ):
        machine.run("hooktrail", "install", "--harness", "opencode", "--project")
        compacted_session_is_told_its_own_task(machine)
    tally.finish()


if __name__ == "__main__":
    main()
