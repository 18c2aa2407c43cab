"""Tiny random networks, named as their publishers name them, and a tiny ONNX encoder."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def resnet_tensors(seed=0):
    rng, tensors = np.random.default_rng(seed), {}

    def layer(name, norm, outputs, inputs, side):
        kernels = rng.normal(size=(outputs, inputs, side, side))
        tensors[f"{name}.weight"] = kernels / np.sqrt(inputs * side * side)
        for part in ("weight", "running_var"):
            tensors[f"{norm}.{part}"] = rng.uniform(0.8, 1.3, outputs)
        for part in ("bias", "running_mean"):
            tensors[f"{norm}.{part}"] = rng.normal(0, 0.2, outputs)

    layer("conv1", "bn1", 8, 3, 7)
    for stage, (before, width) in enumerate([(8, 8), (8, 12), (12, 16), (16, 24)], 1):
        for place, inputs in enumerate((before, width)):
            block = f"layer{stage}.{place}."
            layer(block + "conv1", block + "bn1", width, inputs, 3)
            layer(block + "conv2", block + "bn2", width, width, 3)
            if inputs != width:
                layer(block + "downsample.0", block + "downsample.1", width, inputs, 1)
    return {name: values.astype(np.float32) for name, values in tensors.items()}


def dinov2_tensors(seed=0, width=128, grid=3):
    rng, tensors = np.random.default_rng(seed), {}

    def layer(name, *shape):
        scale = np.prod(shape[1:]) ** -0.5
        tensors[f"{name}.weight"] = rng.normal(0, scale, shape) + (len(shape) == 1)
        tensors[f"{name}.bias"] = rng.normal(0, 0.1, shape[0])

    layer("embeddings.patch_embeddings.projection", width, 3, 14, 14)
    layer("layernorm", width)
    for name, count in (("cls_token", 1), ("mask_token", 1), ("position_embeddings", 1 + grid**2)):
        tensors[f"embeddings.{name}"] = rng.normal(0, 0.3, (1, count, width))
    for block in ("encoder.layer.0.", "encoder.layer.1."):
        for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
            layer(f"{block}attention.{name}", width, width)
        layer(block + "mlp.fc1", 2 * width, width)
        layer(block + "mlp.fc2", width, 2 * width)
        for number in "12":
            layer(f"{block}norm{number}", width)
            tensors[f"{block}layer_scale{number}.lambda1"] = rng.uniform(0.2, 1, width)
    return {name: values.astype(np.float32) for name, values in tensors.items()}


def save_encoder(path, shape=("n", 3, 8, 8), kind="FLOAT", gain=1.0, notes=None, **options):
    """An encoder whose vector is its input, flattened and multiplied by `gain`."""
    nodes = [
        helper.make_node("Cast", ["x"], ["floats"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Flatten", ["floats"], ["flat"]),
        helper.make_node("Mul", ["flat", "gain"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("x", getattr(onnx.TensorProto, kind), shape)],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array([gain], np.float32), "gain")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, notes or {})
    onnx.save(model, path, **options)
    return path
