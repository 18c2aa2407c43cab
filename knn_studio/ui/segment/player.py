"""Plays or steps through the iterations of the run that is shown."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from knn_studio.ui.segment.state import Segmenting
from knn_studio.ui.widgets.controls import show_value, slider
from knn_studio.ui.widgets.icons import IconButton
from knn_studio.ui.widgets.layouts import row
from knn_studio.ui.widgets.text import label

# The first iterations move most, so each is shown a little shorter than the one before.
FIRST_MILLISECONDS, SHORTEST_MILLISECONDS = 700, 60


class Player(QWidget):
    def __init__(self, state: Segmenting) -> None:
        super().__init__()
        self._state = state
        self.play = IconButton("play", "Play the iterations")
        self.slider = slider(0, 0, 0, "Iteration", "Each iteration moves every center to its mean.")
        self.caption = label(role="caption")
        self.caption.setFixedWidth(74)
        self.setLayout(row(self.play, (self.slider, 1), self.caption))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)
        self.play.clicked.connect(lambda: self._stop() if self._timer.isActive() else self._start())
        self.slider.valueChanged.connect(state.set_step)
        self.slider.actionTriggered.connect(self._stop)
        state.recipe_changed.connect(self._stop)
        state.changed.connect(self._refresh)

    def _refresh(self) -> None:
        state = self._state
        last = len(state.clustering.history) - 1 if state.clustering else 0
        self.slider.blockSignals(True)
        self.slider.setMaximum(last)
        self.slider.blockSignals(False)
        show_value(self.slider, state.step)
        self.caption.setText(f"{state.step} of {last}" if state.step else "the start")

    def _start(self) -> None:
        if self._state.step == self.slider.maximum():
            self._state.set_step(0)
        self.play.set_glyph("pause")
        self._timer.start(FIRST_MILLISECONDS)

    def _stop(self) -> None:
        self._timer.stop()
        self.play.set_glyph("play")

    def _advance(self) -> None:
        self._state.set_step(self._state.step + 1)
        self._timer.setInterval(max(SHORTEST_MILLISECONDS, int(self._timer.interval() * 0.85)))
        if self._state.step >= self.slider.maximum():
            self._stop()
