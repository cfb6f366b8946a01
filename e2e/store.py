"""A store in a home of its own, for suites that need several and no harness."""

import json
import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from e2e.tally import require

TIMEOUT_S = 300


class Store:
    def __init__(self, home: Path, zone: str = "UTC") -> None:
        self.home = home
        self.folder = home / "store"
        self.folder.mkdir(parents=True)
        self.env = {"HOME": str(home), "HOOKTRAIL_HOME": str(self.folder), "PATH": "/usr/bin:/bin", "TZ": zone}
        self.env["GIT_CONFIG_NOSYSTEM"] = "1"
        self.configure()

    def configure(self, *sinks: Mapping[str, object]) -> None:
        tables = ("[[sinks]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in sink.items()) for sink in sinks)
        (self.folder / "config.toml").write_text("capture_events = true\n" + "".join(tables), encoding="utf-8")

    def start(self, *args: str) -> subprocess.Popen[str]:
        argv, pipe = [os.environ["HOOKTRAIL_BIN"], *args], subprocess.PIPE
        return subprocess.Popen(argv, cwd=self.home, env=self.env, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def run(self, *args: str, stdin: str = "", status: int = 0) -> str:
        return finish(self.start(*args), stdin, status)

    def rows(self, *args: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.run(*args, "--json").splitlines()]

    def git(self, *args: str) -> None:
        identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "init.defaultBranch=main"]
        subprocess.run(["git", *identity, *args], cwd=self.home, env=self.env, check=True, capture_output=True)

    def checkout(self, path: str, repository: str) -> Path:
        self.git("init", path)
        self.git("-C", path, "remote", "add", "origin", f"https://git.example.com/acme/{repository}.git")
        return self.home / path

    def record(self, folder: Path, sessions: Mapping[str, Iterable[str]], **fields: str) -> None:
        """Store a prompt for each text of each session. Nothing is synced by it."""
        events = (
            {"source": "agent", "source_session_id": session, "cwd": str(folder), "subject": str(turn)}
            | {"event": "prompt_submitted", "payload": {"text": text}, **fields}
            for session, texts in sessions.items()
            for turn, text in enumerate(texts)
        )
        path = self.home / "events.jsonl"
        path.write_text("".join(json.dumps(event) + "\n" for event in events), encoding="utf-8")
        self.run("import", str(path))

    def sessions(self) -> set[str]:
        return {row["id"] for row in self.rows("sessions")}

    def notes(self) -> dict[str, bytes]:
        """Every note, ledger and daily log."""
        self.run("flush")
        vault = self.folder / "vault"
        pages = (*vault.glob("*/sessions/*.md"), *vault.glob("*/ledgers/*.md"), *vault.glob("daily/*.md"))
        return {str(page.relative_to(vault)): page.read_bytes() for page in pages}

    def holds(self, text: str) -> bool:
        return any(text.encode() in path.read_bytes() for path in self.folder.rglob("*") if path.is_file())


def finish(process: subprocess.Popen[str], stdin: str = "", status: int = 0) -> str:
    """The output of a command that must end with this status."""
    try:
        out, err = process.communicate(stdin, TIMEOUT_S)
    finally:
        process.kill()
    require(process.returncode == status, f"{process.args!r} exited {process.returncode}: {out}{err}")
    return out
