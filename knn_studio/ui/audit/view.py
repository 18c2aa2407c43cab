"""The Audit view: pick a list, move its cut-off, and review it by keyboard."""

from PySide6.QtGui import QHideEvent, QShowEvent

from knn_studio.model.votes import UNLABELED
from knn_studio.ui.audit.detail import Detail
from knn_studio.ui.audit.leaks import LeakCost
from knn_studio.ui.audit.rows import Rows
from knn_studio.ui.audit.state import Auditing, Topic
from knn_studio.ui.context import Context, View
from knn_studio.ui.widgets.controls import CountSlider, Switch
from knn_studio.ui.widgets.layouts import column, frame, row, stack
from knn_studio.ui.widgets.menu import menu_button
from knn_studio.ui.widgets.notice import Banner, Placeholder, ProgressBanner
from knn_studio.ui.widgets.review import export_entries, review_entries
from knn_studio.ui.widgets.saving import save_as
from knn_studio.ui.widgets.text import label
from knn_studio.workflows.audit import estimate_seconds
from knn_studio.workflows.report import write_report
from knn_studio.workflows.wording import duration

TOPICS: dict[Topic, tuple[str, str]] = {
    "duplicates": (
        "Duplicates",
        "Copies, also resized, mirrored or turned. The first is the one to keep.",
    ),
    "leaks": ("Leaks", "Test images with a twin among the training images flatter every score."),
    "labels": ("Labels", "Images whose neighbors, shown beside them, mostly have another class."),
    "outliers": ("Outliers", "Images that are far from even their nearest neighbors."),
    "blanks": ("Blank", "Images with next to nothing in them."),
    "unlabeled": (
        "Unlabeled",
        "Label a few with L, and their neighbors get suggestions to accept with A.",
    ),
}


class AuditView(View):
    hint = "Arrows move, Shift selects. K keeps, X excludes, L relabels, A accepts. Ctrl+Z undoes"
    takes_images = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.state = state = Auditing(self, context)
        self._chosen = False
        self._suggested: dict[int, int] = {}
        self.topic = Switch({topic: title for topic, (title, _) in TOPICS.items()}, "List")
        self.cutoff = CountSlider("Cut-off", "How far down the ranking to look.", least=0)
        self.cutoff.setFixedWidth(210)
        self.rows, self.leaks = Rows(context), LeakCost(context, state)
        self.detail = Detail(context, review_entries(context, self, lambda: self))
        self.about, self.waiting = label(role="muted", wrap=True), Placeholder()
        self.unfinished, copying = Banner("notice"), context.job(self)
        self.export = menu_button(
            "Export",
            [("Save an HTML report…", "", self._report), *export_entries(context, self, copying)],
            "primary",
        )
        header = row(
            3,
            (column(self.about, self.leaks, gap=2), 1),
            label("Look at the top", "muted"),
            self.cutoff,
            6,
        )
        findings = frame(column(header, (self.rows, 1), margin=(12, 10, 6, 6)), "card")
        body = column(
            row(self.topic, ..., self.export), (row((findings, 1), self.detail, gap=10), 1), gap=10
        )
        self._pages = stack(self.waiting, frame(body))
        progress = (ProgressBanner(state.job), ProgressBanner(copying))
        self.setLayout(column(self.unfinished, (self._pages, 1), *progress, gap=0))
        self.first_focus = self.rows

        self.topic.chosen.connect(self._choose)
        self.cutoff.chosen.connect(lambda count: state.set_cutoff(self.topic.value, count))
        self.rows.selection_changed.connect(self._show_detail)
        self.rows.activated.connect(
            lambda at: context.view_wanted.emit("Explore", self.rows.tile_at(at).source)
        )
        state.changed.connect(self._refresh)
        state.job.busy_changed.connect(self._refresh)

    def selection(self) -> list[int]:
        return self.rows.selected_items()

    def suggestion(self, item: int) -> int:
        return self._suggested.get(item, UNLABELED)

    def _choose(self) -> None:
        self._chosen = True
        self._refresh()
        self.rows.setFocus()

    def _refresh(self) -> None:
        state, was_waiting = self.state, self.waiting.isVisible()
        pending = {topic: state.pending(topic) for topic in TOPICS}
        dataset, self._chosen = self.context.studio.dataset, self._chosen and bool(state.audit)
        for topic, each in self.topic.buttons.items():
            each.setText(f"{TOPICS[topic][0]}  {len(pending[topic]):,}")
        self.topic.buttons["leaks"].setVisible(bool(dataset and dataset.test))
        self.topic.buttons["unlabeled"].setVisible(
            bool(pending["unlabeled"]) or self.topic.value == "unlabeled"
        )
        if state.audit and not self._chosen:
            self._chosen = True
            self.topic.show_value(next((topic for topic in TOPICS if pending[topic]), "labels"))
        topic = self.topic.value
        done = state.cutoff(topic) - len(pending[topic])
        calls = state.closest_calls(topic)
        about = "Nothing is flagged. These come closest." if calls else TOPICS[topic][1]
        self.about.setText(about + f" Already reviewed: {done:,}." * bool(done))
        self.leaks.setVisible(topic == "leaks")
        self.cutoff.show_value(state.cutoff(topic), state.reach(topic))
        more = state.cutoff(topic) < state.reach(topic)
        self.rows.empty_text = "Nothing to review." + " The slider looks further down." * more
        self.rows.show_findings(topic, calls or pending[topic])
        self._suggested = self.rows.suggestions()
        self._show_detail()
        self._pages.setCurrentIndex(int(bool(state.audit)))
        if was_waiting and state.audit and self.isVisible():
            self.rows.setFocus()
        self._show_progress()

    def _show_progress(self) -> None:
        state, studio = self.state, self.context.studio
        self.unfinished.hide()
        self.waiting.setText(
            "Comparing the images with each other…" if state.job.busy or state.survey else ""
        )
        if state.job.busy or not studio.dataset or not self.isVisible():
            return
        if not state.survey:
            self.unfinished.offer("The audit has stopped.", "Start again", state.start)
        elif state.sample:
            message = f"Only a random sample of {state.sample:,} images is checked. All take "
            message += f"{duration(estimate_seconds(studio.space))}."
            self.unfinished.offer(message, "Check all", lambda: state.start(whole=True))

    def _show_detail(self) -> None:
        finding, items = self.rows.finding, self.selection()
        if not (finding and items):
            self.detail.show_items("", (), False)
            return
        other = [item for item in finding.items if item != items[0]][:1]
        heading = f"{len(items):,} selected" if len(items) > 1 else self.rows.title(finding)
        self.detail.show_items(heading, [items[0], *other], self.suggestion(items[0]) >= 0)

    def _report(self) -> None:
        audit, dataset = self.state.audit, self.context.studio.dataset
        assert audit and dataset
        counts = {kind: self.state.cutoff(kind) for kind in audit.lists}
        save_as(
            self.context,
            self,
            f"{dataset.name}-audit.html",
            lambda path: write_report(path, dataset, audit, counts),
        )

    def showEvent(self, event: QShowEvent) -> None:
        self.state.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.state.set_active(False)
