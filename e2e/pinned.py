"""Installs what few suites need: the locked packages in `pinned/`, and programs from conda-forge."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

PACKAGES = Path(__file__).parent / "pinned"


@contextmanager
def own_folder(name: str) -> Iterator[Path]:
    """A folder under E2E_TOOLS, locked because suites run side by side."""
    folder = Path(os.environ["E2E_TOOLS"]) / "pinned" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def once(lock: Path, fill: Callable[[Path], None]) -> Path:
    """The folder for a lock file's packages, filled anew if the file has changed."""
    with own_folder(lock.parent.name) as folder:
        stamp = folder / "installed"
        if not stamp.exists() or stamp.read_bytes() != lock.read_bytes():
            stamp.unlink(missing_ok=True)
            shutil.copytree(lock.parent, folder, dirs_exist_ok=True)
            fill(folder)
            shutil.copy(lock, stamp)
    return folder


def install(name: str) -> Path:
    """The node_modules of pinned/NAME."""

    def fill(folder: Path) -> None:
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(["npm", "ci", *options], cwd=folder, check=True, stdout=subprocess.DEVNULL)

    return once(PACKAGES / name / "package-lock.json", fill) / "node_modules"


def venv(name: str, python: str) -> Path:
    """The programs' folder of a virtual environment with the packages of pinned/NAME."""

    def fill(folder: Path) -> None:
        subprocess.run([python, "-m", "venv", "--clear", "--without-pip", "venv"], cwd=folder, check=True)
        sync = ["pip", "sync", "--quiet", "--system-certs", "--python", "venv/bin/python", "requirements.txt"]
        subprocess.run([sys.executable, "-m", "uv", *sync], cwd=folder, check=True)

    return once(PACKAGES / name / "requirements.txt", fill) / "venv/bin"


def conda(folder: Path, *packages: str) -> None:
    micromamba = shutil.which("micromamba") or sys.exit(f"put micromamba on PATH, to install {' '.join(packages)}")
    create = ["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
    subprocess.run([micromamba, *create, "--prefix", folder, *packages], check=True)


def program(name: str, package: str, folder_name: str) -> Path:
    """A program of a conda-forge package."""
    with own_folder(folder_name) as folder:
        if not (folder / "bin" / name).exists():
            conda(folder, package)
    return folder / "bin" / name


def node(least: str) -> Path:
    """Node.js of this version, such as 22.19, or a later one with the same major number."""
    major = int(least.split(".")[0])
    return program("node", f"nodejs>={least},<{major + 1}", f"node-{major}")
