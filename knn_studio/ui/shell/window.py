"""The main window: it holds the views, the banners and the status line."""

from functools import partial

from PySide6.QtCore import QByteArray, QPoint, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QMainWindow,
    QMenu,
    QStackedWidget,
)

from knn_studio.model.steps import Progress
from knn_studio.storage.images import Source
from knn_studio.ui.context import Context, View
from knn_studio.ui.jobs import Job
from knn_studio.ui.settings import Settings
from knn_studio.ui.shell import drops
from knn_studio.ui.shell.intake import Intake
from knn_studio.ui.shell.menus import build_menus
from knn_studio.ui.shell.mosaic import Mosaic
from knn_studio.ui.shell.pages import PAGES
from knn_studio.ui.shell.rail import Rail
from knn_studio.ui.shell.topbar import TopBar
from knn_studio.ui.theme import THEMES, apply_theme
from knn_studio.ui.widgets.layouts import column, frame, row, stack
from knn_studio.ui.widgets.menu import fill_menu
from knn_studio.ui.widgets.notice import Banner, ProgressBanner
from knn_studio.ui.widgets.review import review_entries
from knn_studio.ui.widgets.text import Elided

# Under several banners a view gives way, or the window would outgrow a small screen.
LEAST_HEIGHT = 320


class Window(QMainWindow):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.set_theme(settings.read("theme", THEMES[0], THEMES))
        self.context = Context(self, settings)
        studio = self.context.studio
        self.intake, self.exporting = Intake(self), self.context.job(self)
        self.topbar, self.rail = TopBar(self.context, build_menus(self)), Rail()
        self.error = Banner("error")
        self.explanation = Banner("notice")
        self.offer = Banner("notice")
        self.mosaic = Mosaic()
        featurings = {self.context.featuring: self.offer, self.context.comparing: Banner("notice")}
        self._offers = frame(column(*featurings.values()))
        jobs = [studio.loading, self.intake.fetching, self.exporting]
        jobs += [each.job for each in featurings]
        self.progress = [ProgressBanner(job) for job in jobs]
        self._pages = QStackedWidget()
        self._hint, self._status = Elided(role="caption"), Elided(role="caption")
        self._stage = stack(self._pages, self.mosaic)
        self._stage.setMinimumHeight(LEAST_HEIGHT)
        # Progress goes below, where its coming and going moves nothing from under the pointer.
        notices = (self.error, self.explanation, self._offers)
        page = column(*notices, (self._stage, 1), *self.progress, gap=0, margin=12)
        footer = frame(row(self._hint, ..., self._status, margin=(12, 5, 12, 5)), "bar")
        body = row(self.rail, (page, 1), gap=0)
        self.setCentralWidget(frame(column(self.topbar, (body, 1), footer, gap=0)))
        self.setWindowTitle("kNN Studio")
        self.setAcceptDrops(True)
        if not self.restoreGeometry(settings.read("geometry", QByteArray())):
            self.resize((self.screen().availableSize() - QSize(0, 48)).boundedTo(QSize(1440, 900)))

        self.rail.group.idClicked.connect(lambda number: self.show_view(PAGES[number].title))
        self.rail.help.clicked.connect(self.explain)
        self.context.menu_wanted.connect(self._offer_views)
        self.context.image_wanted.connect(self.intake.choose_image)
        self.context.querying.job.busy_changed.connect(self._dismiss_error)
        studio.loading.busy_changed.connect(self._dismiss_error)
        self.context.told.connect(self._hint.setText)
        studio.loading.progressed.connect(self._preview_dataset)
        studio.loading.started.connect(self._end_preview)
        studio.loading.busy_changed.connect(self._end_preview)
        for featuring, banner in featurings.items():
            featuring.offered.connect(banner.offer)
            featuring.withdrawn.connect(banner.hide)
        self.context.view_wanted.connect(self._send)
        self.context.editing.told.connect(self._hint.setText)
        studio.failed.connect(self.error.report)
        studio.dataset_changed.connect(self._name_window)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.show_view("Explore")

    @property
    def view(self) -> View:
        view = self._pages.currentWidget()
        assert isinstance(view, View)
        return view

    def show_view(self, title: str) -> View:
        """Switch to a view, which is built when it is first shown."""
        number = [page.title for page in PAGES].index(title)
        kind = PAGES[number].load()
        view = self._pages.findChild(kind)
        if view is None:
            self._pages.addWidget(view := kind(self.context))
            view.status_changed.connect(self._show_status)
        self._pages.setCurrentWidget(view)
        self.error.hide()
        self.rail.group.button(number).setChecked(True)
        self.explanation.message.setText(PAGES[number].explanation)
        self.topbar.show_controls(view.controls)
        for field in self.findChildren(QLineEdit):
            field.setAcceptDrops(False)  # A drop anywhere is for the window.
        self._show_status()
        self._offers.setVisible(view.controls is None)
        (view.first_focus or view).setFocus()
        return view

    def explain(self) -> None:
        self.explanation.setVisible(self.explanation.isHidden())

    def set_theme(self, theme: str) -> None:
        self.theme = theme
        self._settings.setValue("theme", theme)
        apply_theme(theme)

    def _offer_views(self, source: int | Source, where: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for page in PAGES:
            if page.invitation:
                menu.addAction(page.invitation, partial(self._send, page.title, source))
        if source in self.view.selection():
            fill_menu(menu, [None, *review_entries(self.context, self, lambda: self.view)])
        menu.popup(where)

    def _send(self, title: str, source: int | Source | None) -> None:
        view = self.show_view(title)
        if source is not None:
            view.take(source)

    def _preview_dataset(self, now: Progress) -> None:
        if now.partial is not None and self.progress[0].isVisible():
            self._stage.setCurrentWidget(self.mosaic)
            self.mosaic.extend(now.partial)

    def _end_preview(self) -> None:
        self._stage.setCurrentWidget(self._pages)
        self.mosaic.images = []

    def _show_status(self) -> None:
        self._hint.setText(self.view.hint)
        self._status.setText(self.view.status)

    def _name_window(self) -> None:
        self.setWindowTitle(f"{self.topbar.title.text()} — kNN Studio")

    def _dismiss_error(self, busy: bool) -> None:
        if busy:
            self.error.hide()

    def _follow_system(self) -> None:
        apply_theme(self.theme)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if drops.offers_something(event.mimeData()):
            # Never accept a move: the file manager would delete the user's file.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.intake.take(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.explanation.hide()
            self.error.hide()
        super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        steps = {Qt.MouseButton.BackButton: -1, Qt.MouseButton.ForwardButton: 1}
        if event.button() in steps:
            self.context.querying.step(steps[event.button()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self._settings.setValue("geometry", self.saveGeometry())
        self._settings.sync()
        self.hide()
        for job in self.findChildren(Job):
            job.close()
