"""`knn-studio train`"""

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from knn_studio.cli.opening import open_data
from knn_studio.cli.options import AsJson, DatasetPath, Size
from knn_studio.cli.output import print_json, say, with_progress
from knn_studio.model.cnn.recipe import Recipe
from knn_studio.model.errors import InputError
from knn_studio.model.patches.recipe import DEFAULT_MEMORY
from knn_studio.storage.dataset import Dataset
from knn_studio.workflows.cnn import Training
from knn_studio.workflows.patch_training import fit_patches
from knn_studio.workflows.patches import default_recipe

train = typer.Typer(help="Train a classifier on a dataset, and save it.", rich_markup_mode=None)

Out = Annotated[Path, typer.Option("--out", help="The file to write the model to.")]
Seed = Annotated[int, typer.Option("--seed", help="Chooses whatever is random.")]


@train.command()
def cnn(
    dataset: DatasetPath,
    out: Out,
    widths: Annotated[
        str, typer.Option(help="The filters in each block of convolution and pooling.")
    ] = ",".join(map(str, Recipe.widths)),
    dense: Annotated[
        str, typer.Option(help="The units in each hidden dense layer; '' for none.")
    ] = ",".join(map(str, Recipe.dense)),
    epochs: Annotated[
        int | None, typer.Option(help="Passes over the images. By default, more for fewer images.")
    ] = None,
    seed: Seed = 0,
    size: Size = None,
    as_json: AsJson = False,
) -> None:
    """Train a convolutional network, and save it as a safetensors file."""
    recipe = Recipe(_numbers("--widths", widths), _numbers("--dense", dense), epochs, seed)
    data = open_for_training(dataset, size, out)
    model = with_progress(Training(data, recipe).complete())
    model.save(out)
    tested = model.test_accuracy is not None
    if as_json:
        print_json(
            {
                "accuracy": model.test_accuracy if tested else model.validation_accuracy,
                "measured_on": "test" if tested else "validation",
                "validation_accuracy": model.validation_accuracy,
                "epochs": model.recipe.epochs,
                "mirror": model.mirror,
                "seconds": round(model.seconds, 3),
            }
        )
        return
    say(f"Trained in {model.seconds:.1f} seconds. Epochs: {model.recipe.epochs}.")
    say(f"Validation accuracy: {model.validation_accuracy:.1%}")
    if tested:
        say(f"Test accuracy: {model.test_accuracy:.1%}")
    say(f"Saved to {out}")


@train.command()
def patches(
    dataset: DatasetPath,
    out: Out,
    width: Annotated[int | None, typer.Option(help="The window's width in pixels.")] = None,
    height: Annotated[int | None, typer.Option(help="The window's height in pixels.")] = None,
    stride_x: Annotated[int | None, typer.Option(help="The window's step across.")] = None,
    stride_y: Annotated[int | None, typer.Option(help="The window's step down.")] = None,
    classifier: Annotated[str, typer.Option(help="forest, xgboost or knn.")] = "forest",
    scale: Annotated[
        int | None, typer.Option(help="The shorter side that photos are resized to.")
    ] = None,
    memory: Annotated[
        int, typer.Option(help="The most that the training rows may take, in MB.")
    ] = DEFAULT_MEMORY // 10**6,
    seed: Seed = 0,
    size: Size = None,
    as_json: AsJson = False,
) -> None:
    """Train a classifier of sliding windows that vote. The default window suits the dataset."""
    data = open_for_training(dataset, size, out)
    usual = default_recipe(data, scale)
    given = {"width": width, "height": height, "stride_x": stride_x, "stride_y": stride_y}
    window = replace(usual.window, **{name: n for name, n in given.items() if n is not None})
    recipe = replace(usual, window=window, classifier=classifier, memory=memory * 10**6, seed=seed)
    model = with_progress(fit_patches(data, recipe))
    model.save(out)
    scores = model.scores
    if as_json:
        print_json(
            {
                "accuracy": scores.image,
                "window_accuracy": scores.window,
                "knn_accuracy": scores.knn,
                "images": scores.images,
                "rows": model.rows,
                "window": asdict(window),
                "scale": recipe.scale,
                "seconds": round(model.seconds, 3),
            }
        )
        return
    shape = f"{window.width}x{window.height}"
    say(f"Trained in {model.seconds:.1f} seconds on {model.rows:,} windows of {shape} pixels.")
    say(f"Accuracy on {scores.images:,} images not trained on: {scores.image:.1%}")
    say(f"Single windows: {scores.window:.1%}. Whole-image k-NN: {scores.knn:.1%}")
    say(f"Saved to {out}")


def open_for_training(dataset: Path, size: int | None, out: Path) -> Dataset:
    """Open a dataset, and turn down a bad `out` now rather than after the training."""
    if out.is_dir() or not (out.parent.is_dir() and os.access(out.parent, os.W_OK)):
        raise InputError(f"Cannot write {out}: name a file in a folder that you can write to.")
    data = open_data(dataset, size)
    if out.exists() and (out.samefile(data.path) or data.find(out) is not None):
        raise InputError(f"Cannot write {out}: it is part of the dataset.")
    return data


def _numbers(option: str, text: str) -> tuple[int, ...]:
    try:
        return tuple(map(int, text.replace(",", " ").split()))
    except ValueError:
        raise InputError(f"{option} takes whole numbers such as 32,64, not {text!r}.") from None
