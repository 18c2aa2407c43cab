"""Features from a network: a published one, its weights in a folder, or any ONNX encoder."""

import time
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from knn_studio.model.errors import InputError
from knn_studio.model.parallel import single_threaded_blas, worker_count
from knn_studio.model.steps import Steps, finish
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.weights import Published, checksum, onnx_files, tensor_names, weights_in
from knn_studio.workflows.features.base import Embedding, Features, Plan
from knn_studio.workflows.features.encoding import Model, encode, load, network_input
from knn_studio.workflows.features.indexing import index, vector_cache

# A core's pace through compressed photos, and how many files are sampled for their size.
DECODED_BYTES_A_SECOND = 5e7
SAMPLED_FILES = 30


class Network(Features):
    metric = "cosine"

    @abstractmethod
    def prepare(self) -> Steps[Model]:
        """Get the model's file ready, and check it."""

    def embed(self, dataset: Dataset) -> Steps[Embedding]:
        return (yield from index(self, (yield from self.prepare()), dataset))


@dataclass(frozen=True)
class Architecture:
    """`mark` is a tensor that only it has. An image takes as long as `cost` float operations."""

    module: str
    title: str
    explanation: str
    side: int
    cost: float
    mark: str
    published: Published


RESNET18 = Architecture(
    "resnet18",
    "ResNet-18",
    "A network trained to name objects: alike means the same kind of thing. Quick.",
    side=160,
    cost=1.3e9,
    mark="layer4.1.conv2.weight",
    published=Published(
        "timm/resnet18.a1_in1k",
        "491b427b45c94c7fb0e78b5474cc919aff584bbf",
        46_807_446,
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    ),
)
DINOV2 = Architecture(
    "dinov2",
    "DINOv2",
    "A network that learned without labels: the best at finding the same kind of thing. Slower.",
    side=224,
    cost=9.5e9,
    mark="embeddings.mask_token",
    published=Published(
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        88_249_960,
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    ),
)
# Relatives have all the same tensors and one of these too, and would get wrong vectors.
RELATIVES = {"layer1.2.conv1.weight", "layer1.0.se.fc1.weight", "embeddings.register_tokens"}


class Pretrained(Network):
    """The publisher's weights, downloaded on first use."""

    def __init__(self, architecture: Architecture) -> None:
        self.architecture, self.explanation = architecture, architecture.explanation
        self.name, self.title = architecture.module, architecture.title

    def plan(self, dataset: Dataset) -> Plan:
        published = self.architecture.published
        model = self._model(published.path, published.sha256)
        return _plan(model, dataset, self._seconds, 0 if published.present else published.size)

    def prepare(self) -> Steps[Model]:
        published = self.architecture.published
        yield from published.fetch(f"Downloading {self.title}")
        return self._model(published.path, published.sha256)

    def sees(self, picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        return network_input(picture, (self.architecture.side, self.architecture.side, 3))

    def _model(self, file: Path, digest: str) -> Model:
        from knn_studio.model.features.runtime import accelerators  # Loads ONNX Runtime.

        module, side = self.architecture.module, self.architecture.side
        return Model(file, digest, module, side, quantized=not accelerators())

    def _seconds(self) -> float:
        """The time for one image on one core, judged by a matrix product."""
        square = np.ones((384, 384), np.float32)
        with single_threaded_blas():
            return _timed(lambda: square @ square, 9) * self.architecture.cost / (2 * 384**3)


class FromFolder(Pretrained):
    """One of the published networks, with its weights in the user's folder."""

    def __init__(self, path: Path) -> None:
        self.file = weights_in(path) if path.is_dir() else path
        names = tensor_names(self.file)
        known = [each for each in (RESNET18, DINOV2) if each.mark in names]
        if not known or names & RELATIVES:
            raise InputError(f"{self.file} holds the weights of neither ResNet-18 nor DINOv2.")
        super().__init__(known[0])
        self.name, self.title = str(path), f"{self.title} ({path.name})"

    def plan(self, dataset: Dataset) -> Plan:
        return _plan(finish(self.prepare()), dataset, self._seconds)

    def prepare(self) -> Steps[Model]:
        return self._model(self.file, (yield from checksum(self.file)))


class OnnxEncoder(Network):
    explanation = "Your own network: alike means whatever it has learned."

    def __init__(self, file: Path) -> None:
        self.file, self.name, self.title = file, str(file), file.name
        self._model: Model | None = None

    def plan(self, dataset: Dataset) -> Plan:
        model = finish(self.prepare())
        blank = np.zeros(load(model).shape, np.uint8)
        return _plan(model, dataset, lambda: _timed(lambda: encode(model, blank), 1))

    def prepare(self) -> Steps[Model]:
        self._model = Model(self.file, (yield from checksum(*onnx_files(self.file))))
        return self._model

    def sees(self, picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        return network_input(picture, load(self._model or finish(self.prepare())).shape)


def _plan(model: Model, dataset: Dataset, seconds: Callable[[], float], download: int = 0) -> Plan:
    items = vector_cache(model, dataset).missing(dataset.keys)
    if not len(items):
        return Plan(download)
    sizes = [0]
    if dataset.files:
        sample = items[:: -(-len(items) // SAMPLED_FILES)].tolist()
        with suppress(OSError):
            sizes = [dataset.files[item].stat().st_size for item in sample]
    each = seconds() + sum(sizes) / len(sizes) / DECODED_BYTES_A_SECOND
    return Plan(download, len(items), each * len(items) / worker_count())


def _timed(work: Callable[[], object], repeats: int) -> float:
    """The least seconds that `work` takes: one pause must not be multiplied by every image."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
