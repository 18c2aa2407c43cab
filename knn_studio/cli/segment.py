"""`knn-studio segment`"""

from pathlib import Path
from typing import Annotated

import typer

from knn_studio.cli.options import AsJson
from knn_studio.cli.output import print_json, print_table, say, warn, with_progress
from knn_studio.model.errors import InputError
from knn_studio.model.segmentation.recipe import MAX_K, Recipe, Space
from knn_studio.model.segmentation.results import Clustering, hex_code
from knn_studio.workflows.segment import load_pixels, save_labels


def segment(
    image: Annotated[Path, typer.Argument(help="The picture to split.")],
    k: Annotated[int | None, typer.Option("-k", min=1, max=MAX_K, help="Clusters.")] = None,
    objects: Annotated[
        int | None, typer.Option(min=1, max=MAX_K - 1, help="Objects, beside the background.")
    ] = None,
    space: Annotated[Space, typer.Option(help="The color space to cluster in.")] = "rgb",
    position: Annotated[float, typer.Option(help="Weight on position, from 0 to 1.")] = 0.0,
    seed: Annotated[int, typer.Option(help="Chooses the starting centers.")] = 0,
    out: Annotated[Path | None, typer.Option(help="Write the labels as an indexed PNG.")] = None,
    as_json: AsJson = False,
) -> None:
    """Split a picture's pixels into clusters by k-means."""
    if k is None and objects is not None:
        k = objects + 1
    elif k is None or objects is not None:
        raise InputError("Give either -k or --objects.")
    recipe = Recipe(k, seed, space, position)
    if out and out.exists() and image.exists() and out.samefile(image):
        raise InputError(f"Cannot write {out}: it is the picture being read.")
    pixels = load_pixels(image)
    found = with_progress(pixels.cluster(recipe))
    if out:
        save_labels(out, pixels.label(recipe, found.centers), found.colors)
    if pixels.distinct < k:
        warn(f"Fewer distinct colors than k = {k}: one cluster each, {pixels.distinct} in all.")
    if as_json:
        print_json(_answer(found))
        return
    rows = [
        (n, hex_code(color), f"{share:6.1%}", "background" if n == found.background else "")
        for n, (color, share) in enumerate(zip(found.colors, found.shares, strict=True))
    ]
    print_table(["cluster", "color", "share", ""], rows)
    say(f"Mean distance: {found.within:.2f} within clusters, {found.between:.2f} between centers.")
    say(f"Inertia: {found.inertia:,.0f}")


def _answer(found: Clustering) -> dict[str, object]:
    return {
        "clusters": [
            {"color": color.tolist(), "hex": hex_code(color), "share": share}
            for color, share in zip(found.colors, found.shares.tolist(), strict=True)
        ],
        "background": found.background,
        "inertia": found.inertia,
        "within": found.within,
        "between": found.between,
    }
