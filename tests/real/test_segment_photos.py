import numpy as np
import pytest

import knn_studio as ks
from knn_studio.model.segmentation.masks import object_mask
from knn_studio.model.segmentation.pixels import segment

# Each ball's center and radius in pixels, model-labelled.
BALLS = {"ball-0014.jpg": (140, 165, 116), "ball-0027.jpg": (128, 171, 111)}


@pytest.mark.parametrize("name", BALLS)
def test_one_object_gives_the_whole_ball(real_data, name):
    found = segment(ks.read_image(real_data / "photos" / name), 2)
    mask = object_mask(found.labels, [1 - found.background], circle=True)
    y, x, radius = BALLS[name]
    rows, columns = np.indices(mask.shape)
    ball = np.hypot(rows - y, columns - x) <= radius
    assert (mask & ball).sum() / (mask | ball).sum() > 0.93


def test_inertia_is_close_to_scikit_learns(real_data):
    peer = pytest.importorskip("sklearn.cluster").KMeans(8, n_init=10, random_state=0)
    ratios = []
    for path in sorted((real_data / "photos").glob("*.jpg")):
        image = ks.read_image(path)[::3, ::3]
        ratios.append(segment(image, 8).inertia / peer.fit(image.reshape(-1, 3) * 1.0).inertia_)
    assert np.mean(ratios) < 1.005
    assert max(ratios) < 1.03
