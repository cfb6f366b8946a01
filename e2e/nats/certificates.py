"""A throwaway certificate authority."""

import subprocess
from pathlib import Path


def issue(folder: Path, name: str, authority: str | None = None) -> None:
    """Write NAME.pem and NAME.key: for loopback and signed by `authority`, or else an authority's own."""
    command = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name}"
    command += f" -keyout {name}.key -out {name}.pem"
    if authority:
        command += f" -CA {authority}.pem -CAkey {authority}.key"
        command += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
    (folder / f"{name}.key").chmod(0o600)
