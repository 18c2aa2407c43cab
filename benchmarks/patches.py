"""Patch voting with the defaults: `python -m benchmarks.patches DATASET [CLASSIFIER] [--sampling]`.

It prints accuracy and training time. With `--sampling` it trains on half of the images instead,
and compares the sampled vote with the full one on the other half and on their mirror images.
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np

import knn_studio as ks
from benchmarks.timing import best_of, print_table
from knn_studio.model.patches.recipe import CLASSIFIERS, Recipe
from knn_studio.model.steps import finish
from knn_studio.storage.dataset import Dataset, Split
from knn_studio.workflows.patch_training import estimate_seconds, fit_patches
from knn_studio.workflows.patches import default_recipe, scaled_picture

MANY_WINDOWS = 2000


def training(dataset: Dataset, recipe: Recipe) -> None:
    model = finish(fit_patches(dataset, recipe))
    scores, picture = model.scores, scaled_picture(dataset, 0, recipe.scale)
    figures = {
        "Rows": f"{model.rows:,}",
        "Images judged": f"{scores.images:,}",
        "Per window": f"{scores.window:.1%}",
        "Per image": f"{scores.image:.1%}",
        "Pixel k-NN": f"{scores.knn:.1%}",
        "Time": f"{model.seconds:.0f} s",
        "Estimate": f"{estimate_seconds(dataset, recipe):.0f} s",
        "One image": f"{best_of(5, lambda: model.predict([picture]))[0] * 1000:.2f} ms",
    }
    print_table(list(figures), [list(figures.values())])


def sampling(dataset: Dataset, recipe: Recipe) -> None:
    items = dataset.items
    labels = np.where(np.arange(len(items)) % 2, -1, items.labels)
    half = replace(dataset, items=Split(items.images, labels, items.names))
    model = finish(fit_patches(half, recipe))
    found = []
    for item in range(1, len(items), 2):
        picture = scaled_picture(dataset, item, recipe.scale)
        if np.prod(recipe.window.positions(picture.shape)) < MANY_WINDOWS:
            continue
        for seen in (picture, picture[:, ::-1]):
            votes = [best_of(1, partial(model.vote, seen, full)) for full in (True, False)]
            found.append([(seconds, len(vote.order), vote.winner) for seconds, vote in votes])
    if not found:
        raise SystemExit(f"No picture has {MANY_WINDOWS:,} windows.")
    seconds, windows, winners = np.transpose(found)
    print_table(
        ["Vote", "Windows", "Mean time", "Speed-up", "Agrees with the full vote"],
        [
            [
                name,
                f"{windows[row].mean():,.0f}",
                f"{seconds[row].mean() * 1000:.1f} ms",
                f"{seconds[0].sum() / seconds[row].sum():.1f}x",
                f"{(winners[row] == winners[0]).sum()} of {len(found)}",
            ]
            for row, name in enumerate(["Full", "Sampled"])
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("classifier", nargs="?", choices=CLASSIFIERS, default="forest")
    parser.add_argument("--sampling", action="store_true")
    given = parser.parse_args()
    dataset = ks.open_dataset(given.dataset)
    recipe = replace(default_recipe(dataset), classifier=given.classifier)
    (sampling if given.sampling else training)(dataset, recipe)


if __name__ == "__main__":
    main()
