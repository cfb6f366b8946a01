"""A loopback stand-in for the Messages API that answers with scripted steps.

A step is one assistant message: {"thinking"?, "text"?, "tools"?, "delay"?, "error"?, "meanwhile"?}.
The main conversation takes its steps from a queue that the driver fills turn by turn. A tool
call that carries "steps" starts a subagent, whose requests are recognised by its prompt.
`{{plan_file}}` in a step stands for the file that the CLI has named for the plan.
"""

from __future__ import annotations

import json
import random
import re
import string
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
UNSCRIPTED: Json = {"text": "OK."}
PLAN_FILE = re.compile(r"/[\w./-]+/plans/[\w-]+\.md")


def new_id(prefix: str) -> str:
    return f"{prefix}_01" + "".join(random.choices(string.ascii_letters + string.digits, k=22))


def text_of(message: Json) -> str:
    content = message.get("content", "")
    return content if isinstance(content, str) else "\n".join(b.get("text", "") for b in content)


def blocks_of(step: Json) -> list[Json]:
    blocks: list[Json] = []
    if "thinking" in step:
        blocks.append({"type": "thinking", "thinking": step["thinking"], "signature": "bW9jaw=="})
    if "text" in step:
        blocks.append({"type": "text", "text": step["text"]})
    for call in step.get("tools", []):
        blocks.append({"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["input"]})
    return blocks


def with_plan_file(step: Json, request: str) -> Json:
    named = PLAN_FILE.search(request)
    filled: Json = json.loads(json.dumps(step).replace("{{plan_file}}", named[0])) if named else step
    return filled


def usage_of(step: Json, request: bytes) -> dict[str, int]:
    """Four bytes make a token, and most of a request is cached."""
    size = len(request) // 4
    read, written = size * 3 // 4, size // 8
    return {
        "input_tokens": size - read - written,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": len(json.dumps(blocks_of(step))) // 4,
    }


def stream_of(message: Json) -> Iterator[Json]:
    """The server-sent events that deliver `message`."""
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty: Json = {"text": ""}
            deltas = [{"type": "text_delta", "text": block["text"]}]
        elif block["type"] == "thinking":
            empty = {"thinking": "", "signature": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": block["thinking"]},
                {"type": "signature_delta", "signature": block["signature"]},
            ]
        else:
            empty = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": end, "usage": message["usage"]}
    yield {"type": "message_stop"}


class MockApi(ThreadingHTTPServer):
    """Listens on a free loopback port and saves each request body as NNN-<lane>.json."""

    daemon_threads = True

    def __init__(self, requests_dir: Path, side_reply: Json | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        requests_dir.mkdir(parents=True, exist_ok=True)
        self.requests_dir = requests_dir
        self.side_reply = side_reply or UNSCRIPTED
        self.main: deque[Json] = deque()
        self.subagents: dict[str, deque[Json]] = {}
        self.cues: deque[tuple[float, Json]] = deque()  # (when, what) from each step's "meanwhile"
        self.unscripted = 0
        self.tokens: Counter[str] = Counter()
        self._count = 0
        self._lock = threading.Lock()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}"

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, body: Json, raw: bytes) -> Json:
        with self._lock:
            lane, step = self._choose(body)
            self._count += 1
            (self.requests_dir / f"{self._count:03}-{lane}.json").write_bytes(raw)
            step = with_plan_file(step, raw.decode())
            if lane == "main" and "error" not in step:
                usage = usage_of(step, raw)
                self.tokens.update(
                    input_tokens=len(raw) // 4,
                    cached_input_tokens=usage["cache_read_input_tokens"],
                    output_tokens=usage["output_tokens"],
                )
            for call in step.get("tools", []):
                if "steps" in call:
                    self.subagents[call["input"]["prompt"]] = deque(call["steps"])
            if cue := step.get("meanwhile"):
                self.cues.append((time.monotonic() + cue["after"], cue))
            return step

    def _choose(self, body: Json) -> tuple[str, Json]:
        tools = {tool.get("name") for tool in body.get("tools", [])}
        if "max_tokens" not in body or ("Bash" not in tools and "Read" not in tools):
            # Token counts, titles, or a tool-less `claude -p` started by a hook.
            if "StructuredOutput" in tools and "json" in self.side_reply:
                call = {"id": new_id("toolu"), "name": "StructuredOutput", "input": self.side_reply["json"]}
                return "side", {"tools": [call]}
            return "side", {"text": self.side_reply.get("text", UNSCRIPTED["text"])}
        opening = text_of(body["messages"][0])
        for prompt, steps in self.subagents.items():
            if steps and prompt in opening:
                return "subagent", steps.popleft()
        if self.main:
            # The CLI retries a refused request, so an error stays until the driver removes it.
            return "main", self.main[0] if "error" in self.main[0] else self.main.popleft()
        self.unscripted += 1
        return "unscripted", UNSCRIPTED


class Handler(BaseHTTPRequestHandler):
    server: MockApi

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not self.path.startswith("/v1/messages"):
            return self._send_error(404, "not_found_error", "no such route")
        body = json.loads(raw)
        step = self.server.next_step(body, raw)
        if "count_tokens" in self.path:
            return self._send(200, "application/json", json.dumps({"input_tokens": len(raw) // 4}))
        time.sleep(step.get("delay", 0))
        if "error" in step:
            return self._send_error(400, "invalid_request_error", step["error"])
        message = {
            "id": new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": blocks_of(step),
            "stop_reason": "tool_use" if step.get("tools") else "end_turn",
            "stop_sequence": None,
            "usage": usage_of(step, raw),
        }
        if not body.get("stream"):
            return self._send(200, "application/json", json.dumps(message))
        events = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in stream_of(message))
        self._send(200, "text/event-stream", events)

    def do_GET(self) -> None:
        self._send_error(404, "not_found_error", "no such route")

    def _send_error(self, status: int, kind: str, text: str) -> None:
        self._send(status, "application/json", json.dumps({"type": "error", "error": {"type": kind, "message": text}}))

    def _send(self, status: int, content_type: str, text: str) -> None:
        data = text.encode()
        try:
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.send_header("content-length", str(len(data)))
            self.send_header("request-id", new_id("req"))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # the scenario killed or interrupted the client

    def log_message(self, format: str, *args: Any) -> None:
        pass
