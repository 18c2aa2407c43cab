import numpy as np
from sklearn.datasets import load_digits

from knn_studio.model.cnn.examples import mirror_is_alike
from knn_studio.storage.dataset import Dataset
from knn_studio.workflows.cnn import train_cnn


def test_photos_are_mirrored_but_not_digits_or_shoes(cifar, fashion):
    digits = load_digits()
    for count in (300, 1500):
        items = np.arange(count)
        assert mirror_is_alike(cifar.train.images, cifar.train.labels, items)
        assert not mirror_is_alike(fashion.train.images, fashion.train.labels, items)
        assert not mirror_is_alike(np.uint8(digits.images[..., None] * 15), digits.target, items)


def test_one_epoch_on_a_little_of_cifar_beats_pixel_neighbors(cifar):
    few = Dataset(cifar.path, cifar.classes, cifar.items[46_000:51_000], 4000)
    assert train_cnn(few, epochs=1).test_accuracy > 0.45
