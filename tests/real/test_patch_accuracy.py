from dataclasses import replace

from knn_studio.workflows.patch_training import train_patches


def test_the_vote_beats_single_windows_and_pixel_knn_on_a_little_of_cifar(cifar):
    model = train_patches(replace(cifar, items=cifar.items[:3000], train_count=2000), memory=10**7)
    assert model.scores.image > 0.4
    assert model.scores.image > model.scores.window > model.scores.knn
