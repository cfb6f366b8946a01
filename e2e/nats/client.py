"""Requests in NATS's text protocol."""

import json
import socket
from collections.abc import Mapping
from typing import Any

TIMEOUT_S = 2


def request(port: int, subject: str, body: bytes = b"", login: Mapping[str, str] | None = None) -> dict[str, Any]:
    """The JSON reply. Raises OSError if none comes."""
    with socket.create_connection(("127.0.0.1", port), TIMEOUT_S) as connection, connection.makefile("rb") as replies:
        options = json.dumps({"verbose": False, **(login or {})})
        head = f"CONNECT {options}\r\nSUB _INBOX.check 1\r\nPUB {subject} _INBOX.check {len(body)}\r\n"
        connection.sendall(head.encode() + body + b"\r\n")
        for line in replies:
            if line.startswith(b"MSG "):
                reply: dict[str, Any] = json.loads(replies.read(int(line.split()[-1])))
                return reply
            if line.startswith(b"-ERR"):
                raise ConnectionError(line.decode().strip())
    raise ConnectionError("the server hung up")
