"""`knn-studio`: opens the window, or runs a command. Neither loads the other's libraries."""

import io
import sys
import warnings
from pathlib import Path

from knn_studio.cli import COMMANDS
from knn_studio.model.errors import InputError


def launch(arguments: list[str]) -> int:
    """Returns the exit code."""
    if len(arguments) > 1 or any(word in COMMANDS or word.startswith("-") for word in arguments):
        from knn_studio.cli.main import run

        return run(arguments)
    from knn_studio.ui.display import check_display

    try:
        check_display()
    except InputError as error:
        print(f"knn-studio: {error}", file=sys.stderr)
        return 1
    from knn_studio.ui.app import show

    return show(Path(arguments[0]) if arguments else None)


def main() -> None:
    # What Pillow has to say about a file comes back as a skipped file or an error.
    warnings.filterwarnings("ignore", module="PIL")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(launch(sys.argv[1:]))


if __name__ == "__main__":
    main()
