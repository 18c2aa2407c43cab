"""Long jobs are generators: each yield reports progress and is a chance to cancel."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """How far a job is. A `total` of 0 means that it is not known yet."""

    task: str
    done: int = 0
    total: int = 0
    partial: Any = None
    in_bytes: bool = False


Steps = Generator[Progress, None, T]


def finish(steps: Steps[T], report: Callable[[Progress], object] | None = None) -> T:
    """Run a job to its end and return its result. An exception from `report` cancels it."""
    try:
        while True:
            progress = next(steps)
            if report:
                report(progress)
    except StopIteration as end:
        return end.value
    finally:
        steps.close()
