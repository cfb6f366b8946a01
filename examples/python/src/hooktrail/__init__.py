"""Records what an agent does into the user's hooktrail store. Nothing here raises or prints."""

import json
import os
import secrets
import subprocess
import tempfile
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal
from uuid import UUID

from hooktrail._store import make_private, open_spool
from hooktrail.envelope import Draft, KnownEvent, UnknownEvent

__all__ = ["Receipt", "flush", "record", "record_custom"]

_last_micros = 0


@dataclass(frozen=True)
class Receipt:
    """What came of a call. It is `off` when the user has not turned capture on."""

    status: Literal["done", "off", "failed"]
    error: Exception | None = None


def record(event: KnownEvent) -> Receipt:
    """Put an event in the spool, with `id`, `ts` and `cwd` filled in. The next flush checks and redacts it."""
    return _spool(event)


def record_custom(event: UnknownEvent) -> Receipt:
    """Like `record`, for a kind of your own. It is stored, but adds nothing to a note."""
    return _spool(event)


def flush(*, binary: str = "hooktrail", timeout: float = 30) -> Receipt:
    """Run `hooktrail flush`, which turns the spool into notes. Without the binary, the events wait there."""
    try:
        if open_spool() is None:
            return Receipt("off")
        subprocess.run([binary, "flush"], stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout, check=True)
    except Exception as error:
        return Receipt("failed", error)
    return Receipt("done")


def _spool(event: Draft) -> Receipt:
    try:
        if (folder := open_spool()) is None:
            return Receipt("off")
        micros = _tick()
        name = str(_time_ordered_id(micros))
        now = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=micros)
        filled = {
            **event,
            "id": event.get("id") or name,
            "ts": event.get("ts") or now.isoformat(),
            "cwd": event.get("cwd") or str(Path.cwd()),
        }
        text = json.dumps(filled, ensure_ascii=False, allow_nan=False)
        # A string may hold half of a surrogate pair, which is not Unicode.
        _publish(folder, name, text.encode(errors="replace"))
    except Exception as error:
        return Receipt("failed", error)
    return Receipt("done")


def _publish(folder: Path, name: str, content: bytes) -> None:
    make_private(folder)
    descriptor, temporary = tempfile.mkstemp(prefix=".", suffix=".tmp", dir=folder)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        Path(temporary).replace(folder / f"{name}.json")
    finally:
        Path(temporary).unlink(missing_ok=True)


def _tick() -> int:
    """The time in microseconds. It moves on at each call, because time is what orders a session's events."""
    global _last_micros
    _last_micros = micros = max(_last_micros + 1, time.time_ns() // 1000)
    return micros


def _time_ordered_id(micros: int) -> UUID:
    """A version 7 UUID."""
    millis, within = divmod(micros, 1000)
    return UUID(int=millis << 80 | 7 << 76 | within << 64 | 0b10 << 62 | secrets.randbits(62))
