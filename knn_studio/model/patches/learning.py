"""From training rows to a voter."""

from dataclasses import replace
from typing import Any

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.parallel import blocks, map_blocks, worker_count
from knn_studio.model.patches.effort import NEIGHBORS, ROUNDS, ROWS_PER_TREE, TREES
from knn_studio.model.patches.recipe import Recipe
from knn_studio.model.patches.summary import summarize
from knn_studio.model.patches.trees import Trees, from_sklearn, from_xgboost, join
from knn_studio.model.patches.voters import EstimatorVoter, NeighborVoter, TreeVoter, Voter
from knn_studio.model.steps import Progress, Steps


def prepare(recipe: Recipe, rows: np.ndarray, channels: int) -> np.ndarray:
    """(m, values) rows as the recipe's classifier learns from them."""
    if recipe.kind == "custom":
        return rows.astype(np.float32)
    return summarize(rows, (recipe.window.height, recipe.window.width, channels))


def learn(recipe: Recipe, table: np.ndarray, labels: np.ndarray, channels: int) -> Steps[Voter]:
    """Train on (n, columns) prepared rows and their (n,) classes."""
    shape = recipe.window.height, recipe.window.width, channels
    if recipe.kind == "forest":
        return TreeVoter((yield from _grow_forest(table, labels, recipe.seed)), shape)
    if recipe.kind == "xgboost":
        document = yield from _boost(table, labels, recipe.seed)
        return TreeVoter(from_xgboost(document), shape, document)
    yield Progress("Training the classifier")
    if recipe.kind == "knn":
        voter = NeighborVoter(table, labels, min(NEIGHBORS, len(table)), shape)
        _ = voter.classifier  # The index is built now, and not at the first vote.
        return voter
    return _fit_estimator(recipe.classifier, table, labels, recipe.seed)


def _grow_forest(table: np.ndarray, labels: np.ndarray, seed: int) -> Steps[Trees]:
    """A random forest, a tree on each core at a time. It does not depend on the number of cores."""
    from sklearn.tree import DecisionTreeClassifier

    classes, size = int(labels.max()) + 1, min(len(table), ROWS_PER_TREE)
    # Larger leaves for more rows and classes keep the forest small.
    leaf = max(1, min(size // 5000, 4), size * classes // 1_000_000)

    def grow(number: int) -> Trees:
        random = np.random.default_rng([seed, number])
        sample = random.integers(len(table), size=size)
        tree = DecisionTreeClassifier(
            max_features="sqrt", min_samples_leaf=leaf, random_state=random.integers(2**31)
        ).fit(np.asfortranarray(table[sample], np.float32), labels[sample])
        grown = from_sklearn(tree.tree_, tree.classes_, classes)
        return replace(grown, leaves=np.rint(grown.leaves * 255).astype(np.uint8))

    def grow_together(numbers: range) -> list[Trees]:
        return map_blocks(lambda part: grow(numbers[part.start]), len(numbers), 1)

    trees: list[Trees] = []
    for batch in blocks(TREES, worker_count()):
        yield Progress("Growing trees", batch.start, TREES)
        trees += grow_together(range(TREES)[batch])
    return join(trees)


def _boost(table: np.ndarray, labels: np.ndarray, seed: int) -> Steps[bytes]:
    yield Progress("Boosting trees", 0, ROUNDS)
    try:
        import xgboost
    except (ImportError, ValueError) as error:  # It raises its own ValueError without OpenMP.
        raise InputError("XGBoost cannot be loaded. On macOS: brew install libomp") from error

    settings = {
        "objective": "multi:softmax",
        "num_class": int(labels.max()) + 1,
        "base_score": 0.5,
        "max_depth": 6,
        "learning_rate": 0.3,
        "colsample_bytree": 0.4,
        "subsample": min(1, 2 * ROWS_PER_TREE / len(table)),
        "max_bin": 64,
        "nthread": worker_count(),
        "seed": seed,
    }
    # Finding the bins from every row would take seconds that cannot be cancelled.
    bins = xgboost.QuantileDMatrix(table[:: len(table) // 5000 + 1], max_bin=64)
    yield Progress("Boosting trees", 0, ROUNDS)
    data = xgboost.QuantileDMatrix(table, labels, max_bin=64, ref=bins)
    booster = xgboost.Booster(settings, [data])
    for done in range(ROUNDS):
        yield Progress("Boosting trees", done, ROUNDS)
        booster.update(data, done)
    return bytes(booster.save_raw("json"))


def _fit_estimator(given: Any, table: np.ndarray, labels: np.ndarray, seed: int) -> Voter:
    """Fit a copy of the user's classifier, seeded wherever it has no seed of its own."""
    from sklearn.base import clone, is_classifier
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
    from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

    if not is_classifier(estimator := clone(given)):
        raise InputError(f"{type(given).__name__} is not a classifier.")
    unset = (name for name, value in estimator.get_params().items() if value is None)
    estimator.set_params(**{name: seed for name in unset if name.endswith("random_state")})
    present, codes = np.unique(labels, return_inverse=True)
    estimator.fit(table, codes)
    if type(estimator) in (RandomForestClassifier, ExtraTreesClassifier):
        members = estimator.estimators_
    elif type(estimator) in (DecisionTreeClassifier, ExtraTreeClassifier):
        members = [estimator]
    else:
        return EstimatorVoter(estimator, present)
    return TreeVoter(join([from_sklearn(m.tree_, present, present[-1] + 1) for m in members]), None)
