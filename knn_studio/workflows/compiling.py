"""Fills Numba's cache from a second process, so that no view has to compile on its first use.

Compiling holds the GIL for seconds, which on a thread would make the window stutter.
"""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

import knn_studio as ks
from knn_studio.model.metrics import METRICS
from knn_studio.model.steps import Progress, Steps
from knn_studio.storage.blobs import Blob
from knn_studio.storage.interpreter import CAN_START, start_module

POLL_SECONDS = 0.1


def compile_ahead() -> Steps[None]:
    """Once for each installation. Closing this ends the process, and the next call goes on."""
    from importlib.metadata import version  # 20 ms that the launch can do without.

    sources = Path(__file__).parents[1].glob("model/**/*.py")
    newest = max(file.stat().st_mtime_ns for file in sources)
    done = Blob("compiled", __file__, newest, sys.version, version("numba"))
    if done.read() or not CAN_START:
        return
    with start_module(__name__) as child:
        try:
            while child.poll() is None:
                yield Progress("Compiling")
                with suppress(subprocess.TimeoutExpired):
                    child.wait(POLL_SECONDS)
        finally:
            child.kill()
    if child.returncode == 0:
        done.write(b"done")


def rehearse() -> None:
    """A small job of each kind, those that take longest to compile first."""
    picture = np.random.default_rng(0).integers(0, 64, (1500, 1500, 3), np.uint8)
    ks.segment(picture[:200, :200], space="lab")
    ks.segment(picture)
    data = ks.open_dataset(ks.sample_path(), edits=False)
    ks.audit(data, sample=10)
    for metric in METRICS:
        for features in ("pixels", "hog"):
            ks.evaluate(data, 1, features=features, metric=metric, sample=10)
    few = replace(data, items=data.items[:100], train_count=100, stored_keys=data.keys[:100])
    ks.train_cnn(few, epochs=1)
    ks.train_patches(few)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(19)
    rehearse()
