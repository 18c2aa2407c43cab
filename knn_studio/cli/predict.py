"""`knn-studio predict`"""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from knn_studio.cli.options import AsJson
from knn_studio.cli.output import print_json, print_table
from knn_studio.workflows.cnn import load_cnn
from knn_studio.workflows.patches import is_patch_model, load_patches


def predict(
    model: Annotated[Path, typer.Argument(help="A file that `knn-studio train` wrote.")],
    images: Annotated[list[Path], typer.Argument(help="The images to classify.")],
    full: Annotated[
        bool, typer.Option("--full", help="With a patch model, let every window vote.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Classify images with a trained model."""
    classes, labels, scores = _classify(model, images, full)
    answers: list[dict[str, Any]] = [
        {
            "image": str(image),
            "label": classes[label],
            "scores": dict(zip(classes, row, strict=True)),
        }
        for image, label, row in zip(images, labels, scores.tolist(), strict=True)
    ]
    if as_json:
        print_json(answers)
        return
    rows = [(each["image"], each["label"], each["scores"][each["label"]]) for each in answers]
    print_table(["image", "class", "score"], rows)


def _classify(
    model: Path, images: list[Path], full: bool
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The model's classes, the (n,) winners among them, and the (n, classes) scores."""
    if is_patch_model(model):
        voting = load_patches(model)
        votes = [(vote.winner, vote.shares) for vote in voting.ballots(images, full)]
        winners, shares = map(np.array, zip(*votes, strict=True))
        return voting.classes, winners, shares
    network = load_cnn(model)
    scores = network.predict_proba(images)
    return network.classes, scores.argmax(1), scores
