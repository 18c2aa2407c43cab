import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from tests.pictures import noise, save


@pytest.fixture
def view(user, tmp_path):
    """Dark and light noise, 10 wide and 8 high."""
    for number in range(40):
        name, tone = (("dark", 0), ("light", 150))[number % 2]
        save(tmp_path / f"set/{name}/{number}.png", noise(8, 10, seed=number) // 3 + np.uint8(tone))
    user.drop(tmp_path / "set")
    view = user.window.show_view("Patches")
    user.wait()
    return view


def set_window(user, view, *numbers):
    for box, value in zip(view.boxes.values(), numbers, strict=True):
        box.setValue(value)
    user.wait()


def test_the_window_slides_and_fills_the_matrix(user, view):
    set_window(user, view, 4, 3, 2, 5)
    sliding = view.sliding
    assert sliding.summary.text() == "The matrix: 8 rows of 36 values"
    user.press(sliding.position, Qt.Key.Key_End)
    assert (sliding.picture.framed, sliding.matrix.filled) == ((5, 6, 3, 4), 8)
    set_window(user, view, 11, 3, 2, 5)
    assert "smaller than" in sliding.problem.text()
    assert user.window.size().toTuple() == (1280, 720)


def test_train_vote_save_and_load(user, view, tmp_path, monkeypatch):
    set_window(user, view, 2, 2, 1, 1)
    trainer, voting = view.trainer, view.voting
    user.click(trainer.start)
    assert trainer.figures["image"].value.text() == "100.0%"
    picture = noise(8, 10) // 3
    picture[:, 7:] += 150
    user.drop(save(tmp_path / "mostly dark.png", picture))
    user.click(voting.full.buttons[True])
    assert (voting.headline.word, voting.used.text()) == ("dark", "63 of 63 windows of 2 × 2 voted")
    user.point(voting.map, voting.map.pixels_rect(4, 9).center())
    assert voting.says.text() == "This window says light."

    file = str(tmp_path / "model.patches")
    for dialog, control in (("getSaveFileName", trainer.save), ("getOpenFileName", trainer.load)):
        trained = trainer.model
        monkeypatch.setattr(QFileDialog, dialog, lambda *_, **__: (file, ""))
        user.click(control)
    assert voting.vote.model is not trained
    assert voting.headline.word == "dark"
