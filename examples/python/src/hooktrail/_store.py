"""Where the user's store is, and whether they want anything written to it."""

import os
import re
import sys
from pathlib import Path

SWITCHES = ("HOOKTRAIL_DISABLE", "HOOKTRAIL_INTERNAL")
# Only a first look: hooktrail reads the config properly when it takes an event in.
OPEN_GATE = re.compile(r"""^\s*["']?(capture_events|captureEvents)["']?\s*=\s*true\b""", re.MULTILINE)


def open_spool() -> Path | None:
    """The spool's folder, or None while capture is off."""
    if any(os.environ.get(name, "").strip().lower() not in ("", "0", "false") for name in SWITCHES):
        return None
    config = own_folder("XDG_CONFIG_HOME", ".config") / "config.toml"
    if not config.exists() or not OPEN_GATE.search(config.read_text(encoding="utf-8-sig")):
        return None
    return own_folder("XDG_DATA_HOME", ".local/share") / "inbox" / "spool"


def own_folder(variable: str, usual: str) -> Path:
    if own := os.environ.get("HOOKTRAIL_HOME"):
        return Path(own).absolute()
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming") / "hooktrail"
    given = Path(os.environ.get(variable, ""))
    return (given if given.is_absolute() else Path.home() / usual) / "hooktrail"


def make_private(folder: Path) -> None:
    """`mkdir(parents=True)` would give the mode to the last folder only."""
    if not folder.parent.exists():
        make_private(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
