"""The views in the rail. Each is imported and built when it is first needed."""

from dataclasses import dataclass
from importlib import import_module

from knn_studio.ui.context import View


@dataclass(frozen=True)
class Page:
    """`invitation` is the view's entry in a thumbnail's menu, if it works on one image."""

    title: str
    glyph: str
    invitation: str = ""

    def load(self) -> type[View]:
        module = import_module(f"knn_studio.ui.{self.title.lower()}.view")
        return getattr(module, f"{self.title}View")


PAGES = (
    Page("Explore", "image-search-outline", "Find its neighbors"),
    Page("Evaluate", "chart-line"),
    Page("Audit", "clipboard-check-outline"),
    Page("Segment", "palette-outline", "Split it by k-means"),
    Page("CNN", "layers-triple-outline", "Run filters and a CNN on it"),
    Page("Patches", "view-grid-plus-outline", "Slide a window over it"),
)
