from copy import deepcopy

import numpy as np
import pytest
from scipy.signal import correlate
from scipy.special import log_softmax

from knn_studio.model.cnn import layers
from knn_studio.model.cnn.architecture import Architecture
from knn_studio.model.cnn.learner import gradients, initial_tensors
from knn_studio.model.cnn.network import Network
from knn_studio.model.cnn.optimizers import orthogonal
from knn_studio.model.errors import InputError
from knn_studio.model.steps import finish
from tests.pictures import noise


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def convolved(x, weight):
    padded = np.pad(np.float64(x), ((0, 0), (1, 1), (1, 1), (0, 0)))
    maps = [correlate(padded, np.float64(one[None]), "valid", "direct") for one in weight]
    return np.concatenate(maps, -1)


def pooled(x):
    y = np.empty((len(x), x.shape[1] // 2, x.shape[2] // 2, x.shape[3]))
    for row, column in np.ndindex(y.shape[1:3]):
        y[:, row, column] = x[:, 2 * row : 2 * row + 2, 2 * column : 2 * column + 2].max((1, 2))
    return y


def rectified(x, shift, mean=None, variance=None):
    if mean is None:
        rows = x.reshape(-1, x.shape[-1])
        mean, variance = rows.mean(0), rows.var(0)
    return np.maximum((x - mean) / np.sqrt(variance + 1e-5) + shift, 0)


def averaged(x, grid):
    rows, columns = (np.arange(x.shape[k + 1]) * grid[k] // x.shape[k + 1] for k in (0, 1))
    y = np.empty((len(x), *grid, x.shape[3]))
    for row, column in np.ndindex(*grid):
        y[:, row, column] = x[:, rows == row][:, :, columns == column].mean((1, 2))
    return y


def plain_pass(layer_list, tensors, images, training):
    """Each layer's output in float64."""
    x, found = (images - 127.5) / 63.75, []
    for layer, own in zip(layer_list, tensors, strict=True):
        match layer.kind:
            case "convolution":
                x = convolved(x, **own)
            case "pooling":
                x = pooled(x)
            case "relu":
                x = rectified(x, own["shift"]) if training else rectified(x, **own)
            case "average":
                x = averaged(x, layer.shape[:2])
            case _:
                x = x.reshape(len(x), -1) @ own["weight"].T
        found.append(x)
    return found


def assert_slope(function, point, gradient):
    """Central differences in float64, along random directions that involve every value."""
    assert gradient.shape == point.shape
    for seed in range(3):
        step = 1e-7 * np.float64(normal(*point.shape, seed=seed + 50))
        measured = (function(point + step) - function(point - step)) / 2
        assert measured == pytest.approx(
            (gradient * step).sum(), abs=1e-11 * float(np.linalg.norm(gradient))
        )


def random_network(shape=(20, 23, 3), widths=(5, 7), dense=(6,), mirror=False):
    architecture, rng = Architecture(shape, widths, dense, 3), np.random.default_rng(0)
    tensors = initial_tensors(architecture, rng)
    for own in tensors:
        for name in own.keys() - {"weight"}:
            own[name][:] = np.abs(normal(len(own[name]), seed=len(name))) / 3 + 0.1
    return Network(architecture, tensors, mirror)


def noises(count, shape):
    return np.array([noise(*shape, seed=seed).reshape(shape) for seed in range(count)])


@pytest.mark.parametrize(
    ("shape", "filters"),
    [((2, 2, 1), 1), ((7, 10, 3), 5), ((6, 5, 11), 16), ((4, 4, 32), 33), ((2, 3, 2), 300)],
)
def test_convolution_with_pooling_and_its_gradients(shape, filters):
    x, weight = normal(2, *shape), normal(filters, 3, 3, shape[2], seed=1)
    step = layers.PooledConvolution(weight)
    y, memo = step.forward(x, True)
    np.testing.assert_allclose(step.convolve(x), convolved(x, weight), atol=1e-4)
    np.testing.assert_allclose(y, pooled(convolved(x, weight)), atol=1e-4)
    dy = normal(*y.shape, seed=2)
    assert_slope(lambda v: (pooled(convolved(v, weight)) * dy).sum(), x, step.backward(memo, dy))
    assert_slope(lambda v: (pooled(convolved(x, v)) * dy).sum(), weight, step.gradient(memo, dy))


def test_a_tie_in_pooling_goes_to_the_first():
    weight = np.zeros((1, 3, 3, 1), np.float32)
    weight[0, 1, 1] = 1
    step = layers.PooledConvolution(weight)
    y, memo = step.forward(np.ones((1, 2, 2, 1), np.float32), True)
    assert step.backward(memo, y).ravel().tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("training", [True, False])
def test_normalization_and_its_gradients(training):
    x, dy = normal(4, 3, 2, 9) * 2 + 1, normal(4, 3, 2, 9, seed=1)
    shift, mean, variance = normal(9, seed=2), normal(9, seed=3), normal(9, seed=4) ** 2 + 0.1
    step, kept = layers.NormalizedReLU(shift, mean, variance), () if training else (mean, variance)
    y, memo = step.forward(x, training)
    np.testing.assert_allclose(y, rectified(x, shift, *kept), atol=1e-5)
    assert_slope(lambda v: (rectified(v, shift, *kept) * dy).sum(), x, step.backward(memo, dy))
    assert_slope(lambda v: (rectified(x, v, *kept) * dy).sum(), shift, step.gradient(memo, dy))


def test_every_gradient_of_a_whole_network():
    network = random_network()
    assert len({layer.kind for layer in network.layers}) == 6
    images, targets = noises(5, (20, 23, 3)), np.eye(3, dtype=np.float32)[[0, 1, 2, 0, 1]]
    loss, slopes, _ = gradients(network, images, targets)
    assert list(slopes)[::-1] == [n for n, layer in enumerate(network.layers) if layer.parameters]
    for index, slope in slopes.items():
        name = next(iter(network.tensors[index]))

        def plain_loss(value, index=index, name=name):
            tensors = deepcopy(network.tensors)
            tensors[index][name] = value
            scores = plain_pass(network.layers, tensors, images, True)[-1]
            return -(targets * log_softmax(scores, 1)).sum()

        assert loss == pytest.approx(plain_loss(network.tensors[index][name]), rel=1e-5)
        assert_slope(plain_loss, network.tensors[index][name], slope)


@pytest.mark.parametrize("mirror", [False, True])
def test_activations_are_those_of_a_plain_pass(mirror):
    network, image = random_network(mirror=mirror), noise(20, 23)
    views = np.array([image, image[:, ::-1] if mirror else image])
    *hidden, scores = plain_pass(network.layers, network.tensors, views, False)
    expected = [*(x[0] for x in hidden), np.exp(log_softmax(scores.mean(0)))]
    for layer, found, plain in zip(
        network.layers, network.activations(image), expected, strict=True
    ):
        assert found.shape == layer.shape
        np.testing.assert_allclose(found, plain, atol=1e-4)
    np.testing.assert_allclose(network.hidden(views)[0], expected[-2], atol=1e-4)


def test_parameter_counts():
    first, *_ = found = Architecture((32, 32, 3), (32, 64), (), 10).layers
    assert (first.parameters, first.dense_parameters) == (27 * 32, 3072 * 32 * 32 * 32)
    assert [layer.parameters for layer in found[1:]] == [0, 32, 18432, 0, 64, 0, 4 * 4 * 64 * 10]


@pytest.mark.parametrize("layer", [0, 3, 6])
def test_top_patches_are_the_strongest_receptive_fields(layer):
    network, images = random_network((30, 41, 1), (4, 4, 3)), noises(70, (30, 41, 1))
    maps = np.array([network.activations(image)[layer] for image in images])
    found = finish(network.top_patches(images, layer, 3))
    for f, patches in enumerate(found):
        assert patches[:, 0].tolist() == np.argsort(-maps[..., f].max((1, 2)))[:3].tolist()
        for index, top, left, bottom, right in patches:
            place = np.unravel_index(maps[index, ..., f].argmax(), maps.shape[1:3])
            other = 255 - images[index]
            other[top:bottom, left:right] = images[index, top:bottom, left:right]
            kept = network.activations(other)[layer][*place, f]
            assert kept == pytest.approx(maps[index][*place, f], abs=1e-5)
    assert (found[..., 4] - found[..., 2]).max() == {0: 3, 3: 8, 6: 18}[layer]


def test_wrong_requests_are_errors():
    network = random_network()
    with pytest.raises(InputError, match="shape"):
        network.activations(noise(8, 8))
    with pytest.raises(InputError, match="convolution"):
        finish(network.top_patches(noises(1, (20, 23, 3)), 1, 1))
    for own in network.tensors:
        own.get("weight", np.ones(1))[:] = 1e12
    with pytest.raises(InputError, match="overflow"):
        network.probabilities(np.full((1, 20, 23, 3), 255, np.uint8))


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_orthogonal_keeps_the_directions_and_evens_their_lengths(shape):
    u, _, v = np.linalg.svd(normal(*shape), full_matrices=False)
    found = u.T @ orthogonal(u * np.geomspace(1, 30, 8, dtype=np.float32) @ v) @ v.T
    np.testing.assert_allclose(found, np.eye(8), atol=0.35)
    assert not orthogonal(np.zeros(shape, np.float32)).any()
