"""Split a picture's pixels by k-means. The names that need Numba load it on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from knn_studio.model.segmentation.masks import object_mask as object_mask
from knn_studio.model.segmentation.recipe import MAX_K as MAX_K
from knn_studio.model.segmentation.recipe import Recipe as Recipe
from knn_studio.model.segmentation.results import Clustering as Clustering
from knn_studio.model.segmentation.results import Curve as Curve
from knn_studio.model.segmentation.results import Segmentation as Segmentation
from knn_studio.model.segmentation.slots import steady_slots as steady_slots

if TYPE_CHECKING:
    from knn_studio.model.segmentation.pixels import Pixels as Pixels
    from knn_studio.model.segmentation.pixels import segment as segment


def __getattr__(name: str) -> Any:
    if name not in ("Pixels", "segment"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.pixels"), name)
