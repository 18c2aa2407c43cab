import numpy as np
import pytest
from PIL import Image

from knn_studio.cli.main import run
from tests.pictures import save


@pytest.fixture
def corner(tmp_path):
    return save(tmp_path / "corner.png", np.uint8([[0, 255], [255, 255]]))


def test_one_object_is_two_clusters(cli, corner, tmp_path):
    answer = cli.json("segment", corner, "--objects", 1, "--out", tmp_path / "labels.png")
    clusters = [(cluster["color"], cluster["share"]) for cluster in answer["clusters"]]
    assert clusters == [([255] * 3, 0.75), ([0] * 3, 0.25)]
    assert (answer["inertia"], answer["within"]) == (0, 0)
    assert answer["between"] == pytest.approx(255 * 3**0.5)
    with Image.open(tmp_path / "labels.png") as labels:
        assert (labels.mode, np.asarray(labels).tolist()) == ("P", [[1, 0], [0, 0]])


def test_too_few_colors_are_reported(corner, capsys):
    assert run(["segment", str(corner), "-k", "5", "--space", "lab"]) == 0
    printed = capsys.readouterr()
    assert "Fewer distinct colors" in printed.err
    assert printed.out.splitlines()[1].split() == ["0", "#ffffff", "75.0%", "background"]


def test_bad_input(cli, corner, tmp_path):
    before = corner.read_bytes()
    assert "either" in cli.error("segment", corner)
    assert "either" in cli.error("segment", corner, "-k", 2, "--objects", 1)
    assert "-k" in cli.error("segment", corner, "-k", 65)
    assert "gone.png" in cli.error("segment", tmp_path / "gone.png", "-k", 2)
    alias = tmp_path / ".." / tmp_path.name / corner.name
    assert "being read" in cli.error("segment", corner, "-k", 2, "--out", alias)
    assert corner.read_bytes() == before
