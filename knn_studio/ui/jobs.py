"""The one way that work leaves the UI thread. Only the newest request's result is delivered."""

import logging
import math
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from knn_studio.model.errors import InputError
from knn_studio.model.steps import Progress, finish

SECONDS_BETWEEN_REPORTS = 0.05


class _CancelledError(Exception):
    pass


@dataclass(eq=False)
class _Request:
    work: Callable[[], Any]
    deliver: Callable[[Any], object]
    cancelled: threading.Event = field(default_factory=threading.Event)
    reported: dict[bool, float] = field(default_factory=dict)


class Job(QObject):
    """A worker thread for one kind of request. Starting a request cancels the one before it.

    The work returns its result, or is a generator of Progress that returns it. It must not touch
    Qt objects. The window closes every Job among its descendants.
    """

    progressed = Signal(Progress)
    failed = Signal(object)  # A str; as an object it keeps the surrogates of odd file names.
    started = Signal()
    busy_changed = Signal(bool)
    _arrived = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="job")
        self._current: _Request | None = None
        self._closed = self._must_finish = False
        self._arrived.connect(self._receive, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._current is not None

    def start(self, work: Callable[[], Any], deliver: Callable[[Any], object]) -> None:
        if not self._closed:
            request = _Request(work, deliver)
            self._replace(request)
            self._worker.submit(self._run, request)
            self.started.emit()

    def finish(self, work: Callable[[], Any], deliver: Callable[[Any], object]) -> None:
        """Start this job's only request. It runs to its end even if the window closes."""
        self.start(work, deliver)
        self._closed = self._must_finish = True
        self._worker.shutdown(wait=False)

    def cancel(self) -> None:
        self._replace(None)

    def close(self) -> None:
        """Cancel, and wait for the thread to end."""
        self._closed = True
        if not self._must_finish:
            self.cancel()
        self._worker.shutdown()

    def _replace(self, request: _Request | None) -> None:
        previous, self._current = self._current, request
        if previous:
            previous.cancelled.set()
        if (previous is None) != (request is None):
            self.busy_changed.emit(self.busy)

    def _run(self, request: _Request) -> None:
        def report(progress: Progress) -> None:
            if request.cancelled.is_set():
                raise _CancelledError
            # Timed apart, so that a bare report never holds back the first picture.
            pictured = progress.partial is not None
            if (
                time.monotonic() - request.reported.get(pictured, -math.inf)
                > SECONDS_BETWEEN_REPORTS
            ):
                request.reported[pictured] = time.monotonic()
                self._arrived.emit(request, progress)

        if request.cancelled.is_set():
            return
        try:
            outcome = request.work()
            if isinstance(outcome, Generator):
                outcome = finish(outcome, report)
        except _CancelledError:
            return
        except (InputError, OSError) as error:
            # Without its traceback, which would keep the work's arrays, and on Windows its files.
            outcome = InputError(str(error))
        except Exception as error:
            outcome = error
        self._arrived.emit(request, outcome)

    def _receive(self, request: _Request, outcome: object) -> None:
        if request is not self._current:
            return
        if isinstance(outcome, Progress):
            self.progressed.emit(outcome)
            return
        self._replace(None)
        if not isinstance(outcome, Exception):
            request.deliver(outcome)
        elif isinstance(outcome, InputError):
            self.failed.emit(str(outcome))
        else:
            logging.getLogger(__name__).error("A job failed", exc_info=outcome)
            self.failed.emit(f"Something went wrong: {outcome!r}")
