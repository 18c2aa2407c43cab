"""The Evaluate view's tables, as a header and rows for a CSV file."""

import math
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from knn_studio.storage.decisions import Decision
from knn_studio.ui.evaluate.state import Evaluating
from knn_studio.ui.state import Studio
from knn_studio.workflows.evaluate import TITLES

Sheet = tuple[Sequence[str], Iterable[Sequence[object]]]


def curves(state: Evaluating, studio: Studio) -> Sheet:
    columns = {
        f"{each.title}, {TITLES[trial].lower()}": accuracy.tolist()
        for each in state.ranking()
        for (trial, weighting), accuracy in each.accuracy.items()
        if weighting == studio.weighting
    }
    rows = enumerate(zip_longest(*columns.values(), fillvalue=""), 1)
    return ["k", *columns], [(k, *values) for k, values in rows]


def ranking(state: Evaluating, studio: Studio) -> Sheet:
    rows = [(each.title, *_blanked(each.best(studio.weighting) or ())) for each in state.ranking()]
    return ["features", "best k", "leave-one-out", "test"], rows


def confusion(state: Evaluating, studio: Studio) -> Sheet:
    """The matrix, with each class's precision and recall in the last two columns."""
    scores, dataset = state.confusion(), studio.dataset
    assert scores and dataset
    parts = zip(
        dataset.classes, scores.counts.tolist(), scores.precision, scores.recall, strict=True
    )
    rows = [(name, *counts, *_blanked(ratios)) for name, counts, *ratios in parts]
    return ["true class", *dataset.classes, "precision", "recall"], rows


def predictions(state: Evaluating, studio: Studio) -> Sheet:
    """The images judged: mistakes first, the most confident at the top."""
    found, dataset = state.shown, studio.dataset
    assert found and dataset
    predicted, shares = state.verdicts(found)
    names = dataset.items.names
    classes = dataset.classes
    rows = (
        (
            names[found.items[i]],
            classes[found.given[i]],
            classes[predicted[i]],
            round(float(shares[i]), 4),
        )
        for i in np.lexsort((found.items, -shares, predicted == found.given))
    )
    return ["name", "label", "predicted", "confidence"], rows


def new_labels(state: Evaluating, studio: Studio) -> Sheet:
    """The new images that are not excluded, the least certain first."""
    new, dataset = state.new, studio.dataset
    assert new and state.labeling and dataset
    (predicted, shares), names = state.verdicts(state.labeling), new.images.items.names
    order = np.argsort(shares, kind="stable").tolist()
    decided = [(item, new.decisions.get(item, Decision())) for item in order]
    rows = (
        (names[item], decision.label, "corrected")
        if decision.label
        else (names[item], dataset.classes[predicted[item]], round(float(shares[item]), 4))
        for item, decision in decided
        if not decision.excluded
    )
    return ["path", "label", "confidence"], rows


def _blanked(values: Iterable[float]) -> list[object]:
    return ["" if math.isnan(value) else value for value in values]
