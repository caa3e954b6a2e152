"""Certificates for the servers that tests start on loopback."""

import subprocess
from pathlib import Path


def self_signed(path: Path, key: Path | None = None) -> Path:
    """Writes one for 127.0.0.1, named after its file. By default its key goes beside it."""
    command = "openssl req -config /dev/null -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    command += f" -nodes -days 2 -subj /CN={path.stem} -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", str(key or path.with_suffix(".key")), "-out", str(path)]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    return path
