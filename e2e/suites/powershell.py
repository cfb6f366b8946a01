"""The real PowerShell runs the command that is written for it, whatever the program's path holds.

Codex runs hooks in the user's shell, so a user of PowerShell on Linux gets the same quoting as on Windows.
"""

import json
import shutil

from e2e import pinned
from e2e.isolation import leave_network
from e2e.machine import scratch_machine
from e2e.tally import Tally, require

FOLDERS = ["Zo\u00eb-\u6771\u4eac~1", "Jo Doe (x86)", "O'Brien\u2019s $HOME `n; [a] & #1 %PATH%"]


def installed() -> str:
    return shutil.which("pwsh") or str(pinned.program("pwsh", "powershell", "powershell"))


def is_fixed_for(shell: str, folder: str) -> None:
    with scratch_machine() as machine:
        (machine.root / folder).mkdir()
        program = str((machine.programs / "hooktrail").rename(machine.root / folder / "hooktrail"))
        machine.run(program, "install", "--harness", "codex")
        machine.env |= {
            "SHELL": shell,
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        }

        def trial(*options: str) -> str:
            checks = json.loads(machine.run(program, "doctor", "--harness", "codex", "--json", *options))["checks"]
            return next(str(check["detail"]) for check in checks if "a test event" in check["detail"])

        require("was lost" in (said := trial()), f"with quotes for POSIX, {said}")
        require((said := trial("--fix")).endswith("was stored"), said)
        machine.run(program, "remove")
        require(not (machine.home / ".codex/hooks.json").exists(), "the hooks were not removed")


def main() -> None:
    shell = installed()
    leave_network()
    tally = Tally()
    for folder in FOLDERS:
        with tally.case(f"doctor finds that PowerShell runs no hook in {folder}, and fixes that"):
            is_fixed_for(shell, folder)
    tally.finish()


if __name__ == "__main__":
    main()
