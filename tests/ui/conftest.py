import gc
import threading
from unittest import mock

import pytest
from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from knn_studio.ui.jobs import Job
from knn_studio.ui.memory import share_one_heap
from knn_studio.ui.settings import Settings
from knn_studio.ui.shell.window import Window

share_one_heap()
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    """Drives the real window, and waits for its jobs after each step."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.studio, self.querying = window.context.studio, window.context.querying

    def wait(self):
        for _ in range(2):  # A paint may ask for more work.
            self.qtbot.waitUntil(self._idle, timeout=120_000)
            self.window.grab()
            QApplication.processEvents()

    def _idle(self):
        return not any(job.busy for job in self.window.findChildren(Job))

    def drop(self, *paths, mime=None):
        if mime is None:
            mime = QMimeData()
            mime.setUrls([QUrl.fromLocalFile(path) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPoint(9, 9), Qt.DropAction.CopyAction, mime, LEFT, PLAIN)
            QApplication.sendEvent(self.window, event)
        self.wait()

    def click(self, widget, point=None):
        self.qtbot.mouseClick(widget, LEFT, pos=point or widget.rect().center())
        self.wait()

    def click_tile(self, grid, position, twice=False):
        point = grid.tile_rect(position).center().toPoint()
        self.click(grid.viewport(), point)
        if twice:
            self.qtbot.mouseDClick(grid.viewport(), LEFT, pos=point)
            self.wait()

    def move(self, widget, point, buttons):
        point, none = QPointF(point), Qt.MouseButton.NoButton
        move = QMouseEvent(QEvent.Type.MouseMove, point, point, none, buttons, PLAIN)
        QApplication.sendEvent(widget, move)

    def point(self, widget, point, buttons=Qt.MouseButton.NoButton):
        self.move(widget, point, buttons)
        self.wait()

    def drag(self, widget, start, end):
        self.qtbot.mousePress(widget, LEFT, pos=start)
        self.point(widget, end, LEFT)
        self.qtbot.mouseRelease(widget, LEFT, pos=end)
        self.wait()

    def press(self, widget, key, modifier=PLAIN):
        self.qtbot.keyClick(widget, key, modifier)
        self.wait()

    def export(self, button, entry, path):
        """Pick an entry of a button's menu, and answer the dialog with `path`."""
        with mock.patch.object(QFileDialog, "getSaveFileName", return_value=(str(path), "")):
            next(each for each in button.menu().actions() if entry in each.text()).trigger()
        self.wait()
        return path

    def choose(self, choice, text):
        choice.setCurrentText(text)
        choice.activated.emit(choice.currentIndex())
        self.wait()


class Strays(QObject):
    seen = ()

    def eventFilter(self, target, event):
        if (
            event.type() == QEvent.Type.Show
            and isinstance(target, QWidget)
            and target.isWindow()
            and not target.parent()
            and not isinstance(target, Window)
            and target.windowType() != Qt.WindowType.ToolTip
        ):
            self.seen += (repr(target),)
        return False


@pytest.fixture
def launch(qtbot, tmp_path, caplog):
    """Opens windows on the same settings, and fails a test that leaks a thread or breaks a job."""
    windows = []
    gc.disable()  # As in the app: a worker must not be the one to collect a Qt object.

    QApplication.instance().installEventFilter(strays := Strays())

    def open_window():
        windows.append(window := Window(Settings(file=tmp_path / "settings.ini")))
        window.resize(1280, 720)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return User(qtbot, window)

    yield open_window
    for window in windows:
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    windows.clear()
    gc.collect(1)
    gc.enable()
    assert not strays.seen, "A widget was shown before it had a parent, and flashed as a window."
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("job")]
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
def user(launch):
    return launch()
