"""Feature sets by name."""

from knn_studio.model.errors import InputError
from knn_studio.workflows.features.base import Features
from knn_studio.workflows.features.pixels import PIXELS

BUILT_IN: dict[str, Features] = {each.name: each for each in (PIXELS,)}


def find_features(name: str) -> Features:
    if name not in BUILT_IN:
        raise InputError(f"No features are called {name!r}. Choose from {', '.join(BUILT_IN)}.")
    return BUILT_IN[name]
