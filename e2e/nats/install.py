"""Unpacks Debian's nats-server without root. Run as a module, it prints the program's path."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path


def nats_server() -> Path:
    if found := shutil.which("nats-server"):
        return Path(found)
    folder = Path(os.environ["E2E_TOOLS"]) / "nats"
    program = folder / "usr/sbin/nats-server"
    if not program.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            # Lists of its own, since a fresh system has none and only root may write the system's.
            (Path(scratch) / "partial").mkdir()
            apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={scratch}", "-o", f"Dir::Cache={scratch}"]
            for command in (["update"], ["download", "nats-server"]):
                subprocess.run([*apt, *command], cwd=scratch, check=True, capture_output=True)
            subprocess.run(["dpkg-deb", "-x", next(Path(scratch).glob("*.deb")), folder], check=True)
    return program


if __name__ == "__main__":
    print(nats_server())
