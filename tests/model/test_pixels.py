import numpy as np

from knn_studio.model.edits import Edits
from knn_studio.model.pixels import difference, flatten, vector_places
from tests.pictures import noise

IMAGE = noise(10, 20)


def test_a_vector_is_red_row_by_row_then_green_then_blue():
    expected = [
        IMAGE[row, column, c] for c in range(3) for row in range(10) for column in range(20)
    ]
    assert flatten(IMAGE).tolist() == expected
    assert (flatten(IMAGE)[vector_places(IMAGE.shape, 3, 17)] == IMAGE[3, 17]).all()


def test_a_difference_does_not_wrap_around():
    dark, light = np.full((1, 1, 3), 1, np.uint8), np.full((1, 1, 3), 255, np.uint8)
    assert difference(dark, light) == difference(light, dark) == 254


def test_each_edit():
    assert (Edits().retouch(IMAGE) == IMAGE).all()
    assert (Edits(flip=True).retouch(IMAGE) == IMAGE[:, ::-1]).all()
    assert (Edits(invert=True).retouch(IMAGE) == 255 - IMAGE).all()
    assert (Edits(brightness=99).retouch(IMAGE) == np.minimum(IMAGE.astype(int) + 99, 255)).all()
    shifted = np.pad(IMAGE, ((0, 1), (5, 0), (0, 0)), "edge")[1:, :20]
    assert (Edits(shift=(0.25, -0.1)).retouch(IMAGE) == shifted).all()


def test_a_crop_keeps_at_least_a_pixel():
    assert Edits(crop=(0.25, 0, 1, 0.5)).window(IMAGE.shape) == (slice(0, 5), slice(5, 20))
    assert IMAGE[Edits(crop=(1, 1, 1, 1)).window(IMAGE.shape)].shape == (1, 1, 3)
