"""The known answers on CIFAR-10 and Fashion-MNIST."""

from numpy.testing import assert_allclose

from knn_studio.model.search import NeighborIndex


def test_the_neighbors_of_the_first_cifar_test_image(cifar):
    distances, rows = NeighborIndex(cifar.train.vectors).search(cifar.test.vectors[:1], 5)
    assert rows[0].tolist() == [47188, 20051, 17972, 43234, 31377]
    assert_allclose(distances[0], [2466.83, 2577.05, 2580.76, 2590.82, 2592.42], atol=0.005)
