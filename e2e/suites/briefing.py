"""A session in one harness becomes a note by itself, and the next session, in the other harness, is told of it."""

from collections.abc import Callable
from dataclasses import dataclass

from e2e.claude_code import drive as claude_code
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


CLAUDE_CODE = Harness(
    "Claude Code",
    claude_code.play,
    task="Invoices with more than one of an item",
    answer="uses Decimal throughout",
    changed_file="invoicer/totals.py",
    hello_answer="run the tests after each change",
)
CODEX = Harness(
    "Codex",
    codex.play,
    task="The invoice total is wrong",
    answer="throughout and rounds half up",
    changed_file="ledger/invoice.py",
    hello_answer="Apply the tax after the discount",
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


def main() -> None:
    leave_network()
    tally = Tally()
    for first, second in ((CLAUDE_CODE, CODEX), (CODEX, CLAUDE_CODE)):
        with tally.case(f"{first.title} leaves a note, and {second.title} is told without capturing it again"):
            finished_work_is_noted_and_told(first, second)
        with tally.case(f"{first.title} is killed, and {second.title} is told"):
            killed_work_is_told(first, second)
    tally.finish()


if __name__ == "__main__":
    main()
