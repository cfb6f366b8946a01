"""A loopback stand-in for the Gemini API that plays scripted steps.

One step answers one streaming request, a subagent's too. Its keys, all optional:

    text    what the model says, as a list of the chunks in which it is streamed
    calls   tool calls, {"id", "name", "args"}

Other requests are the CLI's side jobs, such as compression, and get a fixed reply.
"""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

USAGE = {"promptTokenCount": 1200, "candidatesTokenCount": 40, "totalTokenCount": 1240}
SIDE_REPLY = "<state_snapshot>Earlier work, in short.</state_snapshot>"


def response(parts: list[Json], is_last: bool) -> Json:
    candidate: Json = {"index": 0, "content": {"role": "model", "parts": parts}}
    if not is_last:
        return {"candidates": [candidate]}
    return {"candidates": [candidate | {"finishReason": "STOP"}], "usageMetadata": USAGE}


def event_stream(step: Json) -> str:
    chunks: list[list[Json]] = [[{"text": text}] for text in step.get("text", [])]
    if "calls" in step:
        chunks.append([{"functionCall": call} for call in step["calls"]])
    return "".join(f"data: {json.dumps(response(parts, parts is chunks[-1]))}\r\n\r\n" for parts in chunks)


class MockApi(ThreadingHTTPServer):
    """Serves queued steps, and saves the body of each streaming request as NNN.json."""

    def __init__(self, logs: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.logs = logs
        self.steps: deque[Json] = deque()
        self.requests: list[str] = []
        self.unscripted = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request: str) -> Json:
        self.requests.append(request)
        (self.logs / f"{len(self.requests):03d}.json").write_text(request, encoding="utf-8")
        if self.steps:
            return self.steps.popleft()
        self.unscripted += 1
        return {"text": ["The script has no step left."]}


class Handler(BaseHTTPRequestHandler):
    server: MockApi

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if ":streamGenerateContent" in self.path:
            self.reply(event_stream(self.server.answer(request)), "text/event-stream")
        elif ":countTokens" in self.path:
            self.reply(json.dumps({"totalTokens": 100}), "application/json")
        else:
            self.reply(json.dumps(response([{"text": SIDE_REPLY}], is_last=True)), "application/json")

    def reply(self, text: str, content_type: str) -> None:
        data = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the access log quiet."""
