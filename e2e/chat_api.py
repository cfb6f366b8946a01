"""A loopback stand-in for the Chat Completions API that plays scripted steps.

One step answers one request that offers tools. Its keys, all optional:

    say     text, which is the answer if no calls come with it
    calls   tool calls, as [name, arguments]
    tokens  the size to report for the request, which may set off a compaction
    cached  how many of those tokens to report as cached
    fail    an HTTP status to answer with

A request without tools is the harness's own, for a title or a summary, and gets ASIDE.
"""

import json
import threading
from collections import deque
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from e2e.tally import require

Json = dict[str, Any]
ASIDE = "Work on the shop"
INPUT_TOKENS, OUTPUT_TOKENS = 900, 20


def event_stream(step: Json, serial: str) -> bytes:
    delta: Json = {"role": "assistant", "content": step.get("say")}
    for index, (name, arguments) in enumerate(step.get("calls", [])):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": index, "id": f"call{serial}x{index}", "type": "function", "function": function}
        delta.setdefault("tool_calls", []).append(call)
    common = {"id": f"chatcmpl-{serial}", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if "calls" in step else "stop"}
    tokens = step.get("tokens", INPUT_TOKENS)
    usage = {"prompt_tokens": tokens, "completion_tokens": OUTPUT_TOKENS, "total_tokens": tokens + OUTPUT_TOKENS}
    if "cached" in step:
        usage["prompt_tokens_details"] = {"cached_tokens": step["cached"]}
    chunks = [{**common, "choices": [{"index": 0, "delta": delta}]}, {**common, "choices": [last], "usage": usage}]
    return "".join(f"data: {line}\n\n" for line in [*map(json.dumps, chunks), "[DONE]"]).encode()


class ChatApi(ThreadingHTTPServer):
    """Serves the steps, and saves each request as NNN-step.json or NNN-aside.json."""

    def __init__(self, requests_dir: Path, steps: Iterable[Json]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests_dir = requests_dir
        self._steps = deque(steps)
        self._unscripted = 0
        self._count = 0
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()

    @property
    def base_url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/v1"

    def take(self, body: bytes) -> tuple[Json, str]:
        """Save a request and return the step that answers it, with the request's number."""
        kind = "step" if json.loads(body).get("tools") else "aside"
        with self._lock:
            self._count += 1
            serial = f"{self._count:03d}"
            (self.requests_dir / f"{serial}-{kind}.json").write_bytes(body)
            if kind == "aside":
                return {"say": ASIDE}, serial
            if self._steps:
                return self._steps.popleft(), serial
            self._unscripted += 1
            return {"say": "(no scripted step left)"}, serial

    def played(self) -> list[str]:
        """The requests that steps answered, provided that the harness asked for each step and no more."""
        left, extra = len(self._steps), self._unscripted
        require(not left and not extra, f"{left} steps were left, {extra} requests had none")
        return [path.read_text(encoding="utf-8") for path in sorted(self.requests_dir.glob("*-step.json"))]


class Handler(BaseHTTPRequestHandler):
    server: ChatApi

    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.endswith("/chat/completions"):
            self.send_error(404)
            return
        step, serial = self.server.take(body)
        if "fail" in step:
            self.answer(step["fail"], "application/json", b'{"error": {"message": "The model refused"}}')
        else:
            self.answer(200, "text/event-stream", event_stream(step, serial))

    def answer(self, status: int, content_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""
