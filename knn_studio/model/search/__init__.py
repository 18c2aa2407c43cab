"""Exact nearest-neighbor search. `docs/search.md` explains the method."""

from knn_studio.model.metrics import METRICS, Metric
from knn_studio.model.search.index import NeighborIndex

__all__ = ["METRICS", "Metric", "NeighborIndex"]
