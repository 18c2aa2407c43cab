"""The prediction, the vote bars and the strip of votes as k grows."""

from PySide6.QtWidgets import QWidget

from knn_studio.model.votes import Tally
from knn_studio.ui.context import Context
from knn_studio.ui.explore.strip import VoteStrip
from knn_studio.ui.querying import Answer
from knn_studio.ui.widgets.bars import Bar, Bars
from knn_studio.ui.widgets.headline import Headline
from knn_studio.ui.widgets.layouts import column
from knn_studio.ui.widgets.text import label
from knn_studio.workflows.wording import counted


class Verdict(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._studio, self._querying = context.studio, context.querying
        self.headline, self.bars, self.strip = Headline(), Bars("Votes"), VoteStrip()
        self._caption = label("Votes as k grows", "caption")
        self.setLayout(column(self.headline, (self.bars, 1), 4, self._caption, self.strip, gap=0))
        self.strip.chosen.connect(self._studio.set_k)
        for signal in (self._studio.vote_changed, self._querying.answer_changed):
            signal.connect(self._refresh)
        self._querying.job.busy_changed.connect(self._refresh)

    def _refresh(self) -> None:
        answer, studio = self._querying.answer, self._studio
        vote = Tally((), (), ())
        if answer is None:
            self.headline.show_text("Searching…" if self._querying.job.busy else "")
        elif not answer.neighbors:
            self.headline.show_text("No other image to compare with")
        elif not self._querying.voters_only:
            self.headline.show_text("Similar images", support="no vote")
        elif vote := answer.neighbors.vote(studio.k, studio.weighting):
            self._announce(answer, vote)
        else:
            self.headline.show_text("A vote needs labels")
        self.bars.set_bars(self._bars(answer, vote) if answer and vote else [])
        self.strip.show_votes(answer if vote else None, studio.k, studio.weighting)
        advice = "Put each class in a folder of its own, or give images a class with L."
        unlabeled = answer and answer.neighbors and self._querying.voters_only
        self._caption.setText("Votes as k grows" if vote else advice if unlabeled else "")
        self._caption.setWordWrap(not vote)

    def _announce(self, answer: Answer, vote: Tally) -> None:
        support = f"{vote.counts[0]} of {counted(sum(vote.counts), 'vote')}"
        if self._studio.weighting == "distance":
            support = f"{vote.shares[0]:.0%} of the weight"
        if vote.tied:
            support = f"tie, nearest wins · {support}"
        name = answer.space.dataset.classes[vote.winner]
        self.headline.show_verdict(name, vote.winner, support, answer.question.query)

    def _bars(self, answer: Answer, vote: Tally) -> list[Bar]:
        """The voting classes, then those next in line, so that bars grow rather than pop up."""
        classes, equal = answer.space.dataset.classes, self._studio.weighting == "equal"
        voted = list(zip(vote.labels, vote.counts, vote.shares, strict=True))
        coming = dict.fromkeys([*answer.neighbors.labels.tolist(), *range(len(classes))[:3]])
        voted += [(other, 0, 0.0) for other in coming if other not in vote.labels]
        return [
            Bar(each, classes[each], share, str(count) if equal else f"{share:.0%}")
            for each, count, share in voted
        ]
