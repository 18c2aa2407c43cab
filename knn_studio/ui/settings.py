"""What the window remembers, in an INI file in the user's configuration folder."""

from collections.abc import Container
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_config_path
from PySide6.QtCore import QObject, QSettings

T = TypeVar("T")
VERSION = 1
RECENT_COUNT = 8


class Settings(QSettings):
    def __init__(self, parent: QObject | None = None, file: Path | None = None) -> None:
        file = file or user_config_path("knn-studio", appauthor=False) / "settings.ini"
        super().__init__(str(file), QSettings.Format.IniFormat, parent)
        if not self.contains("version"):
            self.setValue("version", VERSION)

    def read(self, key: str, default: T, allowed: Container[Any] | None = None) -> T:
        """The stored value, unless it is missing or not allowed."""
        value: Any = self.value(key, default, type=type(default))
        return value if allowed is None or value in allowed else default

    @property
    def recent(self) -> list[Path]:
        """Datasets, the last opened first."""
        return [Path(str(path)) for path in self.read("recent", list[str]())]

    def remember(self, dataset: Path) -> None:
        paths = dict.fromkeys([dataset, *self.recent])
        self.setValue("recent", [str(path) for path in paths][:RECENT_COUNT])
