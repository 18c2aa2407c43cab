"""Runs one of our modules in a second Python, which has a GIL of its own."""

import os
import subprocess
import sys
from pathlib import Path

# Not in a frozen or embedded program.
CAN_START = bool(sys.executable) and not hasattr(sys, "frozen")


def start_module(name: str) -> "subprocess.Popen[bytes]":
    """With pipes to its input and output, and on this process's import path."""
    path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", name],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
