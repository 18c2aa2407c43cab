"""The views in the rail. Each is imported and built when it is first needed."""

from dataclasses import dataclass
from importlib import import_module

from knn_studio.ui.context import View


@dataclass(frozen=True)
class Page:
    """`invitation` is the view's entry in a thumbnail's menu, if it works on one image."""

    title: str
    glyph: str
    explanation: str
    invitation: str = ""

    def load(self) -> type[View]:
        module = import_module(f"knn_studio.ui.{self.title.lower()}.view")
        return getattr(module, f"{self.title}View")


PAGES = (
    Page(
        "Explore",
        "image-search-outline",
        "k-NN finds the k training images nearest to a query, and lets them vote on its class. "
        "Pick an image, then move k, the distance or the features and watch the vote change.",
        "Find its neighbors",
    ),
    Page(
        "Evaluate",
        "chart-line",
        "Leave-one-out classifies each training image by all the others, which is a fair way to "
        "choose k. The test images only check that choice. Click any figure to see its images.",
    ),
    Page(
        "Audit",
        "clipboard-check-outline",
        "Neighbors give a dataset's faults away: copies are very near, outliers are far, and a "
        "wrong label sits among another class. Your edits are saved apart from your files.",
    ),
    Page(
        "Segment",
        "palette-outline",
        "k-means treats each pixel as a point in color space. It gives each to its nearest center, "
        "moves every center to the mean of its pixels, and repeats until nothing changes.",
        "Split it by k-means",
    ),
    Page(
        "CNN",
        "layers-triple-outline",
        "A convolution slides a small filter over the image, and pooling shrinks the result. A CNN "
        "stacks these steps and learns the filters from labeled images.",
        "Run filters and a CNN on it",
    ),
    Page(
        "Patches",
        "view-grid-plus-outline",
        "A window slides over each image, and each position becomes a row of a table. An ordinary "
        "classifier learns from the rows, and an image's windows then vote on its class.",
        "Slide a window over it",
    ),
)
