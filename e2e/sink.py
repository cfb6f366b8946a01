"""A scratch machine with one sink."""

import json
import subprocess
from pathlib import Path
from typing import Any

from e2e.machine import TIMEOUT_S, Machine
from e2e.tally import require

RECORDINGS = Path(__file__).resolve().parents[1] / "fixtures"


def configure(machine: Machine, token: str, **settings: object) -> None:
    machine.store.mkdir(exist_ok=True)
    (token_file := machine.home / "token").touch(0o600)
    token_file.write_text(token, encoding="utf-8")
    lines = [f"{key} = {json.dumps(value)}" for key, value in {**settings, "token_file": str(token_file)}.items()]
    (machine.store / "config.toml").write_text("\n".join(["capture_events = true", "[[sinks]]", *lines]), "utf-8")


def import_recording(machine: Machine, name: str) -> str:
    """Returns the session's id. An import starts no delivery."""
    machine.run("hooktrail", "import", str(RECORDINGS / name))
    return str(json.loads(machine.run("hooktrail", "sessions", "--json").splitlines()[0])["id"])


def sink_status(machine: Machine) -> Any:
    return json.loads(machine.run("hooktrail", "status", "--json"))["sinks"][0]


def require_failing_sync(machine: Machine, cause: str) -> None:
    argv = ["hooktrail", "sync"]
    done = subprocess.run(argv, cwd=machine.project, env=machine.env, capture_output=True, timeout=TIMEOUT_S)
    status = sink_status(machine)
    require(done.returncode == 1 and cause in status["last_error"], f"expected {cause!r}, but status is {status}")
    require(status["waiting_sessions"] > 0, f"nothing waits after a failure: {status}")
