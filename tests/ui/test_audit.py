import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QInputDialog

import knn_studio as ks
from tests.pictures import noise, photo, save

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def tinted(channel, seed):
    image = photo(16, 16, seed) // 3
    image[..., channel] += 160
    return image


@pytest.fixture
def messy(tmp_path):
    """Red and blue pictures, with a copy, a leak, a wrong label and a blank."""
    root = tmp_path / "messy"
    for seed in range(60):
        split, name = "train" if seed < 50 else "test", ("red", "blue")[seed % 2]
        save(root / f"{split}/{name}/{seed}.png", tinted(2 * (seed % 2), seed))
    shutil.copy(root / "train/red/0.png", root / "train/red/copy.png")
    shutil.copy(root / "train/blue/1.png", root / "test/blue/leak.png")
    save(root / "train/blue/wrong.png", tinted(0, 99))
    save(root / "train/red/blank.png", tinted(0, 0) * 0)
    return root


@pytest.fixture
def view(user, messy):
    user.drop(messy)
    view = user.window.show_view("Audit")
    user.wait()
    return view


def selected(user):
    return [user.studio.dataset.items.names[item] for item in user.window.view.selection()]


def answer_with(monkeypatch, name):
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: (name, True))


def test_review_by_keyboard_with_undo_and_redo(user, view, messy):
    user.click(view.topic.buttons["labels"])
    assert (selected(user), view.detail.heading.text()) == (["train/blue/wrong.png"], "red?")
    user.press(view.rows, Qt.Key.Key_A)
    assert "train/blue/wrong.png" not in selected(user)
    assert ks.open_dataset(messy).notes == ["Your edits apply: 1 relabeled."]
    user.press(view.rows, Qt.Key.Key_Z, CONTROL)
    assert (selected(user), ks.open_dataset(messy).notes) == (["train/blue/wrong.png"], [])
    user.window.context.editing.redo()
    assert "1 relabeled" in user.window.topbar.summary.toolTip()
    assert user.window.size().toTuple() == (1280, 720)


def test_excluding_all_duplicates_keeps_one_of_each(user, view):
    groups = [set(finding.items) for finding in view.state.pending("duplicates")]
    user.press(view.rows, Qt.Key.Key_A, CONTROL)
    user.press(view.rows, Qt.Key.Key_X)
    assert groups
    assert [user.studio.dataset.included[list(group)].sum() for group in groups] == [1] * len(
        groups
    )
    assert view.rows.count == 0


def test_leaks_show_their_cost_and_the_cutoff_moves_live(user, view):
    user.click(view.topic.buttons["leaks"])
    assert selected(user) == ["test/blue/leak.png"]
    assert "without these" in view.leaks.text()
    user.click(view.topic.buttons["outliers"])
    view.cutoff.box.setValue(9)
    assert len(view.state.pending("outliers")) == view.rows.count // 7 == 9


def test_exports(user, view, tmp_path):
    user.click(view.topic.buttons["blanks"])
    user.click(view.detail.buttons["X"])
    assert "wrong.png" in user.export(view.export, "report", tmp_path / "a.html").read_text("utf-8")
    for entry, name in (("CSV", "list.csv"), ("copy", "clean")):
        assert len(ks.open_dataset(user.export(view.export, entry, tmp_path / name)).items) == 63


def test_every_view_follows_edits_in_the_grid_and_they_are_there_next_time(
    launch, pets, black, monkeypatch
):
    user = launch()
    user.drop(pets)
    browser = user.window.view.browser
    user.click(
        browser.chips.viewport(), browser.chips.visualItemRect(browser.chips.item(1)).center()
    )
    user.click_tile(browser.grid, 0)
    user.press(browser.grid, Qt.Key.Key_Right, SHIFT)
    answer_with(monkeypatch, " <b>wolf</b> ")
    user.press(browser.grid, Qt.Key.Key_L)
    user.click_tile(browser.grid, 2)
    user.press(browser.grid, Qt.Key.Key_X)
    user.window.close()

    user = launch()
    user.drop(pets)
    user.drop(black)
    user.studio.set_k(3)
    bars = user.window.view.panel.verdict.bars.bars
    assert [(bar.name, bar.figure) for bar in bars[:2]] == [("<b>wolf</b>", "2"), ("cat", "1")]
    evaluate = user.window.show_view("Evaluate")
    user.wait()
    assert len(evaluate.state.shown) == 7


def test_an_unlabeled_folder_is_labeled_from_two_examples(user, tmp_path, monkeypatch):
    for seed in range(12):
        save(tmp_path / f"flat/{seed:02}.png", tinted(2 * (seed % 2), seed))
    user.drop(tmp_path / "flat")
    view = user.window.show_view("Audit")
    user.wait()
    user.window.context.editing.relabel(user.studio, {0: "red", 1: "blue"})
    user.wait()
    user.click(view.topic.buttons["unlabeled"])
    user.press(view.rows, Qt.Key.Key_A, CONTROL)
    user.press(view.rows, Qt.Key.Key_A)
    data = user.studio.dataset
    assert [data.classes[label] for label in data.items.labels] == ["red", "blue"] * 6


def test_the_map_takes_clicks_and_a_lasso_and_shows_right_and_wrong(user, messy):
    user.drop(messy)
    browser = user.window.view.browser
    user.click(browser.mode.buttons[1])
    page, canvas = browser.map, browser.map.canvas
    assert page.placed.settled
    blank = user.studio.dataset.items.names.index("train/red/blank.png")
    user.click(canvas, QPointF(*canvas.spots()[blank]).toPoint())
    assert user.querying.answer.question.query.item == blank
    user.click(page.coloring.buttons["right"])
    wrong = user.studio.dataset.items.names.index("train/blue/wrong.png")
    assert canvas.tints[wrong, 0] > canvas.tints[wrong, 2]

    half, height = canvas.width() // 2, canvas.height() - 1
    user.click(page.lasso)
    user.qtbot.mousePress(canvas, Qt.MouseButton.LeftButton, pos=QPoint(0, 1))
    for corner in ((half, 1), (half, height), (0, height)):
        user.point(canvas, QPoint(*corner), Qt.MouseButton.LeftButton)
    left = np.flatnonzero(canvas.spots()[:, 0] < half)
    user.qtbot.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=QPoint(0, height))
    user.wait()
    assert browser.grid.isVisible()
    assert sorted(user.window.view.selection()) == left.tolist()


def test_a_clean_dataset_opens_on_its_closest_calls(user, pets):
    for number, file in enumerate(sorted(pets.rglob("*.png"))):
        save(file, noise(10, 10, seed=number))
    user.drop(pets)
    view = user.window.show_view("Audit")
    user.wait()
    assert view.topic.buttons["labels"].text() == "Labels  0"
    assert view.rows.count and "Nothing is flagged" in view.about.text()


def test_the_map_works_by_keyboard(user, messy):
    user.drop(messy)
    browser = user.window.view.browser
    user.click(browser.mode.buttons[1])
    canvas = browser.map.canvas
    x, y = np.rint((canvas.spots()[5] - canvas.rect().center().toTuple()) / 2).astype(int)
    keys = [Qt.Key.Key_Right if x > 0 else Qt.Key.Key_Left] * abs(x)
    for key in keys + [Qt.Key.Key_Down if y > 0 else Qt.Key.Key_Up] * abs(y):
        user.qtbot.keyClick(canvas, key, Qt.KeyboardModifier.ShiftModifier)
    canvas._pictured = []  # Thumbnails stand a little beside their points.
    user.press(canvas, Qt.Key.Key_Return)
    assert user.querying.answer.question.query.item == 5
    user.press(canvas, "a", Qt.KeyboardModifier.ControlModifier)
    assert len(browser.grid.selected) == len(canvas.items)


def test_mending_the_worst_labels_does_not_hide_the_rest(user, view, monkeypatch):
    before = [finding.items[0] for finding in view.state.pending("labels")]
    monkeypatch.setattr("knn_studio.model.audit.labels.cutoff", lambda _: np.inf)
    user.window.context.editing.keep(user.studio, [0])
    user.wait()
    assert before and [finding.items[0] for finding in view.state.pending("labels")] == before
