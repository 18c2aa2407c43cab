"""Tables, JSON, progress and errors for the terminal. Users' text is never read as markup."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress as ProgressBar
from rich.table import Column, Table
from rich.text import Text

from knn_studio.model.steps import Progress, Steps, finish

T = TypeVar("T")


def printable(text: str) -> str:
    """Text with control characters spelled out, so that a file name cannot steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(text: str) -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str | int | float]]) -> None:
    """Numbers are set right, with separators."""
    table = Table(*(Column(Text(h), overflow="fold") for h in headers), box=None, pad_edge=False)
    for row in rows:
        for column, value in zip(table.columns, row, strict=True):
            if not isinstance(value, str):
                column.justify = "right"
        table.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)


def _cell(value: str | int | float) -> str:
    if isinstance(value, str):
        return printable(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:,.{2 if value >= 10 else 4}f}"


def with_progress(steps: Steps[T]) -> T:
    """Run a job, with a progress bar if standard error is a terminal."""
    console = Console(stderr=True)
    if not console.is_terminal:
        return finish(steps)
    with ProgressBar(console=console, transient=True) as bar:
        task = bar.add_task("", total=None)

        def report(now: Progress) -> None:
            bar.update(task, description=now.task, completed=now.done, total=now.total or None)

        return finish(steps, report)
