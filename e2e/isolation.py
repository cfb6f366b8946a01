"""Cuts a suite, and all that it starts, off from the network."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

INSIDE = "E2E_IN_NAMESPACE"


def leave_network() -> None:
    """Restart this program in a network namespace that has only loopback, if the system allows one."""
    if os.environ.get(INSIDE):
        raise_loopback()
        return
    if unshare := shutil.which("unshare"):
        for options in ("-n", "-rn"):
            if subprocess.run([unshare, options, "true"], check=False, capture_output=True).returncode == 0:
                os.execve(unshare, [unshare, options, sys.executable, *sys.orig_argv[1:]], {**os.environ, INSIDE: "1"})
    print("warning: no network namespace; only proxy settings keep the harnesses off the network", file=sys.stderr)


def raise_loopback() -> None:
    get_flags, set_flags, up, request = 0x8913, 0x8914, 0x1, struct.Struct("16sH22x")
    with socket.socket() as sock:
        _, flags = request.unpack(fcntl.ioctl(sock, get_flags, request.pack(b"lo", 0)))
        fcntl.ioctl(sock, set_flags, request.pack(b"lo", flags | up))


def refusing_proxy(mock_port: int) -> dict[str, str]:
    """Variables that send every outside request to a mock, which refuses it."""
    return {"HTTPS_PROXY": f"http://127.0.0.1:{mock_port}", "NO_PROXY": "127.0.0.1"}
