"""Colors, light and dark, and the style sheet made from them."""

from dataclasses import asdict, dataclass
from string import Template

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from knn_studio.storage.resources import resource

THEMES = ("system", "light", "dark")


@dataclass(frozen=True)
class Colors:
    page: str
    panel: str
    raised: str
    line: str
    text: str
    muted: str
    faint: str
    accent: str
    good: str
    bad: str


DARK = Colors(
    *("#16181d", "#1f2229", "#2f343f", "#343945"),
    *("#e9ebf0", "#9ba3b2", "#4d5464", "#74a7ff", "#56c596", "#ff8f80"),
)
LIGHT = Colors(
    *("#eef0f4", "#ffffff", "#dfe3ea", "#d2d7e0"),
    *("#1b1f27", "#5b6472", "#b4bbc8", "#2563d9", "#0d7a4f", "#c0392b"),
)
# Okabe and Ito's colors, then Paul Tol's: both sets are made for color-blind eyes.
CLASS_COLORS = (
    *("#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#e3d534", "#0072b2"),
    *("#d55e00", "#a3b5e8", "#aa4499", "#999933", "#99ddc8", "#ffaabb"),
)


def is_dark() -> bool:
    return QApplication.palette().window().color().lightness() < 128


def colors() -> Colors:
    return DARK if is_dark() else LIGHT


def class_color(label: int) -> QColor:
    """The one color of a class. Past the fixed ones, hues step by the golden angle."""
    if label < 0:
        return QColor(colors().faint)
    if label < len(CLASS_COLORS):
        return QColor(CLASS_COLORS[label])
    return QColor.fromHslF(label * 0.381966 % 1, 0.62, (0.42, 0.56, 0.7)[label % 3])


def rgba(color: QColor | str) -> tuple[int, int, int, int]:
    color = QColor(color)
    return color.red(), color.green(), color.blue(), color.alpha()


def class_colors(labels: np.ndarray) -> np.ndarray:
    """The (n, 3) uint8 colors of (n,) classes."""
    return np.array([rgba(class_color(label)) for label in labels.tolist()], np.uint8)[:, :3]


def ink(color: QColor) -> QColor:
    """A color's shade that is legible as text on the current theme."""
    hue, saturation, lightness = color.hslHueF(), color.hslSaturationF(), color.lightnessF()
    if not is_dark():
        return QColor.fromHslF(hue, saturation, min(lightness, 0.34))
    return color if lightness > 0.44 else QColor.fromHslF(hue, min(saturation, 0.65), 0.48)


def apply_theme(theme: str) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_light = app.styleHints().colorScheme() == Qt.ColorScheme.Light
    chosen = LIGHT if theme == "light" or (theme == "system" and system_is_light) else DARK
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.raised), QColor(chosen.page))
    for color, roles in (
        (chosen.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (chosen.panel, (role.Base, role.AlternateBase, role.ToolTipBase, role.HighlightedText)),
        (chosen.accent, (role.Highlight, role.Link, role.Accent)),
        (chosen.muted, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    app.setPalette(palette)
    app.setStyleSheet(Template(resource("style.qss").read_text("utf-8")).substitute(asdict(chosen)))
