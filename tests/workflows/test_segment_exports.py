import numpy as np
import pytest
from PIL import Image

from knn_studio.workflows import segment as workflow
from tests.pictures import noise, save

IMAGE = np.uint8([[(250, 0, 0, 255), (0, 0, 0, 51), (9, 9, 9, 0)]])
LABELS = np.int8([[1, 0, -1]])
COLORS = np.array([(203.6, 204, 204), (250, 0, 0)])


def read(path):
    with Image.open(path) as image:
        return np.asarray(image).tolist(), np.asarray(image.convert("RGBA")).tolist()


def test_partial_transparency_lies_over_white(tmp_path):
    path = save(tmp_path / "a.png", IMAGE)
    for source in (path, path.read_bytes(), IMAGE):
        image = workflow.load_pixels(source).image
        assert image[0, :2].tolist() == [[250, 0, 0, 255], [204, 204, 204, 255]]
        assert image[0, 2, 3] == 0


@pytest.mark.parametrize(("channels", "kept"), [(1, 3), (2, 4), (3, 3)])
def test_every_mode_loads_as_color(tmp_path, channels, kept):
    path = save(tmp_path / "a.png", noise(4, 5, channels))
    assert workflow.load_pixels(path).image.shape == (4, 5, kept)


def test_exports(tmp_path):
    pixels, path = workflow.load_pixels(IMAGE), tmp_path / "out.png"
    painted = [[[250, 0, 0, 255], [204, 204, 204, 255], [0, 0, 0, 0]]]
    workflow.save_labels(path, LABELS, COLORS)
    assert read(path) == ([[1, 0, 2]], painted)
    workflow.save_recolored(path, pixels, LABELS, COLORS)
    assert read(path)[0] == painted
    for source in (pixels, workflow.load_pixels(IMAGE[..., :3])):
        workflow.save_cutout(path, source, LABELS == 1)
        assert read(path)[0] == [[[250, 0, 0, 255], [0] * 4, [0] * 4]]
    workflow.save_palette(tmp_path / "out.csv", COLORS, np.array([0.75, 0.25]))
    lines = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert lines[1:] == ["0,#cccccc,204,204,204,0.75", "1,#fa0000,250,0,0,0.25"]


def test_bundled_pictures_load_and_are_credited():
    pictures = workflow.bundled_pictures()
    assert next(iter(pictures)) == "Ball"
    for path in pictures.values():
        assert workflow.load_pixels(path).distinct > 1000
        assert path.name in path.with_name("CREDITS.md").read_text("utf-8")
