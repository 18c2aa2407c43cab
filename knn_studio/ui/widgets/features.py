"""The drop-down list of feature sets."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog

from knn_studio.ui.state import Studio
from knn_studio.ui.widgets.controls import Choice
from knn_studio.ui.widgets.text import tooltip
from knn_studio.workflows.features.catalog import BUILT_IN

FILE, FOLDER = object(), object()
KINDS = "Encoders and embeddings (*.onnx *.npy *.npz *.safetensors)"


class FeatureChoice(Choice):
    """Shows the features in use, and not those asked for, until `show_features` is called."""

    wanted = Signal(str)

    def __init__(self, studio: Studio, name: str) -> None:
        super().__init__({}, name, "What is compared, and so what similar means.")
        self._studio = studio
        self.setMaximumWidth(170)
        self.show_features("pixels")
        self.chosen.connect(self._ask)

    def show_features(self, name: str) -> None:
        self._shown = name
        known = BUILT_IN | {key: each.features for key, each in self._studio.embeddings.items()}
        titles = {key: features.title for key, features in known.items()}
        self.set_options({**titles, FILE: "From a file…", FOLDER: "From a folder…"})
        tips = [features.explanation for features in known.values()]
        tips += ["An ONNX encoder, embeddings or a trained CNN.", "Weights that you downloaded."]
        for place, tip in enumerate(tips):
            self.setItemData(place, tooltip(tip), Qt.ItemDataRole.ToolTipRole)
        self.show_value(name)

    def _ask(self, choice: object) -> None:
        self.show_value(self._shown)
        if choice is FILE:
            choice = QFileDialog.getOpenFileName(self, "Choose features", filter=KINDS)[0]
        elif choice is FOLDER:
            choice = QFileDialog.getExistingDirectory(self, "Choose a folder of weights")
        if choice:
            self.wanted.emit(choice)
