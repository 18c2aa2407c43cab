"""What a cluster's worker does with a batch. It shares no more than paths with the sender."""

import platform
import threading
from dataclasses import replace
from functools import lru_cache

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.steps import finish
from knn_studio.storage.images import ImageError
from knn_studio.storage.weights import checksum, onnx_files
from knn_studio.workflows.features.encoding import VERSION, Batch, Model, encode_batch, load
from knn_studio.workflows.features.networks import DINOV2, RESNET18

PUBLISHED = {each.published.sha256: each.published for each in (RESNET18, DINOV2)}
_finding = threading.Lock()


def work(version: int, batch: Batch) -> tuple[np.ndarray, str]:
    """A batch's (m, d) vectors and the device used, for a sender with that `encoding.VERSION`."""
    try:
        if version != VERSION:
            raise InputError("Its kNN Studio computes other vectors. Install the same version.")
        with _finding:
            model = _own_copy(batch.model)
        return encode_batch(replace(batch, model=model)), load(model).device
    except InputError as error:
        advice = " Workers need the images at the same path." * isinstance(error, ImageError)
        raise InputError(f"On the worker {platform.node()}: {error}{advice}") from None


@lru_cache(maxsize=1)
def _own_copy(model: Model) -> Model:
    """The model, from the sender's path if it is intact there, or else from its publisher."""
    try:
        files = [model.file] if model.architecture else onnx_files(model.file)
        if finish(checksum(*files)) != model.checksum:
            raise InputError(f"{model.file} is another model there.")
        return model
    except InputError as error:
        if not (published := PUBLISHED.get(model.checksum)):
            raise InputError(f"{error} Workers need the model at the same path.") from error
    finish(published.fetch("Downloading"))
    return replace(model, file=published.path)
