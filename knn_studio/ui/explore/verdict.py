"""The prediction, the vote bars and the strip of votes as k grows."""

from PySide6.QtCore import QRect, QRectF
from PySide6.QtWidgets import QWidget

from knn_studio.model.votes import UNLABELED, Tally
from knn_studio.ui.context import Context
from knn_studio.ui.explore.strip import VoteStrip
from knn_studio.ui.querying import Answer
from knn_studio.ui.theme import class_color, colors, ink
from knn_studio.ui.widgets.bars import Bar, Bars
from knn_studio.ui.widgets.icons import icon
from knn_studio.ui.widgets.layouts import column
from knn_studio.ui.widgets.painting import Canvas, Painter
from knn_studio.ui.widgets.text import counted, label, tooltip


class Headline(Canvas):
    """The winning class in large letters, with its support and a check against the given label."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(46)
        self.show_text("")

    def show_text(
        self,
        word: str,
        label: int = UNLABELED,
        support: str = "",
        check: str = "",
        ok: bool = False,
    ) -> None:
        self.word, self.label, self.support, self.check, self._ok = word, label, support, check, ok
        self.setAccessibleName(" ".join([word, support, check]))
        self.setToolTip(tooltip(*filter(None, [word, support, check])))
        self.update()

    def draw(self, painter: Painter, area: QRectF) -> None:
        theme, named = colors(), self.label != UNLABELED
        color = ink(class_color(self.label)) if named else theme.muted
        room = area.adjusted(0, 0, -area.width() * 0.42 if self.check else 0, 0)
        size = 32 if named and len(self.word) < 12 else 22
        left = painter.text(room, self.word, color, size=size, bold=named) + 16
        if not self.check:
            painter.text(area.adjusted(left, 6, 0, 0), self.support, size=14)
            return
        painter.text(QRectF(left, 4, area.width() - left, 20), self.support, size=14)
        glyph, shade = ("check", theme.good) if self._ok else ("close", theme.bad)
        icon(f"{glyph}-circle-outline", shade).paint(painter, QRect(int(left), 25, 15, 16))
        painter.text(QRectF(left + 19, 24, area.width() - left - 19, 18), self.check, theme.muted)


class Verdict(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._studio, self._querying = context.studio, context.querying
        self.headline, self.bars, self.strip = Headline(), Bars("Votes"), VoteStrip()
        self._caption = label("Votes as k grows", "caption")
        self.setLayout(column(self.headline, (self.bars, 1), self._caption, self.strip, gap=2))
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
            self.headline.show_text("A vote needs labels", support="use a folder for each class")
        self.bars.set_bars(self._bars(answer, vote) if answer and vote else [])
        self.strip.show_votes(answer if vote else None, studio.k, studio.weighting)
        self._caption.setVisible(bool(vote))

    def _announce(self, answer: Answer, vote: Tally) -> None:
        dataset, given = answer.space.dataset, answer.question.query.label
        support = f"{vote.counts[0]} of {counted(sum(vote.counts), 'vote')}"
        if self._studio.weighting == "distance":
            support = f"{vote.shares[0]:.0%} of the weight"
        if vote.tied:
            support = f"a tie, won by the nearest · {support}"
        ok = given == vote.winner
        check = "matches its label" if ok else f"its label is {dataset.class_name(given)}"
        name = dataset.classes[vote.winner]
        self.headline.show_text(name, vote.winner, support, check if given >= 0 else "", ok)

    def _bars(self, answer: Answer, vote: Tally) -> list[Bar]:
        """The voting classes, then those next in line, so that bars grow rather than pop up."""
        classes, equal = answer.space.dataset.classes, self._studio.weighting == "equal"
        voted = list(zip(vote.labels, vote.counts, vote.shares, strict=True))
        coming = dict.fromkeys(answer.neighbors.labels.tolist())
        voted += [(other, 0, 0.0) for other in coming if other not in vote.labels]
        return [
            Bar(each, classes[each], share, str(count) if equal else f"{share:.0%}")
            for each, count, share in voted
        ]
