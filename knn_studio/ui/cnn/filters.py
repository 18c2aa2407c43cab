"""The Filters page: a chain of convolution, ReLU and pooling on one picture."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from knn_studio.model.edits import Edits
from knn_studio.model.errors import InputError
from knn_studio.model.filters import (
    Convolution,
    Pooling,
    Relu,
    Step,
    keeps_brightness,
    relative_change,
    run_chain,
)
from knn_studio.storage.images import as_image, fit
from knn_studio.ui.cnn.arithmetic import Arithmetic
from knn_studio.ui.cnn.chain import Chain
from knn_studio.ui.cnn.stepeditor import StepEditor
from knn_studio.ui.widgets.controls import button, slider
from knn_studio.ui.widgets.layouts import column, frame, row
from knn_studio.ui.widgets.painting import signed
from knn_studio.ui.widgets.probe import Probe
from knn_studio.ui.widgets.text import Elided, label
from knn_studio.workflows.wording import counted

LONGEST_SIDE = 80
MOST_STEPS = 7


class FiltersPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Step] = [Convolution(), Relu(), Pooling()]
        self.planes: list[np.ndarray] = []
        self._gray: np.ndarray | None = None
        self._current, self._spot = 0, (0.5, 0.5)
        self.chain, self.editor, self.arithmetic = Chain(), StepEditor(), Arithmetic()
        self.before, self.after = Probe("input"), Probe("output")
        self.adders = [
            button(f"+ {name}", partial(self._add, step), "link")
            for name, step in (
                ("Convolution", Convolution()),
                ("ReLU", Relu()),
                ("Pooling", Pooling()),
            )
        ]
        self.remove = button("Remove step", self._remove, "link")
        self.shift = slider(
            0, 4, 0, "Shift", "Move the picture to the right, and see what changes."
        )
        self.shift.setFixedWidth(90)
        self.finding = Elided(role="caption")
        header = row(label("Steps", "heading"), *self.adders, self.remove, ..., gap=4)
        shifting = row(label("Shift the picture", "muted"), self.shift, (self.finding, 1))
        chain = frame(
            column(header, (self.chain, 1), shifting, gap=4, margin=(12, 8, 12, 8)), "card"
        )
        pictures = row((self.before, 1), (self.after, 1))
        work = frame(column((pictures, 5), (self.arithmetic, 2), margin=12), "card")
        settings = frame(row(self.editor, margin=12), "card")
        settings.setFixedWidth(300)
        self.setLayout(column((chain, 1), (row((work, 1), settings, gap=10), 2), gap=10))

        self.editor.show_step(self.steps[0])
        self.chain.picked.connect(lambda number: self._set(self.steps, max(number - 1, 0)))
        self.editor.edited.connect(self._replace)
        self.shift.valueChanged.connect(lambda: self._set(self.steps, self._current))
        for probe in (self.before, self.after):
            probe.pointed.connect(partial(self._point, probe))
            probe.stepped.connect(self._step)

    def show_picture(self, picture: np.ndarray) -> None:
        """Work on a gray copy that is small enough for single pixels to be seen."""
        scale = min(1, LONGEST_SIDE / max(picture.shape[:2]))
        height, width = (max(1, round(side * scale)) for side in picture.shape[:2])
        self._gray = fit(as_image(picture), (height, width, 1))
        if not self._set(self.steps, self._current):
            self._set([Relu()], 0)
        strength = np.abs(self.planes[self._current + 1])
        self._point(self.after, *divmod(int(strength.argmax()), strength.shape[1]))

    def _add(self, step: Step) -> None:
        self._set([*self.steps, step], len(self.steps))

    def _remove(self) -> None:
        at = self._current
        self._set(self.steps[:at] + self.steps[at + 1 :], max(at - 1, 0))

    def _replace(self, step: Step) -> None:
        self._set(
            [*self.steps[: self._current], step, *self.steps[self._current + 1 :]], self._current
        )

    def _set(self, steps: list[Step], current: int) -> bool:
        """Adopt a chain if it can run. If not, say why, and keep the last one."""
        if self._gray is None:
            return False
        shifted = Edits(shift=(self.shift.value() / self._gray.shape[1], 0)).retouch(self._gray)
        try:
            still, planes = (run_chain(image[..., 0], steps) for image in (self._gray, shifted))
        except InputError as error:
            self.editor.problem.setText(str(error))
            return False
        self.steps, self.planes, self._current = steps, planes, current
        self.editor.problem.clear()
        self.editor.show_step(steps[current])
        self.remove.setEnabled(len(steps) > 1)
        for adder in self.adders:
            adder.setEnabled(len(steps) < MOST_STEPS)
        self._draw([relative_change(*pair) for pair in zip(still, planes, strict=True)])
        return True

    def _draw(self, changes: list[float]) -> None:
        images = [
            plane.clip(0, 255).astype(np.uint8)[..., None]
            if keeps_brightness(self.steps[:number])
            else signed(plane)
            for number, plane in enumerate(self.planes)
        ]
        titles, shift = ["Picture", *(step.title for step in self.steps)], self.shift.value()
        self.chain.captions = [
            (
                title,
                f"{plane.shape[1]} × {plane.shape[0]}",
                f"{change:.0%} changed" if shift else "",
            )
            for title, plane, change in zip(titles, self.planes, changes, strict=True)
        ]
        self.chain.show_images(images, self._current + 1)
        self.before.set_pixels(images[self._current])
        self.after.set_pixels(images[self._current + 1])
        self.finding.setText("")
        pools = [number for number, step in enumerate(self.steps) if isinstance(step, Pooling)]
        if shift and pools:
            self.finding.setText(
                f"A shift of {counted(shift, 'pixel')} changes the map by {changes[pools[0]]:.0%} "
                f"before pooling, and by {changes[pools[-1] + 1]:.0%} after."
            )
        self._explain()

    def _point(self, probe: Probe, row: int, column: int) -> None:
        self._spot = ((row + 0.5) / probe.image.height(), (column + 0.5) / probe.image.width())
        self._explain()

    def _step(self, down: int, across: int) -> None:
        if self.after.framed:
            height, width = self.planes[self._current + 1].shape
            row, column = self.after.framed[:2]
            self._point(self.after, (row + down) % height, (column + across) % width)

    def _explain(self) -> None:
        step, (plane, result) = self.steps[self._current], self.planes[self._current :][:2]
        row, column = (
            int(part * side) for part, side in zip(self._spot, result.shape, strict=True)
        )
        window = step.windows(plane)[row, column]
        self.arithmetic.explain(step, window, result[row, column])
        top, left = row * step.stride - step.padding, column * step.stride - step.padding
        self.before.set_frame((top, left, window.shape[0], window.shape[1]))
        self.after.set_frame((row, column, 1, 1))
