"""The graphs against the same networks in plain NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import erf, softmax

from knn_studio.model.features import dinov2, resnet18, runtime
from knn_studio.model.features.rounding import to_bytes
from tests.networks import dinov2_tensors, resnet_tensors
from tests.pictures import photo

SIDE = 42


def windows(values, side, stride, pad):
    padded = np.pad(values, [(0, 0), (pad, pad), (pad, pad)])
    return sliding_window_view(padded, (side, side), (1, 2))[:, ::stride, ::stride]


def plain_resnet(t, x):
    def layer(x, name, norm, stride=1):
        side = t[f"{name}.weight"].shape[-1]
        x = np.einsum("chwij,ocij->hwo", windows(x, side, stride, side // 2), t[f"{name}.weight"])
        x = (x - t[f"{norm}.running_mean"]) / np.sqrt(t[f"{norm}.running_var"] + 1e-5)
        return (x * t[f"{norm}.weight"] + t[f"{norm}.bias"]).transpose(2, 0, 1)

    x = windows(layer(x, "conv1", "bn1", 2).clip(0), 3, 2, 1).max(axis=(3, 4))
    for b in (f"layer{stage}.{place}." for stage in "1234" for place in "01"):
        halves = f"{b}downsample.0.weight" in t
        y = layer(layer(x, b + "conv1", b + "bn1", 1 + halves).clip(0), b + "conv2", b + "bn2")
        x = (y + (layer(x, b + "downsample.0", b + "downsample.1", 2) if halves else x)).clip(0)
    return x.mean(axis=(1, 2))


def plain_dinov2(t, x):
    def linear(x, name):
        return x @ t[f"{name}.weight"].reshape(-1, x.shape[-1]).T + t[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * t[f"{name}.weight"] + t[f"{name}.bias"]

    patches = windows(x, 14, 14, 0).transpose(1, 2, 0, 3, 4).reshape(9, -1)
    x = linear(patches, "embeddings.patch_embeddings.projection")
    x = np.vstack([t["embeddings.cls_token"][0], x]) + t["embeddings.position_embeddings"][0]
    for b in ("encoder.layer.0.", "encoder.layer.1."):
        q, k, v = (
            np.hsplit(linear(norm(x, b + "norm1"), f"{b}attention.attention.{role}"), 2)
            for role in ("query", "key", "value")
        )
        y = np.hstack([softmax(q[h] @ k[h].T / 8, axis=1) @ v[h] for h in (0, 1)])
        x = x + linear(y, b + "attention.output.dense") * t[b + "layer_scale1.lambda1"]
        y = linear(norm(x, b + "norm2"), b + "mlp.fc1")
        x = x + linear(y * (1 + erf(y / 2**0.5)) / 2, b + "mlp.fc2") * t[b + "layer_scale2.lambda1"]
    return norm(x, "layernorm")[0]


@pytest.mark.parametrize(("quantized", "tolerance"), [(False, 1e-5), (True, 0.06)])
@pytest.mark.parametrize(
    ("module", "tensors", "plain"),
    [(resnet18, resnet_tensors(), plain_resnet), (dinov2, dinov2_tensors(), plain_dinov2)],
)
def test_graph_matches_plain_numpy(module, tensors, plain, quantized, tolerance, monkeypatch):
    monkeypatch.setenv("KNN_STUDIO_DEVICE", "cpu")
    image = photo(SIDE, SIDE)
    scaled = (image / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    expected = plain(tensors, scaled.transpose(2, 0, 1))
    vector = runtime.Encoder(module.build(tensors, SIDE, quantized))(image)
    assert np.linalg.norm(vector - expected) < tolerance * np.linalg.norm(expected)


def test_rounding_keeps_kernel_sums_and_cannot_overflow_16_bits():
    weights = np.random.default_rng(0).normal(size=(200, 9, 6)).astype(np.float32)
    whole, scales = to_bytes(weights)
    assert np.abs(whole.sum(axis=1) - weights.sum(axis=1) / scales[:, None]).max() < 0.501
    assert np.abs(whole.reshape(-1, 2).sum(axis=1)).max() * 255 < 2**15


def test_only_local_accelerators_are_chosen(monkeypatch):
    offered = ["AzureExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(runtime.onnxruntime, "get_available_providers", lambda: offered)
    monkeypatch.delenv("KNN_STUDIO_DEVICE", raising=False)
    assert runtime.accelerators() == ["CUDAExecutionProvider"]
    monkeypatch.setenv("KNN_STUDIO_DEVICE", "cpu")
    assert runtime.accelerators() == []
