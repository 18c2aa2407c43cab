"""How quickly the real window responds on CIFAR-10. Needs a display.

python -m benchmarks.window DATA_DIR
"""

import time

LAUNCHED = time.perf_counter()  # Before the imports, which are most of a launch.

import resource
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.timing import print_table
from knn_studio.ui.app import start
from knn_studio.ui.jobs import Job
from knn_studio.ui.memory import share_one_heap
from knn_studio.ui.settings import Settings


class Stopwatch:
    """Times actions until their result is painted, and notes the longest stall of the loop."""

    def __init__(self, app: QApplication) -> None:
        self.rows: list[list[str]] = []
        self._app, self._stall, self._last = app, 0.0, time.perf_counter()
        self._beat = QTimer(app, interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._beat.timeout.connect(self._tick)
        self._beat.start()

    def _tick(self) -> None:
        now = time.perf_counter()
        self._stall, self._last = max(self._stall, now - self._last), now

    def until(self, done: Callable[[], object]) -> None:
        while not done():
            self._app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        self._app.processEvents()

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() > end)

    def forget_stalls(self) -> None:
        self._stall = 0.0

    def report(self, name: str, seconds: float) -> None:
        self._tick()
        self.rows.append([name, f"{seconds * 1000:,.0f} ms", f"{self._stall * 1000:,.0f} ms"])
        self._stall = 0.0

    def time(
        self, name: str, act: Callable[[int], object], jobs: list[Job], repeats: int = 1
    ) -> None:
        """The median time from `act(n)` until `jobs` are done and the window is painted."""
        times = []
        for number in range(repeats):
            began = time.perf_counter()
            act(number)
            self.until(lambda: not any(job.busy for job in jobs))
            times.append(time.perf_counter() - began)
            self.rest(0.03)
        self.report(name, statistics.median(times))


def main(data: Path, scratch: Path) -> None:
    share_one_heap()
    app = QApplication([])
    window = start(app, None, Settings(app, scratch / "settings.ini"))
    watch, studio, querying = Stopwatch(app), window.context.studio, window.context.querying
    watch.until(window.windowHandle().isExposed)
    watch.report("Launch to a painted window", time.perf_counter() - LAUNCHED)
    watch.until(lambda: querying.answer)
    watch.report("Launch to the sample's first answer", time.perf_counter() - LAUNCHED)
    watch.rest(2)
    watch.report("Idle while the other views load", 2)

    jobs, photos = [studio.loading, querying.job], sorted((data / "photos").iterdir())
    bar = window.view.browser.grid.verticalScrollBar()
    cifar = data / "cifar-10-batches-bin"
    watch.time("Open CIFAR-10, to its first answer", lambda _: studio.open(cifar), jobs)
    watch.time("Drop a photo", lambda n: window.intake.receive(photos[n]), jobs, len(photos))
    watch.time("Query with a dataset image", lambda n: querying.ask(50_000 + n), jobs, 30)
    watch.time("Change k", lambda n: studio.set_k(1 + 5 * n), [], 40)
    watch.time("Scroll to new rows", lambda n: bar.setValue(n * 9_000), [], 40)
    for metric in ("l1", "cosine"):
        watch.time(f"First switch to {metric}", lambda _, m=metric: studio.set_metric(m), jobs)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    segment = window.show_view("Segment")
    watch.until(lambda: segment.state.settled)
    large = Image.open(photos[-1]).resize((4000, 3000), Image.Resampling.BICUBIC)
    segment.state.open(np.asarray(large), "12 megapixels")
    watch.until(lambda: segment.state.name == "12 megapixels" and segment.state.curve)
    watch.rest(1)
    watch.forget_stalls()
    times = []
    for k in range(5, 13):
        began = time.perf_counter()
        segment.state.set_k(k)
        watch.until(lambda k=k: segment.stage.frame.labels.max() == k - 1)
        times.append(time.perf_counter() - began)
        watch.rest(0.3)
    watch.report("Segment: change k at 12 megapixels", statistics.median(times))
    window.close()
    print_table(["Action", "Time", "Longest stall"], watch.rows)
    print(f"Peak memory before Segment: {peak:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
