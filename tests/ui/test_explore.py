import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QPushButton

import knn_studio as ks
from knn_studio.ui.explore.inspector import count_distances
from knn_studio.ui.shell.pages import PAGES
from knn_studio.ui.shell.skipped import SkippedDialog
from knn_studio.ui.theme import class_color
from knn_studio.ui.widgets.painting import to_qimage
from tests.pictures import noise, save, save_tree


@pytest.fixture
def panel(user, pets, black):
    user.drop(pets)
    user.drop(black)
    user.window.topbar.k.box.setValue(5)
    return user.window.view.panel


def tiles(grid):
    return [grid.tile_at(position) for position in range(grid.count)]


def test_the_sample_opens_with_a_query_showing(user):
    user.studio.open(ks.sample_path())
    user.wait()
    assert user.window.windowTitle().endswith("kNN Studio")
    assert user.window.view.panel.verdict.headline.check == "matches its label"
    assert user.window.topbar.own_data.isVisible()
    assert user.window.size().toTuple() == (1280, 720)


def test_a_drop_is_painted_as_a_vote(user, panel):
    assert (panel.verdict.headline.word, panel.verdict.headline.support) == ("dog", "3 of 5 votes")
    bars = [(bar.name, bar.figure) for bar in panel.verdict.bars.bars]
    assert bars == [("dog", "3"), ("cat", "1"), ("panda", "1")]
    assert [tile.dim for tile in tiles(panel.neighbors.grid)] == [False] * 5 + [True] * 3
    painted = panel.verdict.bars.grab().toImage()
    assert painted.pixelColor(110, 11) == class_color(1)


def test_k_and_weighting_change_without_a_search(user, panel):
    answer, strip, bar = user.querying.answer, panel.verdict.strip, user.window.topbar
    user.click(strip, QPoint(strip.width() - 5, 9))
    assert (user.studio.k, bar.k.box.value(), panel.verdict.headline.word) == (8, 8, "cat")
    user.press(user.window, Qt.Key.Key_BracketLeft)
    assert "tie" in panel.verdict.headline.support
    user.press(bar.k.slider, Qt.Key.Key_Left)
    assert user.studio.k == 6
    user.press(bar.k.slider, Qt.Key.Key_End)
    user.choose(bar.weighting, "By distance")
    assert (user.studio.k, panel.verdict.headline.word) == (8, "dog")
    assert user.querying.answer is answer


def test_k_is_capped_at_the_possible_neighbors(user, panel, black):
    user.studio.set_k(200)
    assert user.studio.k == 8
    user.click_tile(user.window.view.browser.grid, 0)
    assert user.studio.k == 7
    assert user.querying.answer.question.query.item not in user.querying.answer.neighbors.items


def test_a_result_is_never_shown_under_another_distance(user, panel):
    user.studio.set_metric("l1")
    assert (panel.neighbors.grid.count, panel.verdict.headline.word) == (0, "Searching…")
    user.wait()
    assert tiles(panel.neighbors.grid)[0].detail == "3,000"


def test_double_click_queries_with_a_neighbor_and_back_returns(user, panel):
    user.click_tile(panel.neighbors.grid, 4)
    assert panel.inspector.heading.text() == "Compare with neighbor 5"
    assert panel.inspector.histogram.counts.sum() == 8
    user.click_tile(panel.neighbors.grid, 4, twice=True)
    assert "panda/e.png" in panel.title.text()
    user.click(panel.back)
    assert "black.png" in panel.title.text()
    user.click(panel.forward)
    assert "panda/e.png" in panel.title.text()


def test_filters_and_arrow_keys(user, tmp_path):
    names = ["train/cat/tom.png", "train/cat/x.png", "train/dog/Tomas.png", "test/cat/y.png"]
    user.drop(save_tree(tmp_path / "set", names))
    browser = user.window.view.browser

    def shown():
        return {tile.tip[1] for tile in tiles(browser.grid)}

    user.press(browser.grid, Qt.Key.Key_Right)
    assert user.querying.answer.question.query.item == browser.shown[1]
    user.click(browser.split.buttons["train"])
    assert shown() == set(names[:3])
    user.qtbot.keyClicks(browser.name, "TOM")
    user.wait()
    assert shown() == {names[0], names[2]}
    user.click(browser.chips.viewport(), QPoint(20, 15))
    assert shown() == {names[0]}


def test_paste_and_the_file_dialog(user, panel, black, monkeypatch):
    QApplication.clipboard().setImage(to_qimage(noise(10, 10) * 0 + 50))
    user.press(user.window, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    assert (tiles(panel.neighbors.grid)[0].caption, tiles(panel.neighbors.grid)[0].detail) == (
        "panda",
        "0",
    )
    QApplication.clipboard().clear()
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_, **__: ([str(black)], ""))
    user.press(user.window, Qt.Key.Key_I, Qt.KeyboardModifier.ControlModifier)
    assert "black.png" in panel.title.text()


def test_edits_change_the_query_as_they_are_dragged(user, panel, tmp_path):
    image, editor = noise(10, 10), panel.editor
    user.drop(save(tmp_path / "noise.png", image))

    def pixel(row, column):
        return editor.picture.pixels_rect(row, column).center().toPoint()

    user.click(editor.flip)
    user.click(editor.invert)
    assert (user.querying.answer.pixels == 255 - image[:, ::-1]).all()
    user.click(editor.reset)
    user.click(editor.tools["shift"])
    user.drag(editor.picture, pixel(5, 1), pixel(5, 3))
    assert (user.querying.answer.pixels[:, 2:] == image[:, :-2]).all()
    user.click(editor.reset)
    user.click(editor.tools["crop"])
    user.drag(
        editor.picture, QPoint(1, 1), editor.picture.pixels_rect(0, 0).bottomRight().toPoint()
    )
    assert (user.querying.answer.pixels == image[0, 0]).all()
    user.click(editor.tools["brighten"])
    user.drag(editor.picture, QPoint(99, 1), QPoint(99, 300))
    assert tiles(panel.neighbors.grid)[0].tip[1] == "dog/a.png"
    assert not user.querying.answer.pixels.any()


def test_pointing_at_a_pixel_marks_its_places_in_the_vector(user, panel):
    user.click(panel.editor.numbers)
    user.point(panel.editor.picture, panel.editor.picture.pixels_rect(2, 7).center())
    assert panel.numbers.isVisible()
    assert panel.numbers.places == [27, 127, 227]


def test_bad_input_names_the_file_and_loses_nothing(user, panel, tmp_path):
    answer = user.querying.answer
    (tmp_path / "bad.jpg").write_text("<html>")
    (tmp_path / "hollow").mkdir()
    for name in ("bad.jpg", "hollow"):
        user.drop(tmp_path / name)
        assert user.window.error.isVisible()
        assert name in user.window.error.message.text()
        assert user.querying.answer is answer
    user.click(panel.editor.invert)
    assert (user.querying.answer.pixels == 255).all()


def test_skipped_files_are_one_click_away(user, pets):
    (pets / "cat/bad.png").write_text("no")
    user.drop(pets)
    user.click(user.window.topbar.skipped)
    assert user.window.findChild(SkippedDialog).files.topLevelItem(0).text(0) == "cat/bad.png"


def test_unlabeled_images(user, pets, black):
    panel = user.window.view.panel
    user.drop(pets / "dog")
    assert (panel.verdict.headline.word, panel.neighbors.grid.count) == ("A vote needs labels", 2)
    user.drop(pets / "panda")
    assert panel.verdict.headline.word == "No other image to compare with"
    save(pets / "loose.png", noise(10, 10) * 0)
    user.drop(pets)
    user.drop(black)
    assert tiles(panel.neighbors.grid)[0].caption == "dog"
    user.click(panel.neighbors.unlabeled)
    assert tiles(panel.neighbors.grid)[0].caption == "loose.png"


def test_photos_are_drawn_from_their_files(user, tmp_path):
    user.drop(save_tree(tmp_path / "set", ["a.jpg", "b.jpg"], 300, 400))
    assert user.window.context.thumbnails.image(0, 90).width() > 90
    assert user.querying.answer.picture.shape == (300, 400, 3)


def test_no_label_reads_text_as_html(user, panel):
    assert {each.textFormat() for each in user.window.findChildren(QLabel)} == {
        Qt.TextFormat.PlainText
    }


def test_settings_are_remembered(launch, pets):
    first = launch()
    first.drop(pets)
    first.studio.set_k(3)
    first.studio.set_metric("cosine")
    first.window.close()
    second = launch()
    assert (second.studio.k, second.studio.metric) == (3, "cosine")
    assert second.studio.settings.recent == [pets]


def test_settings_of_version_1_open_and_bad_values_fall_back(launch, tmp_path):
    text = "[General]\nversion=1\nk=12\nmetric=l9\nvotes=distance\nzoom=x\nrecent=/a, /b\n"
    (tmp_path / "settings.ini").write_text(text)
    studio = launch().studio
    assert (studio.k, studio.metric, studio.weighting) == (12, "l2", "distance")
    assert [path.name for path in studio.settings.recent] == ["a", "b"]


@pytest.mark.parametrize("title", [page.title for page in PAGES])
def test_tab_reaches_every_button(user, panel, title):
    view = user.window.show_view(title)
    user.wait()
    reached = set()
    for _ in range(120):
        user.qtbot.keyClick(QApplication.focusWidget() or user.window, Qt.Key.Key_Tab)
        reached.add(QApplication.focusWidget())
    # Within a group of buttons, Tab stops at one and the arrow keys do the rest.
    groups = {getattr(each, "group", lambda: None)() for each in reached} - {None}
    usable = [
        each for each in view.findChildren(QPushButton) if each.isVisible() and each.isEnabled()
    ]
    assert [
        each.text() for each in usable if each not in reached and each.group() not in groups
    ] == []


@pytest.mark.parametrize("distances", [[0.0, 0.0], [1.0, 1 + 2e-16, 1 + 4e-16], [3.0, 5.0]])
def test_distances_are_counted_however_close_they_are(distances):
    counts, edges = count_distances(np.array(distances))
    assert counts.sum() == len(distances) and (np.diff(edges) > 0).all()
