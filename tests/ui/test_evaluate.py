import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog

import knn_studio as ks
from knn_studio.ui.theme import colors
from tests.pictures import noise, save, save_idx


@pytest.fixture
def view(user, pets):
    user.drop(pets)
    user.studio.set_k(1)
    view = user.window.show_view("Evaluate")
    user.wait()
    return view


def read(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_figures_follow_k_and_weighting_without_a_search(user, view, pets):
    trials, plot = view.state.trials, view.curves.plot
    assert view.summary.heading.text() == "k = 1: 5 of 8 right"
    user.click(
        plot.viewport(), plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(5, 0.4)))
    )
    user.choose(user.window.topbar.weighting, "By distance")
    expected = ks.evaluate(ks.open_dataset(pets), 5, votes="distance").confusion.correct
    assert view.summary.heading.text() == f"k = 5: {expected} of 8 right"
    assert view.state.trials is trials
    user.click(view.curves.recommendation)
    assert user.studio.k == ks.evaluate(ks.open_dataset(pets), votes="distance").k
    assert user.window.size().toTuple() == (1280, 720)


def test_other_distances_are_kept_and_ranked(user, view):
    user.choose(user.window.topbar.distance, "L1")
    table = view.summary.ranking
    assert [table.topLevelItem(n).text(0) for n in range(2)] == ["Pixels, L2", "Pixels, L1"]
    user.click(table.viewport(), table.visualItemRect(table.topLevelItem(0)).center())
    assert user.studio.metric == "l2"


def test_a_cell_leads_to_its_images_and_their_neighbors(user, view):
    matrix, review = view.classes.matrix, view.review
    assert review.heading.text() == "3 mistakes, most confident first"
    user.click(matrix, matrix.cell_rect((2, 0)).center().toPoint())
    assert review.heading.text() == "1 panda predicted as cat"
    user.click_tile(review.grid, 0)
    assert review.evidence.grid.tile_at(0).tip[1] == "cat/d.png"
    user.click(review.evidence.explore)
    assert "panda/e.png" in user.window.view.panel.title.text()


def test_new_images_are_labeled_least_certain_first(user, view, tmp_path, monkeypatch):
    for name, tone in {"sure": 0, "=unsure": 41}.items():
        save(tmp_path / f"new/{name}.png", noise(20, 30) * 0 + tone)
    user.studio.set_k(3)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "new"))
    user.click(view.review.mode.buttons["new"])
    assert [view.review.grid.tile_at(n).caption for n in range(2)] == ["cat", "dog"]
    rows = read(user.export(view.export, "Labels", tmp_path / "out.csv"))
    assert rows[1:] == [["'=unsure.png", "cat", "0.3333"], ["sure.png", "dog", "1.0"]]
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: ("panda", True))
    user.press(view.review.grid, "l")
    user.choose(user.window.topbar.distance, "L1")
    assert read(user.export(view.export, "Labels", tmp_path / "out.csv"))[1][1:] == [
        "panda",
        "corrected",
    ]


def test_exports(user, view, tmp_path):
    def sheet(entry):
        return read(user.export(view.export, entry, tmp_path / "out.csv"))

    assert sheet("Accuracy against")[1] == ["1", "0.625"]
    assert sheet("Confusion,")[3] == ["panda", "1", "0", "0", "", "0.0"]
    assert [row[1] != row[2] for row in sheet("Predictions")[1:]] == [True] * 3 + [False] * 5
    assert sheet("Ranking")[1][0] == "Pixels, L2"
    with Image.open(user.export(view.export, "accuracy plot as PNG", tmp_path / "a.png")) as plot:
        assert len(plot.getcolors(10**6)) > 50
    svg = ElementTree.parse(user.export(view.export, "confusion plot as SVG", tmp_path / "a.svg"))
    assert "panda" in "".join(svg.getroot().itertext())


def test_a_hundred_classes_stay_readable(user, view, tmp_path):
    save_idx(tmp_path / "many/train-images-idx3-ubyte", noise(400, 3, 3))
    save_idx(tmp_path / "many/train-labels-idx1-ubyte", np.arange(400) % 100)
    user.drop(tmp_path / "many")
    matrix = view.classes.matrix
    assert matrix.cell_rect((matrix.classes[0],) * 2).height() >= 12
    user.click(view.classes.mode.buttons["all"])
    assert len(matrix.classes) == 100
    user.click(view.classes.mode.buttons["table"])
    assert view.classes.table.topLevelItemCount() == 100


def test_unlabeled_data_says_what_is_needed(user, view, pets):
    user.drop(pets / "dog")
    assert view.problem.isVisible()
    assert "needs labeled" in view.problem.text()


def test_accepting_gives_each_mistake_its_predicted_class(user, view):
    grid = view.review.grid
    predicted = {grid.tile_at(n).source: grid.tile_at(n).caption[3:] for n in range(grid.count)}
    grid.select_all()
    user.press(grid, "a")
    assert predicted and {n: each.label for n, each in user.studio.decisions.items()} == predicted


def test_the_review_goes_on_where_it_was_after_an_edit(user, view, pets):
    user.click_tile(view.review.grid, 1)
    user.press(view.review.grid, "x")
    expected = ks.evaluate(ks.open_dataset(pets), 1).confusion
    assert view.summary.heading.text() == f"k = 1: {expected.correct} of 7 right"
    assert view.review.grid.current == 1
    assert view.review.evidence.source == view.review.grid.tile_at(1).source


def test_new_images_can_be_dropped_and_edited_with_undo(user, view, tmp_path, monkeypatch):
    for name, tone in {"sure": 0, "unsure": 41}.items():
        save(tmp_path / f"new/{name}.png", noise(20, 30) * 0 + tone)
    user.studio.set_k(3)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: "")
    user.click(view.review.mode.buttons["new"])
    user.drop(tmp_path / "new")
    assert user.studio.dataset.name == "pets"

    def exported():
        return [
            row[0] for row in read(user.export(view.export, "Labels", tmp_path / "out.csv"))[1:]
        ]

    user.window.context.editing.exclude(user.studio, [2])
    user.wait()
    user.press(view.review.grid, "x")
    assert exported() == ["sure.png"]
    user.press(view.review.grid, "z", Qt.KeyboardModifier.ControlModifier)
    assert exported() == ["unsure.png", "sure.png"]
    assert not user.studio.dataset.included[2]


def test_the_first_folder_is_the_dataset_even_on_the_page_of_new_images(user, pets):
    user.click(user.window.show_view("Evaluate").review.mode.buttons["new"])
    user.drop(pets)
    assert user.studio.dataset.name == "pets"


def test_an_exported_plot_has_what_is_on_screen(user, view, tmp_path):
    def colored(image):
        return (np.ptp(np.asarray(image.convert("RGB")), axis=2) > 60).sum()

    view.curves.chart.grab().save(str(tmp_path / "screen.png"))
    with (
        Image.open(tmp_path / "screen.png") as screen,
        Image.open(user.export(view.export, "accuracy plot as PNG", tmp_path / "a.png")) as saved,
    ):
        assert colored(saved) > 1.7 * colored(screen)
    svg = user.export(view.export, "accuracy plot as SVG", tmp_path / "a.svg").read_text()
    assert svg.count(f'fill="{colors().panel}"') <= 1
