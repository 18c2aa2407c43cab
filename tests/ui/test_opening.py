import base64
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtWidgets import QMenu

from knn_studio.model.steps import Progress
from knn_studio.storage import downloads
from knn_studio.storage.cache import cache_size
from knn_studio.ui import state
from knn_studio.ui.shell import drops
from tests.pictures import noise, save_tree


@pytest.fixture
def site(pets):
    handler = partial(SimpleHTTPRequestHandler, directory=pets)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def menu(user, title):
    return next(each for each in user.window.findChildren(QMenu) if each.title() == title)


@pytest.mark.parametrize("kind", ["address", "link", "data", "encoded", "path"])
def test_what_browsers_hand_over(user, pets, site, kind):
    user.drop(pets)
    mime, file = QMimeData(), pets / "cat/h.png"
    if kind == "link":
        mime.setUrls([QUrl(f"{site}/cat/h.png")])
    elif kind == "encoded":
        mime.setUrls([QUrl(f"{site}/dog/a.png")])
        mime.setData("image/png", file.read_bytes())
    else:
        data = "data:image/png;base64," + base64.b64encode(file.read_bytes()).decode()
        mime.setText({"address": f"{site}/cat/h.png", "data": data, "path": str(file)}[kind])
    user.drop(mime=mime)
    assert (user.querying.answer.pixels == 80).all()


def test_plain_text_is_no_image(qapp):
    mime = QMimeData()
    mime.setText("a cat")
    assert drops.contents(mime) == []


def test_a_query_outlives_a_temporary_file(user, pets, black):
    user.drop(pets)
    user.drop(black)
    black.unlink()
    user.choose(user.window.topbar.distance, "L1")
    assert user.querying.answer.neighbors.distances[0] == 3000


def test_several_images_become_a_list(user, pets, black):
    user.drop(pets)
    user.drop(black, pets / "cat/h.png")
    view = user.window.view
    assert "black.png" in view.panel.title.text()
    user.click_tile(view.queue.grid, 1)
    assert "cat/h.png" in view.panel.title.text()


def test_the_working_size_is_kept_for_each_dataset(user, pets, tmp_path):
    photos = save_tree(tmp_path / "photos", ["a.jpg", "b.jpg"], 100, 150)
    user.drop(photos)
    next(each for each in menu(user, "Working size").actions() if "16" in each.text()).trigger()
    user.wait()
    user.drop(pets)
    assert user.studio.dataset.shape == (10, 10, 3)
    user.drop(photos)
    panel = user.window.view.panel
    user.click(panel.seen)
    assert panel.editor.picture.image.width() == 16


def test_the_cache_can_be_cleared_while_in_use(user, tmp_path):
    user.drop(save_tree(tmp_path / "photos", ["a.jpg", "b.jpg"], 100, 150))
    before = cache_size()
    menu(user, "Cache").actions()[0].trigger()
    user.wait()
    # Windows keeps a file for as long as it is mapped.
    assert cache_size() < before or sys.platform == "win32"
    user.click_tile(user.window.view.browser.grid, 1)
    assert len(user.querying.answer.neighbors) == 1


def test_thumbnails_appear_while_reading_and_cancel_keeps_the_dataset(user, pets, monkeypatch):
    def endless(*_, **__):
        while not threading.Event().wait(0.01):
            yield Progress("Reading", 5, 10, noise(40, 8).reshape(5, 8, 8, 3))

    user.drop(pets)
    monkeypatch.setattr(state, "load_dataset", endless)
    user.studio.open(pets / "dog")
    user.qtbot.waitUntil(lambda: len(user.window.mosaic.images) == 5)
    assert user.window.mosaic.isVisible()
    user.click(user.window.progress[0].cancel)
    assert user.window.view.isVisible()
    assert user.studio.dataset.path == pets


def test_a_failed_download_says_so(user, site, monkeypatch):
    gone = downloads.Remote(f"{site}/gone.tar.gz", 5, "md5:0")
    monkeypatch.setitem(downloads.DOWNLOADS, "cifar-10", downloads.Download("x", "X", (gone,)))
    next(
        each for each in menu(user, "Open").actions() if "CIFAR-10 (170 MB)" in each.text()
    ).trigger()
    user.wait()
    assert "404" in user.window.error.message.text()


def test_images_dropped_before_any_dataset_wait_in_their_list(user, pets):
    user.drop(*sorted((pets / "dog").iterdir()))
    assert "needs a dataset" in user.window.error.message.text()
    user.drop(pets)
    user.click_tile(user.window.view.queue.grid, 1)
    assert user.querying.answer.question.query.name == "dog/b.png"
