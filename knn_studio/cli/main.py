"""Runs one command line."""

from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from knn_studio.cli import COMMANDS
from knn_studio.cli.output import warn
from knn_studio.model.errors import InputError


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


def run(arguments: list[str]) -> int:
    """Returns the exit code. Bad input gets one line on standard error."""
    app = typer.Typer(
        callback=_overview,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [word for word in arguments[:1] if word in COMMANDS] or COMMANDS:
        command = getattr(import_module(f"knn_studio.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    try:
        return app(arguments, prog_name="knn-studio", standalone_mode=False) or 0
    except typer.TyperException as error:
        warn(f"knn-studio: {error.format_message()}")
        return error.exit_code
    except (InputError, OSError) as error:
        warn(f"knn-studio: {error}")
        return 1
