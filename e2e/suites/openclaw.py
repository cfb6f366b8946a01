"""The real OpenClaw, run without its gateway, is captured and briefed through the plugin that `install` writes."""

import os
import shutil
import subprocess
import sys
import uuid
from dataclasses import replace
from functools import partial
from pathlib import Path

from e2e import chat_cases, pinned
from e2e.chat_cases import BRIEFING, Harness, machine_with
from e2e.isolation import leave_network
from e2e.machine import Machine
from e2e.tally import Tally, require

CONFIG = """// JSON5, as people write it.
{
  agents: { defaults: { workspace: '~/shop', skipBootstrap: true, model: { primary: 'mock/mock' } } },
  models: {
    providers: {
      mock: {
        baseUrl: '${MOCK_URL}',
        apiKey: 'dummy',
        api: 'openai-completions',
        models: [{ id: 'mock', name: 'mock', contextWindow: 200000 }],
      },
    },
  },
  plugins: { allow: ['hooktrail'] }, // The bundled ones are slow to load.
}
"""


def node() -> Path:
    """OpenClaw needs Node.js 24.16 or later."""
    folder = Path(os.environ["E2E_TOOLS"]) / "pinned/node-24"
    if not (folder / "bin/node").exists():
        micromamba = shutil.which("micromamba") or sys.exit("put micromamba on PATH")
        create = ["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
        subprocess.run([micromamba, *create, "--prefix", folder, "nodejs>=24.16,<25"], check=True)
    return folder / "bin/node"


def configure(machine: Machine) -> None:
    (machine.home / ".openclaw").mkdir()
    (machine.home / ".openclaw/openclaw.json").write_text(CONFIG, encoding="utf-8")


def run(machine: Machine, model_url: str, prompt: str, key: str | None = None) -> None:
    machine.env["MOCK_URL"] = model_url
    program = pinned.install("openclaw") / "openclaw/openclaw.mjs"
    session = ["--session-key", key] if key else ["--session-id", str(uuid.uuid4())]
    machine.run(str(node()), str(program), "agent", "--local", *session, "--message", prompt)


OPENCLAW = Harness(
    "openclaw",
    run,
    read=lambda path: ("read", {"path": path}),
    write=lambda path, text: ("write", {"path": path, "content": text}),
    edit=lambda path, old, new: ("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}),
    shell=lambda command: ("exec", {"command": command, "yieldMs": 60_000}),
)


def only_the_owner_is_briefed(machine: Machine) -> None:
    for name, is_briefed in {"main": True, "telegram:group:1": False, "subagent:1": False}.items():
        harness = replace(OPENCLAW, run=partial(run, key=f"agent:main:{name}"))
        request = chat_cases.play(machine, harness, "What is new?", [{"say": "Little."}])[-1]
        require((BRIEFING in request) == is_briefed, f"the session {name} got {request.count(BRIEFING)} briefings")


def main() -> None:
    node()
    pinned.install("openclaw")
    leave_network()
    tally = Tally()
    with (
        tally.case("OpenClaw leaves a note, and only the owner's sessions are told of it"),
        machine_with(OPENCLAW, configure) as machine,
    ):
        chat_cases.work_is_noted(machine, OPENCLAW)
        chat_cases.next_session_is_told(machine, OPENCLAW)
        only_the_owner_is_briefed(machine)
        machine.run("hooktrail", "remove")
        config = (machine.home / ".openclaw/openclaw.json").read_text(encoding="utf-8")
        require(config == CONFIG, f"`remove` left the config as {config}")
    tally.finish()


if __name__ == "__main__":
    main()
