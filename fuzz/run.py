#!/usr/bin/env python3
"""Builds the fuzz targets with stable Rust, seeds them, and runs them side by side. Linux or macOS."""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target" / "fuzz"
COVERAGE = (
    "--cfg fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4"
    " -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table"
    " -Cllvm-args=-sanitizer-coverage-trace-compares"
)
LINES_IN_A_SEED = 6


def recordings(pattern: str) -> Iterator[list[str]]:
    for path in sorted((ROOT / "fixtures").glob(pattern)):
        if {"format-1", "history"} & set(path.parts):  # A store, and the seeds of another target.
            continue
        yield path.read_text(encoding="utf-8").strip().split("\n")


def hook_seeds() -> Iterator[str]:
    for lines in recordings("*/*/hooks.jsonl"):
        for call in map(json.loads, lines):
            yield f"{call['event']}\n{json.dumps(call['payload'])}"


def shortened(value: object) -> object:
    """Long texts, such as a system prompt, would take nearly all the mutations."""
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        return [shortened(item) for item in value[:8]]
    return value[:400] if isinstance(value, str) else value


def transcript_seeds() -> Iterator[str]:
    for lines in (*recordings("*/*/*/**/*.jsonl"), *recordings("copilot-cli/*/events.jsonl")):
        first, *rest = (json.dumps(shortened(json.loads(line)), separators=(",", ":")) for line in lines)
        for start in range(0, len(rest), LINES_IN_A_SEED):
            yield "\n".join([first, *rest[start : start + LINES_IN_A_SEED]])


def history_seeds() -> Iterator[str]:
    command = ["cargo", "run", "-q", "--no-default-features", "--example", "history_seeds", "--target-dir", str(WORK)]
    yield from json.loads(subprocess.check_output(command, cwd=ROOT / "fuzz"))


def redact_seeds() -> Iterator[str]:
    for path in sorted((ROOT / "crates/redact/tests/redact").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            line = line.replace("§", "{a24}").replace("¶", "\n")
            yield re.sub(r"\{[a-zA-Z](\d+)\}", lambda size: ("q7Zk2Xw9" * 64)[: int(size[1])], line)
    yield from (seed.partition("\n")[2] for seed in hook_seeds() if "PreToolUse" in seed)


def files_seeds() -> Iterator[str]:
    for page in sorted((ROOT / "docs").glob("*.md")):
        yield from ("c" + block for block in re.findall(r"```toml\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    yield 'ccapture_events = true\n[redact]\ndeny_paths = ["*.{a,b}"]\npatterns = ["x[0-9]+"]\n'
    yield "icodex+01a2-ac41"
    yield 'm---\r\nid: "a1"\r\ntags: [a,\r\n  b]\r\nkeys:\r\n  - "x"\r\n---\r\n# Tax\r\n[[a#b|c]] [d](../e.md) `f.py`'
    yield "n## My notes\n\nAbove\n```\n## Fenced\n```\n|\n## My notes\n\nBelow\n"
    yield f'gref: refs/heads/main\n{"a1" * 20} refs/heads/main\n[remote "origin"]\nurl = git@example.com:a/b.git\n'
    head = {"envelope_version": 1, "id": "01a2ac41-dffa-7050-ad4d-bdffc90f0412", "ts": "2026-01-01T00:00:00Z"}
    head |= {"source": "codex", "source_session_id": "s", "idempotency_key": "a1" * 32}
    payloads = {"prompt_submitted": {"text": "Hi"}, "tool_finished": {"action": "command", "input": [1.5]}, "x": {}}
    yield from ("l" + json.dumps(head | {"event": kind, "payload": body}) + "\n" for kind, body in payloads.items())


def settings_seeds() -> Iterator[str]:
    group = {"matcher": "*", "hooks": [{"type": "command", "command": "echo done"}]}
    for text in (json.dumps({"model": "x", "hooks": {"Stop": [group]}}, indent=indent) for indent in (None, 2)):
        yield from (*(file + text for file in "cjgq"), "c// Mine\r\n" + text.replace("]", ", /* last */ ]"))
    yield "o// Mine\n{plugins: {entries: {other: {enabled: true,},}, allow: ['other']}, port: 0x10}"
    yield 'u{"version": 1, "hooks": {"stop": [{"command": "echo done"}]}}'
    yield 'v{"servers": {"other": {"type": "stdio", "command": "a"}}, /* Mine */ "inputs": [],}'
    yield 'm{"mcpServers": {"other": {"command": "a", "args": []}}}'
    yield 't[features]\nhooks = true\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "a"\n'
    yield 't[hooks]\nStop = [{ matcher = "*", hooks = [{ type = "command", command = "a" }] }] # Mine\n'


# Each target's seeds, and the size of its largest input.
TARGETS = {
    "files": (files_seeds, 2048),
    "history": (history_seeds, 16384),
    "hook": (hook_seeds, 4096),
    "redact": (redact_seeds, 2048),
    "settings": (settings_seeds, 1024),
    "transcript": (transcript_seeds, 12288),
}


def build() -> Path:
    shutil.copy(ROOT / "Cargo.lock", ROOT / "fuzz")  # The versions that hooktrail ships with.
    # Naming the host as the target keeps the instrumentation out of build scripts and macros.
    host = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    command = ["cargo", "build", "--release", "--target", host, "--target-dir", str(WORK)]
    subprocess.run(command, cwd=ROOT / "fuzz", env=os.environ | {"RUSTFLAGS": COVERAGE}, check=True)
    return WORK / host / "release"


def start(program: Path, seconds: int, scratch: str) -> subprocess.Popen[bytes]:
    seeds, max_len = TARGETS[program.name]
    corpus = WORK / "corpus" / program.name
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in map(str.encode, seeds()):
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    options = {
        "dict": ROOT / "fuzz" / "words.dict",
        "artifact_prefix": WORK / f"{program.name}-",
        "max_len": max_len,
        "max_total_time": seconds,
        "rss_limit_mb": 1024,
        "timeout": 30,
    }
    command = ["nice", "-n", "19", str(program), str(corpus), *(f"-{name}={value}" for name, value in options.items())]
    with (WORK / f"{program.name}.log").open("wb") as log:
        return subprocess.Popen(command, env={"HOME": scratch, "TMPDIR": scratch}, stdout=log, stderr=log)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS), help=f"any of {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=600)
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"there is no target named {min(unknown)}")
    programs = build()
    with tempfile.TemporaryDirectory() as scratch:
        running = {name: start(programs / name, args.seconds, scratch) for name in args.targets}
        for name, process in running.items():
            verdict = "ok" if process.wait() == 0 else f"FAILED, see {WORK / name}.log"
            progress = re.findall(r"#(\d+)\s.*cov: (\d+)", (WORK / f"{name}.log").read_text(errors="replace"))
            runs, edges = progress[-1] if progress else (0, 0)
            print(f"{name}: {runs} runs, {edges} edges: {verdict}")
    return int(any(process.returncode for process in running.values()))


if __name__ == "__main__":
    sys.exit(main())
