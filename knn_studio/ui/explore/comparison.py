"""The query's neighbors under a second feature set."""

import numpy as np

from knn_studio.ui.context import Context
from knn_studio.ui.explore.neighbors import NeighborRow
from knn_studio.ui.widgets.features import FeatureChoice
from knn_studio.workflows.features.base import Embedding
from knn_studio.workflows.query import Neighbors


class Comparison(NeighborRow):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Neighbors under the other features")
        self._featuring = context.comparing
        self._other, self.paired = "", True
        self._job = context.job(self)
        self.grid.empty_text = "Waiting for the other features…"
        self.choice = FeatureChoice(self._studio, "Features to compare with")
        self.header.insertWidget(0, self.choice)
        self.choice.wanted.connect(self._request)
        self._querying.answer_changed.connect(self._search)
        self._studio.dataset_changed.connect(self._forget)
        self.hide()

    def set_open(self, on: bool) -> None:
        self.setVisible(on)
        if on and not self._other and self._studio.embedding:
            current = self._studio.embedding.features.name
            self._request(
                next(name for name in [*self._studio.embeddings, "hog"] if name != current)
            )
        self._search()

    def _request(self, name: str) -> None:
        self._featuring.request(name, self._use)

    def _use(self, embedding: Embedding) -> None:
        self._other = embedding.features.name
        self.choice.show_features(embedding.features.name)
        self._search()

    def _forget(self) -> None:
        self._other = ""
        self.choice.show_features("pixels")
        self.set_open(not self.isHidden())

    def _search(self) -> None:
        self._job.cancel()
        self.show_neighbors(None)
        answer = self._querying.answer
        if answer and self._other and not self.isHidden():
            space = self._studio.space_of(self._studio.embeddings[self._other])
            question = answer.question
            near = answer.neighbors
            self._job.start(
                lambda: space.nearest(
                    space.vector(question.query, question.edits), len(near), near.candidates
                ),
                self.show_neighbors,
            )

    def describe(self, near: Neighbors, k: int) -> tuple[str, str]:
        answer, vote = self._querying.answer, near.vote(k, self._studio.weighting)
        assert answer
        shared = len(np.intersect1d(near.items[:k], answer.neighbors.items[:k]))
        verdict = f"says {answer.space.dataset.class_name(vote.winner)}" if vote else ""
        return verdict, f"{shared} of {k} neighbors in common"
