import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QMenu

from tests.pictures import photo, save

GRASS, WHITE, BLACK = (30, 140, 40), (250, 250, 250), (10, 10, 10)


@pytest.fixture
def view(user, tmp_path):
    """A white square with a black center, on grass that has one white speck."""
    picture = np.full((40, 60, 3), GRASS, np.uint8)
    picture[10:30, 20:40], picture[16:24, 26:34], picture[3, 3] = WHITE, BLACK, WHITE
    view = user.window.show_view("Segment")
    user.drop(save(tmp_path / "ball.png", picture))
    return view


def spot(view, row, column):
    return view.stage.camera.to_pane(QPointF(column + 0.5, row + 0.5)).toPoint()


def painted(view, row, column):
    return view.stage.result.grab().toImage().pixelColor(spot(view, row, column)).toTuple()[:3]


def test_it_opens_on_a_bundled_picture(user):
    view = user.window.show_view("Segment")
    user.wait()
    assert view.sidebar.heading.text() == "4 clusters"
    assert view.figures.suggestion.text().startswith("Suggested")
    assert user.window.size().toTuple() == (1280, 720)


def test_fewer_colors_than_k_is_said(view):
    assert view.sidebar.note.isVisible()
    assert "only 3 colors" in view.sidebar.note.text()
    assert [painted(view, 2, 50), painted(view, 12, 22), painted(view, 20, 30)] == [
        GRASS,
        WHITE,
        BLACK,
    ]


def test_objects_give_one_more_cluster_and_keys_move_k(user, view):
    user.click(view.counting.buttons[1])
    view.count.box.setValue(1)
    user.wait()
    assert view.sidebar.heading.text() == "2 clusters"
    user.press(user.window, Qt.Key.Key_BracketRight)
    assert (view.count.box.value(), view.sidebar.heading.text()) == (2, "3 clusters")


def test_pointing_highlights_a_cluster(user, view):
    user.point(view.stage.original, spot(view, 12, 22))
    assert painted(view, 12, 22) == WHITE
    assert painted(view, 2, 50) != GRASS


def test_the_background_can_be_changed_and_lasts_while_k_moves(user, view):
    assert view.state.colors[view.state.background] == pytest.approx(GRASS)
    user.click(view.stage.result, spot(view, 12, 22))
    user.click(view.sidebar.background)
    view.state.set_k(2)
    user.wait()
    assert view.state.colors[view.state.background] == pytest.approx(WHITE)


def test_a_few_clicks_cut_out_the_whole_object(user, view, tmp_path):
    view.state.set_k(2)
    user.wait()
    user.choose(view.sidebar.fill, "Its holes")
    view.sidebar.specks.setValue(50)
    user.wait()
    assert (view.stage.look.value, painted(view, 20, 30)) == ("object", BLACK)
    alpha = np.asarray(
        Image.open(user.export(view.sidebar.export, "The object", tmp_path / "o.png"))
    )[..., 3]
    assert alpha[10:30, 20:40].all()
    assert np.count_nonzero(alpha) == 400


def test_the_other_exports(user, view, tmp_path):
    with Image.open(user.export(view.sidebar.export, "Labels", tmp_path / "l.png")) as labels:
        assert (labels.mode, labels.size) == ("P", (60, 40))
    with Image.open(user.export(view.sidebar.export, "Recolored", tmp_path / "r.png")) as picture:
        assert picture.getpixel((30, 20)) == BLACK
    assert (
        "#1e8c28"
        in user.export(view.sidebar.export, "Palette", tmp_path / "p.csv").read_text().lower()
    )


def test_placed_centers_are_where_the_iterations_start(user, view, tmp_path):
    picture = photo(40, 60)
    user.drop(save(tmp_path / "photo.png", picture))
    user.click(view.place)
    user.click(view.stage.original, spot(view, 5, 7))
    user.click(view.player.play)
    assert view.player.caption.text() == "the start"
    assert picture[5, 7].tolist() in view.state.colors.round().tolist()
    user.press(view.player.slider, Qt.Key.Key_End)
    assert view.state.settled


def test_zoom_and_pan_are_linked_and_the_cube_turns(user, view):
    for _ in range(4):
        user.press(view.stage.original, "+")
    before = view.stage.frame.window
    user.drag(view.stage.original, QPoint(200, 100), QPoint(100, 100))
    assert view.stage.frame.window[1].start > before[1].start > 0
    assert painted(view, 20, 33) == BLACK
    cube = view.cube.grab().toImage()
    user.drag(view.cube, QPoint(20, 20), QPoint(80, 20))
    assert view.cube.grab().toImage() != cube


def test_a_thumbnail_can_be_sent_here(user, pets):
    user.drop(pets)
    user.window.context.menu_wanted.emit(0, QPoint())
    menu = next(each for each in user.window.findChildren(QMenu) if each.isVisible())
    menu.actions()[1].trigger()
    menu.close()
    user.wait()
    assert user.window.view.state.name == "cat/d.png"
