"""How a process that stays open for hours gives memory back."""

import ctypes
import gc
import sys

from PySide6.QtCore import QObject, QTimer

M_ARENA_MAX = -8


def share_one_heap() -> None:
    """glibc gives new threads heaps of their own, and each keeps what a search has freed."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(M_ARENA_MAX, 1)


def collect_on_ui_thread(owner: QObject) -> None:
    """Python's collector runs on whichever thread trips it, but Qt objects must die on this one."""
    gc.disable()

    def collect() -> None:
        _, _, passes = gc.get_count()
        gc.collect(2 if passes > 600 else 1)

    timer = QTimer(owner, interval=200)
    timer.timeout.connect(collect)
    timer.start()
