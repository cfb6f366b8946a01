"""Records what an agent does into the user's hooktrail store. Nothing here raises or prints.

Each event goes to the `hooktrail` program, which redacts it before anything is written. `HOOKTRAIL_BIN` names that
program if it is not on `PATH`.
"""

import json
import os
import subprocess
from dataclasses import dataclass
from typing import Literal

from hooktrail.envelope import Draft, KnownEvent, UnknownEvent

__all__ = ["Receipt", "flush", "record", "record_custom"]

_TIMEOUT = 30


@dataclass(frozen=True)
class Receipt:
    """What came of a call. It is `off` when the user's settings keep the event out."""

    status: Literal["done", "off", "failed"]
    error: Exception | None = None


def record(event: KnownEvent) -> Receipt:
    """Store an event, with `id`, `ts` and `cwd` filled in. One that is not valid fails, with the reason."""
    return _emit([event])


def record_custom(event: UnknownEvent) -> Receipt:
    """Like `record`, for a kind of your own. It is stored, but adds nothing to a note."""
    return _emit([event])


def flush(*, binary: str | None = None, timeout: float = _TIMEOUT) -> Receipt:
    """Wait until the notes are up to date."""
    if (receipt := _emit([], binary)).status != "done":
        return receipt
    try:
        _run(binary, ["flush"], "", timeout)
    except Exception as error:
        return Receipt("failed", error)
    return receipt


def _emit(events: list[Draft], binary: str | None = None) -> Receipt:
    try:
        emitted = json.loads(_run(binary, ["emit", "--json"], json.dumps(events, allow_nan=False), _TIMEOUT))
        return Receipt("done" if emitted["capturing"] and not emitted["withheld"] else "off")
    except Exception as error:
        return Receipt("failed", error)


def _run(binary: str | None, arguments: list[str], text: str, timeout: float) -> bytes:
    program = binary or os.environ.get("HOOKTRAIL_BIN") or "hooktrail"
    done = subprocess.run([program, *arguments], input=text.encode(), capture_output=True, timeout=timeout, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.decode(errors="replace").strip())
    return done.stdout
