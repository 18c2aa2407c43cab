"""The names of the distances, apart from the search so that naming one loads no compiler."""

from typing import Literal, get_args

Metric = Literal["l2", "l1", "cosine"]
METRICS: tuple[Metric, ...] = get_args(Metric)
