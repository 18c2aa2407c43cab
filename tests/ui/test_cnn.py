import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

import knn_studio as ks
from knn_studio.ui.widgets.saving import kept_model
from tests.pictures import noise, save, save_idx


@pytest.fixture
def view(user, tmp_path):
    """Dark and light noise, which any network tells apart."""
    labels = np.arange(120) % 2
    save_idx(
        tmp_path / "set/train-images-idx3-ubyte",
        noise(120, 8, 8) // 3 + 150 * labels[:, None, None],
    )
    save_idx(tmp_path / "set/train-labels-idx1-ubyte", labels)
    user.drop(tmp_path / "set")
    view = user.window.show_view("CNN")
    user.wait()
    return view


def test_a_typed_kernel_acts_at_once_and_its_sum_is_shown(user, view, tmp_path):
    image, page = noise(9, 12, 1), view.filters
    user.drop(save(tmp_path / "gray.png", image))
    page.editor.kernel.setPlainText("1 -2")
    page.editor.boxes["stride"].setValue(2)
    assert [lines[1] for lines in page.chain.captions] == ["12 × 9", "6 × 5", "6 × 5", "3 × 2"]
    user.point(page.after, page.after.pixels_rect(1, 2).center())
    a, b = image[2, 4:6].astype(int)
    assert [table.tolist() for *_, table in page.arithmetic.terms] == [
        [[a, b]],
        [[1, -2]],
        [[a, -2 * b]],
        [[a - 2 * b]],
    ]
    assert page.before.framed == (2, 4, 1, 2)
    page.editor.kernel.setPlainText("1 -")
    assert "not a number" in page.editor.problem.text()
    assert page.steps[0].text == "1 -2"
    assert user.window.size().toTuple() == (1280, 720)


def test_steps_are_added_until_the_map_is_too_small(user, view):
    page = view.filters
    user.click(page.adders[2])
    user.click(page.editor.kind.buttons["min"])
    assert page.chain.captions[-1][:2] == ("Min pooling", "1 × 1")
    user.click(page.adders[2])
    assert "smaller than" in page.editor.problem.text()
    user.click(page.remove)
    user.press(page.shift, Qt.Key.Key_Right)
    assert len(page.steps) == 3
    assert "before pooling" in page.finding.text()


def test_train_look_inside_search_save_and_load(user, view, tmp_path, monkeypatch):
    designer, inside = view.train.designer, view.inside
    designer.blocks.setValue(2)
    designer.epochs.setValue(20)
    user.click(view.tabs.buttons[1])
    user.click(designer.start)
    assert view.train.validation.value.text() == "100.0%"
    assert len(view.train.filters.images) == 32
    user.click(view.tabs.buttons[2])
    assert inside.bars.bars[0].name == "0"
    assert (len(inside.maps.images), len(inside.patches.images)) == (32, 10)
    inside.layers.setCurrentItem(inside.layers.topLevelItem(inside.layers.topLevelItemCount() - 1))
    assert len(inside.maps.images) == 2

    file = str(tmp_path / "net.safetensors")
    for dialog, control in (("getSaveFileName", designer.save), ("getOpenFileName", designer.load)):
        trained = view.state.model
        monkeypatch.setattr(QFileDialog, dialog, lambda *_, **__: (file, ""))
        user.click(control)
    assert view.state.model is not trained

    user.click(designer.use)
    evaluate = user.window.show_view("Evaluate")
    user.wait()
    assert "flatters" in evaluate.notes.message.text()
    assert 0 < len(evaluate.state.shown) < 60


def test_pause_resume_and_stop_keep_the_model(user, view):
    designer, state = view.train.designer, view.state
    designer.epochs.setValue(500)
    for _ in range(2):
        done = state.progress.done if state.progress else 0
        designer.start.click()
        user.qtbot.waitUntil(
            lambda done=done: bool(state.progress and state.progress.done > done), timeout=60_000
        )
        designer.start.click()
        assert designer.start.text() == "Resume"
    user.click(designer.stop)
    assert ks.load_cnn(kept_model(".safetensors")).classes == ["0", "1"]
    assert designer.start.text() == "Start training"


def test_a_picture_view_follows_a_new_query_but_keeps_its_own_choice(user, pets, black):
    user.drop(pets)
    view = user.window.show_view("CNN")
    user.drop(black)
    for query, shown in ((None, black), (5, 5)):
        explore = user.window.show_view("Explore")
        if query:
            explore.take(query)
        user.window.show_view("CNN")
        user.wait()
        assert view.query.source == shown
