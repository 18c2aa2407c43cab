"""The current query, its edits, its answer and the history of queries. No widgets."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from knn_studio.model.edits import NO_EDITS, Edits
from knn_studio.storage.images import Source
from knn_studio.ui.jobs import Job
from knn_studio.ui.state import MAX_K, Studio
from knn_studio.workflows.query import Neighbors, Query, Space

NEXT_IN_LINE = 8
HISTORY_LENGTH = 50


@dataclass(frozen=True, eq=False)
class Question:
    query: Query
    edits: Edits = NO_EDITS

    @property
    def edited(self) -> bool:
        return self.edits != NO_EDITS


@dataclass(frozen=True, eq=False)
class Answer:
    """One search, deep enough for every k, with all that produced it."""

    question: Question
    space: Space
    picture: np.ndarray
    pixels: np.ndarray
    seen: np.ndarray | None
    vector: np.ndarray
    neighbors: Neighbors


class Querying(QObject):
    """`asked` is the newest request, and `answer` the newest result under the current settings."""

    answer_changed = Signal()

    def __init__(self, parent: QObject, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self.asked: Question | None = None
        self.answer: Answer | None = None
        self.voters_only = True
        self._history: list[Question] = []
        self._position = -1
        self.job = Job(self)
        self.job.failed.connect(self._fall_back)
        studio.dataset_changed.connect(self._start_over)
        studio.space_changed.connect(self._search_again)
        studio.labels_changed.connect(self._search_again)

    def ask(self, source: int | Source) -> None:
        if self._studio.dataset:
            self._search(Question(Query.of(self._studio.dataset, source)))
        else:
            self._studio.failed.emit("A query needs a dataset to search. Open or drop one first.")

    def edit(self, **changes: Any) -> None:
        if self.asked:
            self._search(replace(self.asked, edits=replace(self.asked.edits, **changes)))

    def undo_edits(self) -> None:
        if self.asked:
            self._search(Question(self.asked.query))

    def set_voters_only(self, voters_only: bool) -> None:
        self.voters_only = voters_only
        self._search_again()

    def can_step(self, step: int) -> bool:
        return 0 <= self._position + step < len(self._history)

    def step(self, step: int) -> None:
        """Go back (-1) or forward (1) in the history."""
        if self.can_step(step):
            self._position += step
            self._search(self._history[self._position])

    def _start_over(self) -> None:
        self._history, self._position, self.voters_only = [], -1, True
        self.asked = self.answer = None
        self.job.cancel()
        self.answer_changed.emit()

    def _search_again(self) -> None:
        self.answer = None
        if self.asked:
            self._search(self.asked)
        self.answer_changed.emit()

    def _search(self, question: Question) -> None:
        space, voters_only = self._studio.space, self.voters_only
        self.asked = question = replace(question, query=question.query.under(space.dataset))

        def search() -> Answer:
            picture, pixels = question.query.edited(question.edits)
            candidates = space.candidates(question.query, voters_only)
            vector = space.vector(question.query, question.edits)
            neighbors = space.nearest(vector, MAX_K + NEXT_IN_LINE, candidates)
            cropped = question.edits.cropped(picture)
            seen = space.embedding.features.sees(cropped, pixels)
            return Answer(question, space, picture, pixels, seen, vector, neighbors)

        self.job.start(search, self._accept)

    def _accept(self, answer: Answer) -> None:
        """A query enters the history only once it has an answer, so a bad file never does."""
        question, history = answer.question, self._history
        if history and history[self._position].query.source == question.query.source:
            history[self._position] = question
        else:
            self._history = [*history[: self._position + 1], question][-HISTORY_LENGTH:]
            self._position = len(self._history) - 1
        self.answer = answer
        self._studio.limit_k(len(answer.neighbors))
        self.answer_changed.emit()

    def _fall_back(self, message: str) -> None:
        failed, self.asked = self.asked, self._history[self._position] if self._history else None
        self._studio.failed.emit(message)
        if self.answer is None and self.asked is not failed:
            self._search_again()
