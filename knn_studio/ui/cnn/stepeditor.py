"""The settings of one step of the chain."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from knn_studio.model.filters import KERNELS, Convolution, Pooling, Relu, Step
from knn_studio.ui.widgets.controls import Choice, Switch, show_value, spin_box
from knn_studio.ui.widgets.layouts import column, frame, row
from knn_studio.ui.widgets.text import describe, label

EXPLANATIONS = {
    Convolution: "Each output pixel is a window of the input times the kernel, summed.",
    Relu: "Negative values become 0, so only the places that match the kernel remain.",
    Pooling: "Each output pixel sums up one window: the map shrinks, and small shifts matter less.",
}


class StepEditor(QWidget):
    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._step: Step = Relu()
        self.heading, self._about = label(role="heading"), label(role="caption", wrap=True)
        self.preset = Choice(
            {text: name for name, text in KERNELS.items()} | {"": "Your own"}, "Kernel"
        )
        self.kernel = QPlainTextEdit(tabChangesFocus=True)
        describe(self.kernel, "Kernel weights", "Type a row on each line. Fractions like 1/9 work.")
        self.kernel.setAcceptDrops(False)
        self.kind = Switch({"max": "Max", "average": "Average", "min": "Min"}, "Kind of pooling")
        self.boxes = {
            "size": spin_box(1, 7, 2, "Size", "The side of the window."),
            "stride": spin_box(1, 7, 1, "Stride", "How many pixels the window moves at a time."),
            "padding": spin_box(0, 7, 0, "Padding", "How many rings of zeros surround the input."),
        }
        self._fields = {
            name: frame(row(label(name.title(), "muted"), box, ...))
            for name, box in self.boxes.items()
        }
        self.problem = label(role="problem", wrap=True)
        self.setLayout(
            column(
                *(self.heading, self._about, self.preset, (self.kernel, 9), self.kind),
                *(row(*self._fields.values()), self.problem, ...),
            )
        )
        self.preset.chosen.connect(lambda text: self._edit(text=text or self.kernel.toPlainText()))
        self.kernel.textChanged.connect(lambda: self._edit(text=self.kernel.toPlainText()))
        self.kind.chosen.connect(lambda kind: self._edit(kind=kind))
        for name, box in self.boxes.items():
            box.valueChanged.connect(lambda value, name=name: self._edit(**{name: value}))

    def _edit(self, **changes: object) -> None:
        self.edited.emit(replace(self._step, **changes))  # type: ignore[arg-type]

    def show_step(self, step: Step) -> None:
        self._step = step
        self.heading.setText(step.title)
        self._about.setText(EXPLANATIONS[type(step)])
        for name, box in self.boxes.items():
            self._fields[name].setVisible(name in vars(step))
            show_value(box, vars(step).get(name, box.value()))
        for each in (self.preset, self.kernel):
            each.setVisible(isinstance(step, Convolution))
        self.kind.setVisible(isinstance(step, Pooling))
        if isinstance(step, Pooling):
            self.kind.show_value(step.kind)
        elif isinstance(step, Convolution):
            self.preset.show_value(step.text if step.text in KERNELS.values() else "")
            if self.kernel.toPlainText() != step.text:
                with QSignalBlocker(self.kernel):
                    self.kernel.setPlainText(step.text)
