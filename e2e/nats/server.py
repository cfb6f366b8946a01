"""Starts and stops servers."""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from e2e.nats.client import request
from e2e.nats.install import nats_server
from e2e.tally import CheckError

PATIENCE_S = 60

T = TypeVar("T")


@dataclass(frozen=True)
class Server:
    name: str
    port: int
    process: subprocess.Popen[bytes]

    @property
    def url(self) -> str:
        return f"nats://127.0.0.1:{self.port}"


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_for(what: str, probe: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        with suppress(OSError, KeyError):
            if found := probe():
                return found
        time.sleep(0.02)
    raise CheckError(f"waited {PATIENCE_S} s for {what}")


@contextmanager
def server(root: Path, name: str, settings: Mapping[str, object] | str = "", port: int = 0) -> Iterator[Server]:
    """One server with JetStream. `settings` is more of its config, as data or as text."""
    port = port or free_ports(1)[0]
    own = {"server_name": name, "listen": f"127.0.0.1:{port}", "jetstream": {"store_dir": str(root / name)}}
    more = settings if isinstance(settings, str) else as_config(settings)
    config, log = root / f"{name}.conf", root / f"{name}.log"
    config.write_text(as_config(own) + more, encoding="utf-8")
    log.write_text("", encoding="utf-8")
    with subprocess.Popen([nats_server(), "-c", config, "-l", log], env={}) as process:
        try:
            wait_for(f"{name} to start", lambda: "Server is ready" in log.read_text(encoding="utf-8"))
            yield Server(name, port, process)
        finally:
            process.kill()


def as_config(settings: Mapping[str, object]) -> str:
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items())


@contextmanager
def cluster(root: Path) -> Iterator[list[Server]]:
    """Three nodes, once they have a leader."""
    ports = free_ports(6)
    routes = [f"nats://127.0.0.1:{port}" for port in ports[3:]]
    with ExitStack() as stack:
        nodes = []
        for number, (port, route) in enumerate(zip(ports[:3], ports[3:], strict=True)):
            settings = {"cluster": {"name": "team", "listen": f"127.0.0.1:{route}", "routes": routes}}
            nodes.append(stack.enter_context(server(root, f"node{number}", settings, port)))
        probe = json.dumps({"name": "probe", "num_replicas": 3}).encode()
        wait_for("a leader", lambda: "error" not in request(nodes[0].port, "$JS.API.STREAM.CREATE.probe", probe))
        yield nodes
