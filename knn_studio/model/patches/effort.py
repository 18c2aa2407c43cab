"""How much work each classifier is given, and about how long that takes."""

from math import log2

from knn_studio.model.parallel import worker_count

TREES = 80
# Each tree draws at most this many rows, so that training can be cancelled between trees.
ROWS_PER_TREE = 50_000
ROUNDS = 60
NEIGHBORS = 5
# Validation takes no more images than have this many windows in all.
JUDGED_WINDOWS = {"forest": 2_000_000, "xgboost": 2_000_000, "knn": 25_000, "custom": 1_000_000}


def seconds(kind: str, rows: int, values: int, classes: int, judged: int) -> float:
    """A rough time to learn from (rows, values) and then classify `judged` windows."""
    drawn = min(rows, ROWS_PER_TREE)
    if kind == "knn":
        learning, each = rows * 1e-6, 3e-5 + rows * 1e-8
    elif kind == "xgboost":
        learning, each = ROUNDS * classes * (rows * 6e-7 + 1e-3), ROUNDS * classes * 2e-8
    else:
        learning, each = TREES * drawn * log2(drawn + 1) * 7e-7, TREES * 1e-7
    return (learning + judged * each + (rows + judged) * values * 3e-9) / worker_count()
