"""Says what is missing before Qt would abort over it. This module must not import Qt itself."""

import ctypes
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from knn_studio.model.errors import InputError

# Debian's packages that are not named after their library.
PACKAGES = {
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libz.so.1": "zlib1g",
}


def check_display() -> None:
    """Raise an InputError that says what to do if no window can open on this Linux system."""
    if sys.platform != "linux":
        return
    wayland = bool(os.environ.get("WAYLAND_DISPLAY"))
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if wayland else "xcb")
    if platform == "xcb" and not _x_server_answers():
        raise InputError(
            "There is no display to open the window on. Start it from a desktop or with `ssh -X`. "
            "The commands in `knn-studio --help` need no display."
        )
    check_libraries(platform)


def _x_server_answers() -> bool:
    if not os.environ.get("DISPLAY"):
        return False
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return True  # The check of libraries names it.
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    failed = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return not failed


def check_libraries(platform: str) -> None:
    """Raise an InputError that names the system libraries that Qt's platform plugin lacks."""
    spec = find_spec("PySide6")
    plugin = Path((spec and spec.origin) or "").parent / f"Qt/plugins/platforms/libq{platform}.so"
    if not plugin.exists():
        return
    try:
        ctypes.CDLL(str(plugin))
    except OSError as error:
        listing = subprocess.run(["ldd", plugin], capture_output=True, text=True, check=False)
        raise InputError(advice(listing.stdout) or f"Qt cannot start: {error}") from error


def advice(ldd_output: str) -> str:
    """What to install, from the output of `ldd`; empty if it lacks nothing."""
    missing = sorted(set(re.findall(r"(\S+) => not found", ldd_output)))
    packages = sorted({PACKAGES.get(name) or _debian_package(name) for name in missing})
    if not missing:
        return ""
    return (
        f"Qt needs system libraries that are not installed: {', '.join(missing)}. "
        f"On Debian or Ubuntu, run: sudo apt install {' '.join(packages)}"
    )


def _debian_package(library: str) -> str:
    stem, _, number = library.lower().partition(".so.")
    return stem + ("-" if stem[-1].isdigit() else "") + number
