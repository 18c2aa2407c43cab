"""The `knn-studio` command."""

import io
import sys
import warnings
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from knn_studio.cli.audit import audit
from knn_studio.cli.cache import cache
from knn_studio.cli.download import download
from knn_studio.cli.index import index
from knn_studio.cli.evaluate import evaluate
from knn_studio.cli.info import info
from knn_studio.cli.output import warn
from knn_studio.cli.predict import predict
from knn_studio.cli.query import query
from knn_studio.cli.segment import segment
from knn_studio.cli.train import train
from knn_studio.model.errors import InputError
from knn_studio.ui.display import check_display


def window(
    dataset: Annotated[Path | None, typer.Argument(help="The bundled sample by default.")] = None,
) -> None:
    """Open the window. `knn-studio [DATASET]` does the same."""
    check_display()
    from knn_studio.ui.app import run  # Loads Qt.

    raise typer.Exit(run(dataset))


def _print_version(wanted: bool) -> None:
    if wanted:
        print("knn-studio", version("knn-studio"))
        raise typer.Exit


def _overview(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Explore image similarity. With no command, `knn-studio [DATASET]` opens the window."""


COMMANDS: dict[str, Callable[..., None]] = {
    "open": window,
    "info": info,
    "query": query,
    "index": index,
    "evaluate": evaluate,
    "audit": audit,
    "segment": segment,
    "train": train,
    "predict": predict,
    "download": download,
    "cache": cache,
}


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    app = typer.Typer(
        callback=_overview,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, command in COMMANDS.items():
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    if len(arguments) < 2 and not any(word in COMMANDS or word[:1] == "-" for word in arguments):
        arguments = ["open", *arguments]
    try:
        return app(arguments, prog_name="knn-studio", standalone_mode=False) or 0
    except typer.TyperException as error:
        warn(f"knn-studio: {error.format_message()}")
        return error.exit_code
    except (InputError, OSError) as error:
        warn(f"knn-studio: {error}")
        return 1


def main() -> None:
    # What Pillow has to say about a file comes back as a skipped file or an error.
    warnings.filterwarnings("ignore", module="PIL")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
