"""`knn-studio download`"""

from typing import Annotated

import typer

from knn_studio.cli.options import AsJson
from knn_studio.cli.output import print_json, print_table, say, warn, with_progress
from knn_studio.storage import downloads
from knn_studio.workflows.wording import megabytes


def download(
    name: Annotated[str | None, typer.Argument(help="Leave out to list the datasets.")] = None,
    as_json: AsJson = False,
) -> None:
    """Download cifar-10, fashion-mnist or imagenette, and print where it is."""
    if name is None:
        _list(as_json)
        return
    offer = downloads.find_download(name)
    if not offer.present:
        warn(f"Downloading {offer.title}, {megabytes(offer.size)}.")
    path = with_progress(downloads.download(name))
    if as_json:
        print_json(_facts(offer))
    else:
        say(str(path))


def _list(as_json: bool) -> None:
    offers = downloads.DOWNLOADS.values()
    if as_json:
        print_json([_facts(offer) for offer in offers])
    else:
        rows = [(o.name, round(o.size / 1e6), str(o.path) if o.present else "") for o in offers]
        print_table(["name", "MB", "downloaded to"], rows)


def _facts(offer: downloads.Download) -> dict[str, object]:
    path = str(offer.path)
    return {"name": offer.name, "bytes": offer.size, "path": path, "present": offer.present}
