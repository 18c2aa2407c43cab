import numpy as np
from PySide6.QtWidgets import QFileDialog

from knn_studio.workflows.features.base import Plan
from knn_studio.workflows.features.catalog import BUILT_IN
from tests.pictures import save_tree

NAMES = [f"{kind}/{number}.jpg" for kind in "ab" for number in range(4)]


def test_views_follow_the_features_which_are_remembered(user, pets, tmp_path):
    bar, folder = user.window.topbar, save_tree(tmp_path / "set", NAMES, 32, 32)
    user.drop(folder)
    user.choose(bar.features, "Edges (HOG)")
    assert (bar.features.currentText(), bar.distance.value) == ("Edges (HOG)", "cosine")
    assert user.querying.answer.vector.dtype == np.float32
    user.click(user.window.view.panel.seen)
    assert user.window.view.panel.editor.picture.image.width() > 32
    user.drop(pets)
    assert (bar.features.currentText(), bar.distance.value) == ("Pixels", "l2")
    user.drop(folder)
    assert bar.features.currentText() == "Edges (HOG)"


def test_compare_shows_a_second_row(user, tmp_path):
    user.drop(save_tree(tmp_path / "set", NAMES, 32, 32))
    panel = user.window.view.panel
    user.click(panel.neighbors.compare)
    user.choose(panel.comparison.choice, "Color histogram")
    first, second = panel.neighbors.grid.tile_at(0), panel.comparison.grid.tile_at(0)
    assert panel.comparison.isVisible()
    assert first.detail != second.detail
    assert user.window.topbar.features.currentText() == "Pixels"


def test_photos_get_an_offer_that_names_the_cost_and_starts_nothing(user, tmp_path):
    user.drop(save_tree(tmp_path / "set", NAMES, 100, 150))
    assert "47 MB" in user.window.offer.message.text()
    assert user.window.offer.accept.text() == "Use ResNet-18"
    assert list(user.studio.embeddings) == ["pixels"]


def test_a_slow_run_waits_for_a_click(user, pets, monkeypatch):
    monkeypatch.setattr(BUILT_IN["histogram"], "plan", lambda _: Plan(0, 8, 600))
    user.drop(pets)
    user.choose(user.window.topbar.features, "Color histogram")
    assert "10 minutes" in user.window.offer.message.text()
    assert user.window.topbar.features.currentText() == "Pixels"
    user.click(user.window.offer.accept)
    assert user.window.topbar.features.currentText() == "Color histogram"


def test_a_bad_file_keeps_the_features_and_embeddings_refuse_outside_images(
    user, pets, black, tmp_path, monkeypatch
):
    user.drop(pets)
    for count, shown in ((5, "Pixels"), (8, "own.npy")):
        np.save(tmp_path / "own.npy", np.eye(count))
        monkeypatch.setattr(
            QFileDialog, "getOpenFileName", lambda *_, **__: (str(tmp_path / "own.npy"), "")
        )
        user.choose(user.window.topbar.features, "From a file…")
        assert user.window.topbar.features.currentText() == shown
        assert user.window.error.isVisible() == (count == 5)
    answer = user.querying.answer
    user.drop(black)
    assert user.window.error.isVisible()
    assert user.querying.answer is answer


def test_comparing_leaves_an_offer_standing(user, tmp_path):
    user.drop(save_tree(tmp_path / "set", NAMES, 100, 150))
    user.click(user.window.view.panel.neighbors.compare)
    assert user.window.offer.isVisible()
