"""Installs and starts Hindsight on PostgreSQL, with its own mock model and a stub for embeddings."""

import json
import math
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from e2e import pinned
from e2e.isolation import refusing_proxy
from e2e.json_server import Reply, Request, serving
from e2e.tally import CheckError, require

DATABASE = ("postgresql=18", "pgvector=0.8")
KEY = "-".join(["test", "key"])
DIMENSIONS = 384
PATIENCE_S = 150

T = TypeVar("T")


def eventually(what: str, probe: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_S
    while not (found := probe()):
        require(time.monotonic() < deadline, f"after {PATIENCE_S} s, still waiting for {what}")
        time.sleep(0.2)
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def embed(request: Request) -> Reply:
    """Each text as a hashed bag of words."""

    def vector(text: str) -> list[float]:
        counts = [1e-3] * DIMENSIONS
        for word in re.findall(r"\w+", text.lower()):
            counts[zlib.crc32(word.encode()) % DIMENSIONS] += 1
        length = math.hypot(*counts)
        return [count / length for count in counts]

    given = request.body["input"]
    texts = [given] if isinstance(given, str) else given
    data = [{"object": "embedding", "index": at, "embedding": vector(text)} for at, text in enumerate(texts)]
    usage = {"prompt_tokens": 0, "total_tokens": 0}
    return Reply(200, {"object": "list", "model": request.body["model"], "data": data, "usage": usage})


@contextmanager
def database(root: Path) -> Iterator[str]:
    """PostgreSQL refuses root, so it is installed where another user can reach it."""
    pinned.conda(root / "pg", *DATABASE)
    data, port, user = root / "data", free_port(), "nobody" if os.geteuid() == 0 else None
    data.mkdir()
    if user:
        root.chmod(0o755)
        shutil.chown(data, user)

    def run(program: str, *args: str) -> None:
        argv = [str(root / "pg/bin" / program), "-D", str(data), *args]
        subprocess.run(argv, cwd=root, env={"PATH": "/usr/bin:/bin"}, user=user, stdout=subprocess.DEVNULL, check=True)

    run("initdb", "-U", "hs", "-A", "trust", "-E", "UTF8", "--no-sync")
    options = f"-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off -p {port}"
    run("pg_ctl", "-l", str(data / "log"), "-w", "-o", options, "start")
    try:
        yield f"postgresql://hs@127.0.0.1:{port}/postgres"
    finally:
        run("pg_ctl", "-m", "immediate", "stop")


class Hindsight:
    def __init__(self, program: Path, root: Path, database_url: str, embeddings_port: int) -> None:
        self.program, self.root, port = program, root, free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.process: subprocess.Popen[bytes] | None = None
        settings = {
            "HOST": "127.0.0.1",
            "PORT": str(port),
            "DATABASE_URL": database_url,
            "LLM_PROVIDER": "mock",
            "RERANKER_PROVIDER": "rrf",
            "EMBEDDINGS_PROVIDER": "openai",
            "EMBEDDINGS_OPENAI_MODEL": "stub",
            "EMBEDDINGS_OPENAI_BASE_URL": f"http://127.0.0.1:{embeddings_port}/v1",
            "EMBEDDINGS_OPENAI_API_KEY": "unused",
            "TENANT_EXTENSION": "hindsight_api.extensions.builtin.tenant:ApiKeyTenantExtension",
            "TENANT_API_KEY": KEY,
            "MCP_ENABLED": "false",
        }
        self.env = {"HOME": str(root), "PATH": "/usr/bin:/bin", "HF_HUB_OFFLINE": "1"}
        self.env |= refusing_proxy(embeddings_port)
        self.env |= {f"HINDSIGHT_API_{name}": value for name, value in settings.items()}

    def start(self) -> None:
        log = self.root / "hindsight.log"
        with log.open("ab") as output:
            process = subprocess.Popen([self.program], cwd=self.root, env=self.env, stdout=output, stderr=output)
        self.process = process

        def is_healthy() -> bool:
            if process.poll() is not None:
                raise CheckError(f"Hindsight exited: {log.read_text(encoding='utf-8')[-2000:]}")
            with suppress(OSError):
                return self.ask(Request("GET", "/health", "", None)).status == 200
            return False

        eventually("Hindsight to be healthy", is_healthy)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def ask(self, request: Request) -> Reply:
        body = None if request.body is None else json.dumps(request.body).encode()
        headers = {"content-type": "application/json", "authorization": request.authorization}
        call = urllib.request.Request(self.url + request.path, body, headers, method=request.method)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(call, timeout=PATIENCE_S) as reply:
                return Reply(reply.status, json.load(reply))
        except urllib.error.HTTPError as refusal:
            return Reply(refusal.code, json.load(refusal))


@contextmanager
def hindsight() -> Iterator[Hindsight]:
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hooktrail-hindsight-")))
        # Both installs mostly wait for a registry.
        programs = stack.enter_context(ThreadPoolExecutor()).submit(pinned.venv, "hindsight", sys.executable)
        database_url, embeddings_port = stack.enter_context(database(root)), stack.enter_context(serving(embed))
        server = Hindsight(programs.result() / "hindsight-api", root, database_url, embeddings_port)
        stack.callback(server.kill)
        server.start()
        yield server
