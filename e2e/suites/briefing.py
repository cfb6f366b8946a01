"""A session in one harness becomes a note by itself, and the next session, in the other harness, is told of it."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from e2e.claude_code import drive as claude_code
from e2e.claude_code.mock_api import Json
from e2e.codex import drive as codex
from e2e.isolation import leave_network
from e2e.machine import Machine, Session, scratch_machine
from e2e.tally import Tally, require


@dataclass(frozen=True)
class Harness:
    """A driver, and texts from its scenarios that occur nowhere else."""

    title: str
    play: Callable[[Machine, str], Session]
    task: str
    answer: str
    changed_file: str
    hello_answer: str
    # What `show --json` must give for the scenario "planned", in the form that require_facts makes.
    planned: Json


CLAUDE_CODE = Harness(
    "Claude Code",
    claude_code.play,
    task="Invoices with more than one of an item",
    answer="uses Decimal throughout",
    changed_file="invoicer/totals.py",
    hello_answer="run the tests after each change",
    planned={
        "title": "Count the quantity in invoice totals",
        "plan": "# Count the quantity in invoice totals\n\n"
        "1. Multiply each unit price by its quantity in `invoice_total`.\n2. Run the tests.\n"
        "3. Leave invoices that were already sent alone: they need a list for accounting, not a silent change.",
        "todos": [
            ("Multiply each price by its quantity", "completed"),
            ("List the sent invoices that were too low", "pending"),
            ("Describe the rounding rule in README.md", "pending"),
        ],
        "prompts": 2,
        "tool_calls": 16,
        "test_runs": [False, True, True],
        "files_changed": ["invoicer/totals.py", "tests/test_totals.py"],
    },
)
CODEX = Harness(
    "Codex",
    codex.play,
    task="The invoice total is wrong",
    answer="throughout and rounds half up",
    changed_file="ledger/invoice.py",
    hello_answer="Apply the tax after the discount",
    planned={
        "title": "Add sales tax to invoices",
        "plan": None,
        "todos": [
            ("Add the tax rates", "completed"),
            ("Apply the tax to the total", "in_progress"),
            ("Print the tax on the invoice", "pending"),
        ],
        "prompts": 2,
        "tool_calls": 3,
    },
)
KILLED_TASK = "Zanzibar office"


def require_told(session: Session, *texts: str) -> None:
    missing = [text for text in texts if text not in session.first_request]
    require(not missing, f"the model was not told {missing}")


def finished_work_is_noted_and_told(first: Harness, second: Harness) -> None:
    with scratch_machine() as machine:
        machine.run("hooktrail", "install")
        earlier = first.play(machine, "fix-bug")
        commit = machine.run("git", "rev-parse", "--short=7", "HEAD").strip()
        machine.await_note(earlier, first.task, first.answer, first.changed_file, commit)

        later = second.play(machine, "hello")
        require_told(later, first.task, first.answer)

        note = machine.await_note(later, second.hello_answer)
        events = machine.run("hooktrail", "events", "--session", later.id, "--json")
        require(second.hello_answer in events, "the second session's events lack its own answer")
        require(first.task not in note + events and first.answer not in note + events, "the briefing was captured")


def killed_work_is_told(first: Harness, second: Harness) -> None:
    with scratch_machine() as machine:
        machine.run("hooktrail", "install")
        killed = first.play(machine, "killed")
        require_told(second.play(machine, "hello"), KILLED_TASK)
        machine.await_note(killed, KILLED_TASK, "currencies.py")


def planned_work_is_noted_once(harness: Harness) -> None:
    with scratch_machine() as machine:
        machine.run("hooktrail", "install")
        session = harness.play(machine, "planned")
        machine.await_note(session, "## Open to-dos", f"output_tokens: {session.tokens['output_tokens']}")

        events = [json.loads(line) for line in machine.run("hooktrail", "events", "--json").splitlines()]
        for kind in ("todos_updated", *(["plan_updated"] if harness.planned["plan"] else [])):
            origins = {event["provenance_ref"]["origin"] for event in events if event["event"] == kind}
            require(origins == {"hook", "transcript"}, f"{kind} came from {origins}")

        require_facts(machine, session, harness.planned)
        machine.run("hooktrail", "import")
        require_facts(machine, session, harness.planned)


def require_facts(machine: Machine, session: Session, planned: Json) -> None:
    facts = json.loads(machine.run("hooktrail", "show", session.id, "--json"))
    facts["prompts"], facts["tool_calls"] = len(facts["prompts"]), len(facts["tool_calls"])
    facts["todos"] = [(todo["text"], todo["status"]) for todo in facts["todos"]]
    facts["test_runs"] = [run["ok"] for run in facts["test_runs"]]
    facts["usage"] = {key: count for key, count in facts["usage"].items() if key.endswith("_tokens")}
    wanted = {**planned, "usage": dict(session.tokens), "started_by": "program"}
    wrong = {key: (facts[key], value) for key, value in wanted.items() if facts[key] != value}
    require(not wrong, f"these facts differ, as (shown, wanted): {wrong}")


def main() -> None:
    leave_network()
    tally = Tally()
    for first, second in ((CLAUDE_CODE, CODEX), (CODEX, CLAUDE_CODE)):
        with tally.case(f"{first.title} leaves a note, and {second.title} is told without capturing it again"):
            finished_work_is_noted_and_told(first, second)
        with tally.case(f"{first.title} is killed, and {second.title} is told"):
            killed_work_is_told(first, second)
        with tally.case(f"{first.title} plans its work, and each fact is noted once"):
            planned_work_is_noted_once(first)
    tally.finish()


if __name__ == "__main__":
    main()
