"""A network with its weights: what it predicts, and what goes on inside it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from knn_studio.model.cnn import layers
from knn_studio.model.cnn.architecture import Architecture, Layer
from knn_studio.model.cnn.layers import Step, Tensors
from knn_studio.model.errors import InputError
from knn_studio.model.parallel import blocks, map_blocks, single_threaded_blas, worker_count
from knn_studio.model.steps import Progress, Steps

# Multiplications in one thread's batch of images, about 20 ms.
_BATCH_COST = 700_000_000
# The power that saliency is raised to. At 1, the whole image glows.
_CONTRAST = 3


class Network:
    """`tensors` has each layer's arrays. With `mirror`, left and right are taken to be alike.

    Images are uint8 at the architecture's shape.
    """

    def __init__(self, architecture: Architecture, tensors: list[Tensors], mirror: bool) -> None:
        self.architecture, self.tensors, self.mirror = architecture, tensors, mirror
        self._batch = min(max(_BATCH_COST // architecture.cost, 1), 64)
        # By the index of the layer. A pooling layer is part of the convolution's step.
        self.steps: dict[int, Step] = {}
        for index, (layer, own) in enumerate(zip(self.layers, tensors, strict=True)):
            match layer.kind:
                case "convolution":
                    self.steps[index] = layers.PooledConvolution(**own)
                case "relu":
                    self.steps[index] = layers.NormalizedReLU(**own)
                case "average":
                    size = self.layers[index - 1].shape[:2]
                    self.steps[index] = layers.Average(size, layer.shape[:2])
                case "dense" | "output":
                    self.steps[index] = layers.Dense(**own)

    @property
    def layers(self) -> list[Layer]:
        return self.architecture.layers

    @property
    def filters(self) -> np.ndarray:
        """A copy of the first layer's (n, 3, 3, c) filters."""
        return self.tensors[0]["weight"].copy()

    def trace(
        self, images: np.ndarray, training: bool = False
    ) -> Iterator[tuple[int, np.ndarray, Any]]:
        """Each step's layer index, output and memo for (n, h, w, c) images."""
        x = self._input(images)
        for index, step in self.steps.items():
            x, memo = step.forward(x, training)
            yield index, x, memo

    def waves(self, count: int) -> list[slice]:
        """`range(count)` in parts whose images take about a tenth of a second on all cores."""
        return blocks(count, 4 * self._batch * worker_count())

    def probabilities(self, images: np.ndarray, quick: bool = False) -> np.ndarray:
        """The (n, classes) probabilities of (n, h, w, c) images.

        With `mirror`, the scores are the mean of an image's and its mirror image's, unless `quick`.
        """

        def work(batch: np.ndarray) -> np.ndarray:
            views = [batch, batch[:, :, ::-1]] if self.mirror and not quick else [batch]
            scores = np.mean([self._input_of(len(self.layers), view) for view in views], 0)
            return np.exp(layers.log_softmax(scores))

        return self._in_batches(work, images)

    def hidden(self, images: np.ndarray) -> np.ndarray:
        """The (n, d) values of the last hidden layer."""

        def work(batch: np.ndarray) -> np.ndarray:
            return self._input_of(len(self.layers) - 1, batch).reshape(len(batch), -1)

        return self._in_batches(work, images)

    @single_threaded_blas()
    def activations(self, image: np.ndarray) -> list[np.ndarray]:
        """Each layer's output for one (h, w, c) image. The last is that of `probabilities`."""
        images, found = image[None], []
        x = self._input(images)
        for step in self.steps.values():
            if isinstance(step, layers.PooledConvolution):
                found.append(step.convolve(x)[0])
            x, _ = step.forward(x, False)
            found.append(x[0])
        return [*found[:-1], self.probabilities(images)[0]]

    @single_threaded_blas()
    def saliency(self, image: np.ndarray, label: int) -> np.ndarray:
        """An (h, w) map from 0 to 1 of where an image speaks for a class against the others.

        Each block gives a LayerCAM map: its outputs times their gradients, where that is positive.
        Late blocks know what matters and early ones where, so a place must count in all of them.
        """
        passed, classes = list(self.trace(image[None])), self.architecture.class_count
        dy = (np.arange(classes)[None] == label) - np.float32(1 / classes)
        maps = []
        for index, y, memo in reversed(passed[1:]):
            if y.ndim == 4 and self.layers[index].kind == "relu":
                maps.append(_enlarged(np.maximum(y * dy, 0)[0].sum(-1), image.shape[:2]))
            dy = self.steps[index].backward(memo, dy)
        heat = np.prod(maps, 0) ** (_CONTRAST / len(maps))
        return (heat / (heat.max() or 1)).astype(np.float32)

    def top_patches(self, images: np.ndarray, layer: int, count: int) -> Steps[np.ndarray]:
        """Where the filters of the convolution `layers[layer]` respond most, strongest first.

        The result is (filters, min(count, n), 5): the image's index and the top, left, bottom and
        right of the receptive field, cut to the image, with bottom and right exclusive. An image
        appears once for a filter. Of equal responses the first wins.
        """
        step = self.steps.get(layer)
        if not isinstance(step, layers.PooledConvolution):
            raise InputError("Only a convolution layer has filters.")

        def work(batch: np.ndarray) -> np.ndarray:
            maps = step.convolve(self._input_of(layer, batch))
            maps = maps.reshape(len(batch), -1, maps.shape[-1])
            return np.stack([maps.max(1), maps.argmax(1)], -1)

        found = []
        for wave in self.waves(max(len(images), 1)):
            found.append(self._in_batches(work, images[wave]))
            yield Progress("Finding patches", wave.stop, len(images))
        strengths, places = np.concatenate(found).T
        best = np.argsort(-strengths, axis=1, kind="stable")[:, :count]
        cells = np.divmod(np.take_along_axis(places, best, 1), self.layers[layer].shape[1])
        stride = 2 ** sum(earlier.kind == "pooling" for earlier in self.layers[:layer])
        # Each 3x3 convolution reaches one cell of its own input further: 1 + 2 + ... + stride.
        corner, reach = np.stack(cells, -1).astype(np.intp) * stride, 2 * stride - 1
        ends = np.minimum(corner + stride + reach, images.shape[1:3])
        return np.concatenate([best[..., None], np.maximum(corner - reach, 0), ends], -1)

    def _input(self, images: np.ndarray) -> np.ndarray:
        if images.dtype != np.uint8 or images.shape[1:] != self.architecture.shape:
            raise InputError(f"This network takes uint8 images of shape {self.architecture.shape}.")
        x = images.astype(np.float32, order="C")
        x -= 127.5
        x /= 63.75
        return x

    def _input_of(self, layer: int, images: np.ndarray) -> np.ndarray:
        """What `layers[layer]` is given, or past the last layer the class scores."""
        x = self._input(images)
        for index, step in self.steps.items():
            if index < layer:
                x, _ = step.forward(x, False)
        return x

    @single_threaded_blas()
    def _in_batches(
        self, work: Callable[[np.ndarray], np.ndarray], images: np.ndarray
    ) -> np.ndarray:
        if not len(images):
            raise InputError("There are no images.")
        quiet = np.errstate(all="ignore")(lambda part: work(images[part]))
        found = np.concatenate(map_blocks(quiet, len(images), self._batch))
        if not np.isfinite(found).all():
            raise InputError("This network's numbers overflow: it has diverged, or is damaged.")
        return found


def _enlarged(cells: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """A coarse map at the image's size, with each cell spread as a bell around its center."""
    down, across = (
        np.exp(-(((np.arange(side)[:, None] + 0.5) * n / side - np.arange(n) - 0.5) ** 2))
        for side, n in zip(size, cells.shape, strict=True)
    )
    return down @ cells @ across.T
