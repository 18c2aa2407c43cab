"""The menu of pictures for a view that works on one."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QPushButton

from knn_studio.storage.images import Source, to_png
from knn_studio.ui.context import Context
from knn_studio.ui.widgets.menu import menu_button
from knn_studio.workflows.segment import bundled_pictures


def current_query(context: Context) -> int | Source | None:
    """The query as it is shown in Explore, edits included."""
    answer, asked = context.querying.answer, context.querying.asked
    if answer and answer.question.edited:
        return to_png(answer.question.edits.cropped(answer.picture))
    return asked.query.source if asked else None


def picture_chooser(context: Context, take: Callable[[int | Source], object]) -> QPushButton:
    random = np.random.default_rng(0)

    def take_query() -> None:
        if (source := current_query(context)) is not None:
            take(source)

    def take_any() -> None:
        """A test image if there is one, since no model has seen those."""
        if dataset := context.studio.dataset:
            take(
                int(random.integers(dataset.train_count if dataset.test else 0, len(dataset.items)))
            )

    return menu_button(
        "Picture",
        [
            ("The current query", "", take_query),
            ("Another from the dataset", "N", take_any),
            ("Choose a file…", "", context.image_wanted.emit),
            None,
            *((name, "", partial(take, file)) for name, file in bundled_pictures().items()),
        ],
    )
