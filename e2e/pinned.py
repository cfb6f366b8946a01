"""Installs the npm package of a harness that only one suite needs."""

import json
import os
import subprocess
from pathlib import Path

PACKAGES = Path(__file__).parent / "pinned"


def install(name: str) -> Path:
    """Install pinned/NAME.json under E2E_TOOLS, unless that was done, and return its node_modules."""
    wanted = json.dumps(json.loads((PACKAGES / f"{name}.json").read_text(encoding="utf-8")))
    folder = Path(os.environ["E2E_TOOLS"]) / "pinned" / name
    stamp = folder / "installed.json"
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != wanted:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "package.json").write_text(wanted, encoding="utf-8")
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"]
        subprocess.run(["npm", "install", *options], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        stamp.write_text(wanted, encoding="utf-8")
    return folder / "node_modules"
