"""A seeded user who clicks, types, drops, switches and cancels without waiting for anything.

KNN_STUDIO_WALK sets the number of actions, and KNN_STUDIO_SEED the seed.
"""

import os
import random

import numpy as np
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QInputDialog,
    QSlider,
    QSpinBox,
    QWidget,
)

from knn_studio.ui.jobs import Job
from knn_studio.ui.shell.pages import PAGES
from knn_studio.ui.widgets.keys import ARROWS
from knn_studio.ui.widgets.painting import Canvas
from tests.pictures import noise, save, save_idx, save_tree

KEYS = [*map(Qt.Key, ARROWS), Qt.Key.Key_End, Qt.Key.Key_Return, *"kxlaun]"]


def datasets(root, pets):
    save_idx(root / "many/train-images-idx3-ubyte", noise(300, 9, 9))
    save_idx(root / "many/train-labels-idx1-ubyte", np.arange(300) % 200)
    names = [
        f"{split}/{kind}/{n}.jpg" for split in ("train", "test") for kind in "ab" for n in range(4)
    ]
    return [
        pets,
        pets / "dog",
        pets / "panda",
        root / "many",
        save_tree(root / "photos", names, 70, 90),
    ]


def check(window):
    """What is shown belongs to the settings that are shown."""
    studio, answer = window.context.studio, window.context.querying.answer
    if answer:
        assert answer.space.embedding is studio.embedding
        assert answer.space.metric == window.topbar.distance.value
        assert answer.question.query.dataset is studio.dataset


class Walker:
    def __init__(self, user, seed, sources):
        self.user, self.window, self.sources = user, user.window, sources
        self.random = random.Random(seed)

    def any(self, *kinds):
        found = [each for kind in kinds for each in self.window.findChildren(kind)]
        usable = [each for each in found if each.isVisible() and each.isEnabled()]
        return self.random.choice(usable) if usable else None

    def step(self):
        actions = [self.drop, self.switch, self.cancel, self.user.wait, self.undo, self.choose]
        self.random.choice(actions + [self.push, self.set, self.point, self.point, self.type] * 3)()
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        for dialog in self.window.findChildren(QDialog):
            dialog.close()
        check(self.window)
        assert self.window.height() == 720

    def drop(self):
        self.window.intake.receive(self.random.choice(self.sources))

    def switch(self):
        self.window.show_view(self.random.choice(PAGES).title)

    def cancel(self):
        for job in self.window.findChildren(Job):
            if job.busy and job.parent().__class__.__name__ in (
                "Studio",
                "Evaluating",
                "Auditing",
                "Trainer",
            ):
                job.cancel()

    def undo(self):
        self.random.choice([self.window.context.editing.undo, self.window.context.editing.redo])()

    def choose(self):
        if (choice := self.any(QComboBox)) and choice.count():
            choice.setCurrentIndex(self.random.randrange(choice.count()))
            choice.activated.emit(choice.currentIndex())

    def push(self):
        button = self.any(QAbstractButton)
        if button.text() in ("Use ResNet-18", "Use DINOv2"):
            return  # It would download a network.
        if menu := getattr(button, "menu", lambda: None)():
            entries = [each for each in menu.actions() if not each.text().startswith("Get ")]
            self.random.choice(entries).trigger()
        else:
            button.click()

    def set(self):
        if control := self.any(QSlider, QSpinBox):
            control.setValue(
                self.random.randint(
                    control.minimum(), min(control.maximum(), control.minimum() + 12)
                )
            )

    def point(self):
        if widget := self.any(Canvas, QAbstractScrollArea):
            widget = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
            start, end = (
                QPoint(*(self.random.randrange(side + 1) for side in widget.size().toTuple()))
                for _ in "ab"
            )
            self.user.qtbot.mousePress(widget, Qt.MouseButton.LeftButton, pos=start)
            self.user.move(
                widget,
                end,
                self.random.choice([Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton]),
            )
            self.user.qtbot.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=end)

    def type(self):
        if widget := self.any(Canvas, QAbstractScrollArea):
            self.user.qtbot.keyClick(widget, self.random.choice(KEYS))


def test_a_random_walk_breaks_nothing(user, pets, black, tmp_path, monkeypatch):
    (tmp_path / "bad.jpg").write_text("<html>")
    sources = [
        *datasets(tmp_path, pets),
        black,
        tmp_path / "bad.jpg",
        save(tmp_path / "dot.png", noise(1, 1, 4)),
    ]
    walker = Walker(user, int(os.environ.get("KNN_STUDIO_SEED", "0")), sources)
    pick = walker.random.choice
    answers = {
        "getExistingDirectory": lambda: str(pick(sources)),
        "getOpenFileName": lambda: (str(pick(sources)), ""),
        "getOpenFileNames": lambda: ([str(pick(sources[-3:])) for _ in "ab"], ""),
        "getSaveFileName": lambda: (str(tmp_path / f"saved-{pick(range(9))}"), ""),
    }
    for name, answer in answers.items():
        monkeypatch.setattr(QFileDialog, name, lambda *_, answer=answer, **__: answer())
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: (pick(["cat", "<b>new</b>"]), True))
    for page in PAGES:
        user.window.show_view(page.title)
    widgets = len(user.window.findChildren(QWidget))
    for _ in range(int(os.environ.get("KNN_STUDIO_WALK", "400"))):
        walker.step()
    assert len(user.window.findChildren(QWidget)) < widgets + 20
    # The fixture closes the window in mid-job, and checks for failed jobs and leaked threads.
