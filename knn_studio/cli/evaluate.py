"""`knn-studio evaluate`"""

import math
from typing import Annotated

import numpy as np
import typer

from knn_studio.cli.opening import announce, open_space
from knn_studio.cli.options import (
    AsJson,
    DatasetPath,
    FeaturesName,
    MetricName,
    Sample,
    Size,
    Votes,
)
from knn_studio.cli.output import print_json, print_table, say, with_progress
from knn_studio.model.scores import interval
from knn_studio.workflows.evaluate import assess, estimate_seconds


def evaluate(
    dataset: DatasetPath,
    k: Annotated[int | None, typer.Option("-k", min=1, help="Recommended by default.")] = None,
    features: FeaturesName = "pixels",
    metric: MetricName = None,
    votes: Votes = "equal",
    sample: Sample = None,
    size: Size = None,
    as_json: AsJson = False,
) -> None:
    """Measure accuracy on the test split, or by leave-one-out where there is none."""
    space = open_space(dataset, size, features, metric)
    announce(
        "This",
        estimate_seconds(space, k is None, sample),
        "With --sample, fewer images are judged.",
    )
    result = with_progress(assess(space, k, votes, sample))
    scores, classes = result.confusion, space.dataset.classes
    low, high = map(float, interval(np.array(scores.correct), scores.total))
    method = "test" if result.trial == "test" else "leave-one-out"
    if as_json:
        print_json(
            {
                "k": result.k,
                "recommended": result.recommended,
                "method": method,
                "correct": scores.correct,
                "total": scores.total,
                "accuracy": scores.accuracy,
                "interval": [low, high],
                "balanced_accuracy": scores.balanced_accuracy,
                "baseline": result.baseline,
                "classes": classes,
                "confusion": scores.counts.tolist(),
                "notes": result.notes,
            }
        )
        return
    say(f"k = {result.k}" + (", recommended by leave-one-out" if result.recommended else ""))
    say(
        f"Accuracy ({method}): {scores.accuracy:.2%}, {scores.correct:,} of {scores.total:,}; "
        f"95% interval {low:.2%} to {high:.2%}"
    )
    say(
        f"Balanced accuracy: {scores.balanced_accuracy:.2%}. Majority class: {result.baseline:.2%}."
    )
    for note in result.notes:
        say(note)
    sizes, ratios = scores.counts.sum(axis=1).tolist(), np.array([scores.precision, scores.recall])
    rows = [
        (name, count, *("" if math.isnan(ratio) else ratio for ratio in pair))
        for name, count, pair in zip(classes, sizes, ratios.T.tolist(), strict=True)
    ]
    print_table(["class", "images", "precision", "recall"], rows)
