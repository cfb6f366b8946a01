"""The real OpenCode is captured and briefed through the plugin that `install` writes."""

import json
import platform
import sys

from e2e import chat_cases, pinned
from e2e.chat_api import ASIDE, INPUT_TOKENS, OUTPUT_TOKENS, Json
from e2e.chat_cases import BRIEFING, Harness, machine_with
from e2e.isolation import leave_network
from e2e.machine import Machine
from e2e.tally import Tally, require

CONTEXT_TOKENS = 100_000
DELEGATION = ("task", {"description": "Find callers", "prompt": "Who calls it?", "subagent_type": "general"})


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
        {"calls": [DELEGATION]},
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
    facts = json.loads(machine.run("hooktrail", "show", "last", "--json"))
    require(facts["compaction_summary"] == ASIDE, f"the summary is {facts['compaction_summary']!r}")
    counted, wanted = facts["usage"]["output_tokens"], (len(steps) + 1) * OUTPUT_TOKENS
    require(counted == wanted, f"the replies and the summary took {counted} tokens, not {wanted}")


def todos_and_usage_are_noted(machine: Machine) -> None:
    def todos(*statuses: str) -> list[Json]:
        texts = ("Find the callers", "Add the tax")
        return [{"text": text, "status": status} for text, status in zip(texts, statuses, strict=True)]

    def write(listed: list[Json]) -> chat_cases.Call:
        items = [{"content": todo["text"], "status": todo["status"], "priority": "high"} for todo in listed]
        return "todowrite", {"todos": items}

    def tokens(replies: int, cached: int) -> Json:
        counts = {"input_tokens": replies * INPUT_TOKENS, "output_tokens": replies * OUTPUT_TOKENS}
        return {**counts, "cached_input_tokens": cached}

    last = todos("completed", "pending")
    steps: list[Json] = [
        {"calls": [write(todos("in_progress", "pending"))]},
        {"calls": [DELEGATION], "cached": 600},
        {"say": "Only the test does.", "cached": 50},
        {"calls": [write(last)], "cached": 700},
        {"say": "The tax is next."},
    ]
    chat_cases.play(machine, OPENCODE, "Add tax to the total", steps)
    facts = json.loads(machine.run("hooktrail", "show", "last", "--json"))
    usage = {**tokens(4, 1300), "models": ["mock"], "subagents": tokens(1, 50), "cost_usd": None}
    wanted = {"todos": last, "usage": usage, "started_by": "program", "final_answer": "The tax is next."}
    found = {key: facts[key] for key in wanted}
    require(found == wanted, f"the session shows {found}, not {wanted}")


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
    with tally.case("OpenCode's to-dos and tokens are noted, a subagent's apart"), machine_with(OPENCODE) as machine:
        todos_and_usage_are_noted(machine)
    tally.finish()


if __name__ == "__main__":
    main()
