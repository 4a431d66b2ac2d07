"""The main window: it puts the parts together, and holds no feature of its own."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from lfviewer.gui import menus
from lfviewer.gui.canvas.area import CanvasArea, FocusBar
from lfviewer.gui.canvas.tool_bar import ToolBar
from lfviewer.gui.canvas.tools import make_tools
from lfviewer.gui.commands import Commands
from lfviewer.gui.controllers import Controllers
from lfviewer.gui.docks import Docks
from lfviewer.gui.model.observable import follow
from lfviewer.gui.model.state import State
from lfviewer.gui.model.work import Status
from lfviewer.gui.panels.adjust import AdjustPanel
from lfviewer.gui.panels.camera import CameraPanel
from lfviewer.gui.panels.check import CheckPanel
from lfviewer.gui.panels.depth import DepthPanel
from lfviewer.gui.panels.export import ExportPanel
from lfviewer.gui.panels.layers import LayersPanel
from lfviewer.gui.panels.style import StylePanel
from lfviewer.gui.panels.views import ViewsPanel
from lfviewer.gui.status import NoticeBar, StatusBar
from lfviewer.gui.theme import icon
from lfviewer.gui.welcome import Welcome
from lfviewer.gui.widgets.basics import finish_typing

_FIRST_SIZE = QSize(1440, 900)


class MainWindow(QMainWindow):
    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        self.state = state = State()
        self._settings = settings
        for name, remembered in vars(state.preferences).items():
            remembered.set(tuple(settings.value(name, [], list)))  # type: ignore[arg-type]
            remembered.follow(lambda paths, name=name: settings.setValue(name, list(paths)))
        self.controllers = controllers = Controllers(state, self)
        self.commands = Commands(state, controllers, self)
        self._may_close = False
        self._build_middle()
        self._build_docks()
        self.status = StatusBar(state, controllers.tasks)
        self.setStatusBar(self.status)
        menus.fill_menu_bar(self, state, self.commands, controllers.opening.open, self.docks.menu)
        self.setWindowIcon(icon("lfviewer"))
        self.setAcceptDrops(True)
        if not self.restoreGeometry(self._stored_layout("geometry")):
            self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize()))
        for part in (self._workspace, *self.docks.all[:3]):
            part.grab()  # a first painting is slow, and would stall the first opening
        follow(self._show_page, state.work.loaded, state.work.arriving)
        state.work.status.follow(self._show_title)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        """Several views dropped together open their folder, as the first of them does."""
        first = next(url for url in event.mimeData().urls() if url.isLocalFile())
        # A question asked within the drop would freeze the program that it came from.
        QTimer.singleShot(
            0, self, partial(self.controllers.opening.open, Path(first.toLocalFile()))
        )

    def changeEvent(self, event: QEvent) -> None:
        # A dialog that comes up during a drag swallows its end, and jobs would wait for ever.
        if event.type() == QEvent.Type.ActivationChange and not self.isActiveWindow():
            self.state.work.dragging.set(False)
        super().changeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:  # wherever the keyboard's focus is
            self.state.canvas.tool.set(None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.notice_bar.float_in_place()

    def closeEvent(self, event: QCloseEvent) -> None:
        finish_typing()
        if not self._may_close and self.controllers.exporting.may_be_cut_short():
            self.controllers.documents.when_safe(self._allow_closing)
        event.setAccepted(self._may_close)
        if self._may_close:
            self._settings.setValue("geometry", self.saveGeometry())
            self._settings.setValue("docks", self.docks.arrangement)
            self.hide()  # a loss evaluation may still have to end
            self.controllers.shut_down()

    def _allow_closing(self) -> None:
        self._may_close = True
        self.close()  # Qt ignores it within `closeEvent`, and needs it after a save

    def _build_middle(self) -> None:
        self.welcome = Welcome(
            self.commands.file, self.state.preferences.recent_files(), self.controllers.opening.open
        )
        tools = make_tools(self.state, self.controllers, self.commands)
        self.canvas, self.focus_bar = CanvasArea(self.state, tools), FocusBar(self.state)
        self.tool_bar = ToolBar(self.state.canvas, tools, self.focus_bar)
        self.canvas.picture.focus_asked.connect(self.controllers.autofocus.focus_on_pin)
        self._workspace = QWidget()
        self._workspace.setObjectName("workspace")
        column = QVBoxLayout(self._workspace)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(menus.header(self.commands))
        column.addWidget(self.canvas, stretch=1)
        column.addWidget(self.tool_bar)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._workspace)
        self.setCentralWidget(self._pages)
        self.notice_bar = NoticeBar(self.state, self)

    def _build_docks(self) -> None:
        state, commands = self.state, self.commands
        self.views_panel = ViewsPanel(state, self.controllers.opening)
        self.depth_panel = DepthPanel(state, commands.view.estimate_depth)
        self.depth_panel.map.focus_asked.connect(self.controllers.autofocus.focus_on_pin)
        self.panels: dict[str, QWidget] = {
            "Camera": CameraPanel(state),
            "Adjust": AdjustPanel(state, commands),
            "Layers": LayersPanel(state, commands, lambda: self.docks.named("Style").raise_()),
            "Style": StylePanel(state, self.controllers, commands),
            "Check": CheckPanel(state, commands),
            "Export": ExportPanel(state, commands),
        }
        left = {"Views": self.views_panel, "Depth": self.depth_panel}
        self.docks = Docks(self, left, self.panels, self._stored_layout("docks"))
        self.docks.named("Layers").visibilityChanged.connect(state.layers.panel_is_shown.set)
        state.canvas.tool.watch(
            lambda: self.docks.named("Layers").raise_() if state.canvas.is_selecting else None
        )

    def _show_page(self) -> None:
        state = self.state
        is_empty = state.work.document is None and state.work.arriving() is None
        page = self.welcome if is_empty else self._workspace
        if page is not self._pages.currentWidget():
            self._pages.setCurrentWidget(page)
            self.docks.set_shown(not is_empty)
        self._workspace.setEnabled(state.work.is_open)
        self.docks.set_enabled(state.work.is_open)
        if state.work.is_open:
            self.canvas.picture.setFocus()

    def _show_title(self, status: Status) -> None:
        self.setWindowTitle(f"{status.name}[*] – lfviewer" if status.name else "lfviewer[*]")
        self.setWindowModified(status.modified)

    def _stored_layout(self, name: str) -> QByteArray:
        stored = self._settings.value(name)
        return stored if isinstance(stored, QByteArray) else QByteArray()
