"""Buttons, choices and sliders. Their `chosen` signals fire for the user's changes alone."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QRect, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QFrame,
    QPushButton,
    QSizePolicy,
    QSlider,
    QSpinBox,
    QStyledItemDelegate,
    QWidget,
)

from knn_studio.ui.widgets.icons import icon
from knn_studio.ui.widgets.layouts import row
from knn_studio.ui.widgets.text import describe


def button(
    text: str, action: Callable[[], object] | None = None, role: str = "", explanation: str = ""
) -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if explanation:
        describe(widget, text, explanation)
    if action:
        widget.clicked.connect(lambda: action())
    return widget


def toggle(text: str, explanation: str, role: str = "") -> QPushButton:
    widget = button(text, None, role, explanation)
    widget.setCheckable(True)
    return widget


def slider(low: int, high: int, value: int, name: str, explanation: str = "") -> QSlider:
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setRange(low, high)
    widget.setValue(value)
    describe(widget, name, explanation)
    return widget


def spin_box(low: int, high: int, value: int, name: str, explanation: str = "") -> QSpinBox:
    widget = QSpinBox(minimum=low, maximum=high, value=value)
    widget.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    widget.setFixedWidth(58)
    describe(widget, name, explanation)
    return widget


def show_value(control: QSlider | QSpinBox, value: int) -> None:
    """Set a control's value without its signals, and without disturbing what is being typed."""
    if control.value() != value:
        with QSignalBlocker(control):
            control.setValue(value)


class Choice(QComboBox):
    """A drop-down list of values, each with its text."""

    chosen = Signal(object)

    def __init__(self, options: Mapping[Any, str], name: str, explanation: str = "") -> None:
        super().__init__()
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.set_options(options)
        self.activated.connect(lambda: self.chosen.emit(self.value))
        describe(self, name, explanation)

    def set_options(self, options: Mapping[Any, str]) -> None:
        self._values = list(options)
        self.clear()
        self.addItems(list(options.values()))

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def show_value(self, value: object) -> None:
        self.setCurrentIndex(self._values.index(value))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            icon("chevron-down").paint(
                painter, QRect(self.width() - 24, self.height() // 2 - 8, 16, 16)
            )


class Switch(QFrame):
    """A row of buttons of which one is down."""

    chosen = Signal(object)

    def __init__(self, options: Mapping[Any, str], name: str) -> None:
        super().__init__()
        self.setProperty("role", "switch")
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._group = QButtonGroup(self)
        self.buttons = {value: button(text) for value, text in options.items()}
        for each in self.buttons.values():
            each.setCheckable(True)
            self._group.addButton(each)
        self.show_value(next(iter(options)))
        self._group.buttonClicked.connect(lambda: self.chosen.emit(self.value))
        self.setLayout(row(*self.buttons.values(), gap=0))

    @property
    def value(self) -> Any:
        return next(value for value, each in self.buttons.items() if each.isChecked())

    def show_value(self, value: object) -> None:
        self.buttons[value].setChecked(True)


class CountSlider(QWidget):
    """A slider and a box for a count. Small counts get more of the slider's length."""

    chosen = Signal(int)
    STEPS = 10_000

    def __init__(self, name: str, explanation: str, least: int = 1) -> None:
        super().__init__()
        self._least = least
        self.slider = slider(0, self.STEPS, 0, name, explanation)
        self.box = spin_box(least, least, least, name, explanation)
        self.slider.setPageStep(self.STEPS // 10)
        self.slider.actionTriggered.connect(self._slide)
        self.box.valueChanged.connect(self.chosen)
        self.setLayout(row((self.slider, 1), self.box, gap=12))

    def show_value(self, count: int, most: int) -> None:
        with QSignalBlocker(self.box):
            if self.box.maximum() != most:
                self.box.setMaximum(most)
        show_value(self.box, count)
        if not self.slider.isSliderDown():
            self.slider.setValue(
                round(self.STEPS * math.sqrt((count - self._least) / max(most - self._least, 1)))
            )

    def _slide(self) -> None:
        """An arrow key or a notch of the wheel moves the count by one, wherever the handle is."""
        position = self.slider.sliderPosition()
        move = position - self.slider.value()
        if 0 < abs(move) < 10 and not self.slider.isSliderDown():
            self.box.stepBy(1 if move > 0 else -1)
        else:
            self.box.setValue(
                self._least
                + round((self.box.maximum() - self._least) * (position / self.STEPS) ** 2)
            )
