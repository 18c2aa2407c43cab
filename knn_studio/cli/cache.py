"""`knn-studio cache`"""

from typing import Annotated

import typer

from knn_studio.cli.options import AsJson
from knn_studio.cli.output import print_json, say
from knn_studio.storage.cache import cache_folder, cache_size, clear_cache


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete what is not in use.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show where the cache is and how large, or clear it."""
    if clear:
        clear_cache()
    size = cache_size()
    if as_json:
        print_json({"path": str(cache_folder()), "bytes": size})
    else:
        say(f"{cache_folder()}: {size / 1e6:,.1f} MB{' still in use' if clear and size else ''}")
