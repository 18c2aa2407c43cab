"""Spread work that releases the GIL (NumPy, `nogil` Numba) over the processor's cores."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

_thread = threading.local()
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


def worker_count() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def blocks(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into consecutive slices of `size` items, at least one item in each."""
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def map_blocks(work: Callable[[slice], Result], count: int, size: int) -> list[Result]:
    """Call `work` on each of `blocks(count, size)` in parallel and return the results in order.

    A single block, or a call from inside `work`, runs on the calling thread. Otherwise the call
    has threads of its own, so it never queues behind another, and they end before it returns.
    An exception in `work` cancels the blocks not yet started and is raised here.
    """
    parts = blocks(count, size)
    workers = min(len(parts), worker_count())
    if workers <= 1 or getattr(_thread, "is_worker", False):
        return [work(part) for part in parts]
    with single_threaded_blas(), ThreadPoolExecutor(workers, initializer=_mark_worker) as pool:
        return list(pool.map(work, parts))


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS from starting threads of its own.

    The limit is process-wide, so overlapping users share it and the last one out lifts it.
    """
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()


@cache
def _controller() -> ThreadpoolController:
    # Finding the loaded libraries takes milliseconds, longer than many jobs.
    return ThreadpoolController()


def _mark_worker() -> None:
    _thread.is_worker = True
