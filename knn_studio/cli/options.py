"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from knn_studio.model.metrics import Metric
from knn_studio.model.votes import Weighting

DatasetPath = Annotated[Path, typer.Argument(help="A folder, archive, CSV list or dataset file.")]
Size = Annotated[
    int | None,
    typer.Option("--size", help="Working side in pixels. By default a small size is kept, or 32."),
]
MetricName = Annotated[
    Metric | None,
    typer.Option("--metric", help="How distance is measured. By default, as suits the features."),
]
FeaturesName = Annotated[
    str,
    typer.Option(
        "--features",
        help="pixels, histogram, hog, resnet18, dinov2, or the path of a model or of embeddings.",
    ),
]
Votes = Annotated[Weighting, typer.Option("--votes", help="One each, or weighted by 1/distance.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Sample = Annotated[
    int | None, typer.Option("--sample", min=1, help="Judge only this many random images.")
]
