"""Runs an image encoder on ONNX Runtime."""

import os
import threading
from contextlib import nullcontext
from typing import Any

import numpy as np

from knn_studio.model.errors import InputError

# Set before the import, this keeps the reporter from starting at all.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(4)  # Whatever matters is also raised.

CPU = "CPUExecutionProvider"
# Only devices in this computer, best first, with their options. Some other providers are remote.
ACCELERATORS: dict[str, dict[str, str]] = {
    "CUDAExecutionProvider": {"cudnn_conv_algo_search": "HEURISTIC"},
    "MIGraphXExecutionProvider": {},
    "ROCMExecutionProvider": {},
    "DmlExecutionProvider": {},
    "CoreMLExecutionProvider": {"ModelFormat": "MLProgram"},
    "OpenVINOExecutionProvider": {},
}
DEFAULT_SIDE = 224
IMAGENET = {"mean": "0.485 0.456 0.406", "std": "0.229 0.224 0.225"}
TYPES = {"float": np.float32, "float16": np.float16, "double": np.float64, "uint8": np.uint8}
VECTOR_OUTPUTS = ("image_embeds", "embeddings", "embedding", "features", "pooler_output")


def accelerators() -> list[str]:
    """The providers to try before the CPU. KNN_STUDIO_DEVICE=cpu rules them out."""
    if os.environ.get("KNN_STUDIO_DEVICE", "").lower() == "cpu":
        return []
    return [name for name in ACCELERATORS if name in onnxruntime.get_available_providers()]


class Encoder:
    """Turns (h, w, c) uint8 pixels of `shape` into a (length,) float32 vector.

    Each call takes one image on the calling thread. So no vector depends on another image, cores
    are filled by calling from several threads, and no thread of the runtime's is left spinning.
    """

    def __init__(self, model: bytes | str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # DirectML cannot have it.
        providers = [*((name, ACCELERATORS[name]) for name in accelerators()), CPU]
        self._session = onnxruntime.InferenceSession(model, options, providers)
        provider = self._session.get_providers()[0]
        self.device = provider.removesuffix("ExecutionProvider").replace("Dml", "DirectML")
        self._turn: Any = nullcontext() if provider == CPU else threading.Lock()
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = next((name for name in VECTOR_OUTPUTS if name in outputs), outputs[0])
        self._learn_input(IMAGENET | self._session.get_modelmeta().custom_metadata_map)
        self.length = len(self(np.full(self.shape, 128, np.uint8)))

    def _learn_input(self, notes: dict[str, str]) -> None:
        first, *others = self._session.get_inputs()
        sizes = [size if isinstance(size, int) and size > 0 else 0 for size in first.shape]
        kind = first.type.removeprefix("tensor(").removesuffix(")")
        if others or len(sizes) != 4 or kind not in TYPES:
            raise InputError("it must have one input, a batch of images in floats or bytes")
        self._input, self._batch = first.name, sizes[0] or 1
        self._planar = sizes[1] in (1, 3) or sizes[3] not in (1, 3)
        channels, height, width = sizes[1:] if self._planar else (sizes[3], *sizes[1:3])
        if channels not in (0, 1, 3):
            raise InputError(f"it takes images with {channels} channels, not 1 or 3")
        side = int(notes.get("side", DEFAULT_SIDE))
        self.shape = (height or side, width or side, channels or 3)
        mean, std = (np.array(notes[n].replace(",", " ").split(), float)[:, None] for n in IMAGENET)
        # What each byte of each channel becomes.
        levels = np.arange(256) if kind == "uint8" else (np.arange(256) / 255 - mean) / std
        self._levels = np.broadcast_to(levels, (3, 256)).astype(TYPES[kind])

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        planes = [self._levels[c].take(pixels[..., c]) for c in range(self.shape[2])]
        images = np.stack(planes, 0 if self._planar else 2)[None].repeat(self._batch, 0)
        with self._turn:
            (results,) = self._session.run([self._output], {self._input: images})
        result = np.asarray(results[0] if np.ndim(results) > 1 else results, np.float32)
        if result.ndim == 3 and self._planar:
            result = np.moveaxis(result, 0, -1)
        vector = result.reshape(-1, result.shape[-1]).mean(axis=0)  # Over places or tokens.
        if not np.isfinite(vector).all():
            raise InputError("it gives NaN or infinity")
        return vector
