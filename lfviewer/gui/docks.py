"""The panels' places around the picture."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDockWidget, QLabel, QMainWindow, QScrollArea, QTabWidget, QWidget

from lfviewer.gui.widgets.basics import throttled

_LEFT, _RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
_LEFT_WIDTH, _RIGHT_WIDTH = 264, 312
_LEFT_HEIGHTS = [300, 400]


class _Grip(QLabel):
    def __init__(self) -> None:
        super().__init__(objectName="dock")
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setToolTip("Drag to move this panel")

    def sizeHint(self) -> QSize:
        return QSize(0, 28 if self.text() else 8)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class Docks:
    """Panels on the `left` are stacked, and those on the `right` are tabs."""

    def __init__(
        self, window: QMainWindow, left: dict[str, QWidget], right: dict[str, QWidget]
    ) -> None:
        self._window = window
        self.are_placed = False
        self._arrangement = QByteArray()
        self._retitle_soon = throttled(window, 0, self._retitle)
        self._left = [self._dock(title, panel) for title, panel in left.items()]
        self._right = [self._dock(title, panel) for title, panel in right.items()]
        self.all = self._left + self._right
        window.setTabPosition(_LEFT | _RIGHT, QTabWidget.TabPosition.North)
        self.menu = (
            [self._visit_action(dock, number) for number, dock in enumerate(self.all, 1)],
            [
                self._action("Hide or Show Panels", "H", self._toggle),
                self._action("Reset Layout", "", self.reset),
            ],
        )

    def reset(self) -> None:
        window, self.are_placed = self._window, True
        for dock in self.all:
            window.addDockWidget(_LEFT if dock in self._left else _RIGHT, dock)
            dock.show()
        for dock in self._right[1:]:
            window.tabifyDockWidget(self._right[0], dock)
        self._right[0].raise_()
        sides = [self._left[0], self._right[0]]
        window.resizeDocks(sides, [_LEFT_WIDTH, _RIGHT_WIDTH], Qt.Orientation.Horizontal)
        window.resizeDocks(self._left, _LEFT_HEIGHTS, Qt.Orientation.Vertical)

    @property
    def are_shown(self) -> bool:
        return not self.all[0].isHidden()

    def set_enabled(self, enabled: bool) -> None:
        for part in (*self.all, *self.menu[0], *self.menu[1]):
            part.setEnabled(enabled)

    def _dock(self, title: str, panel: QWidget) -> QDockWidget:
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(panel)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setMinimumWidth(_LEFT_WIDTH - 24)
        dock = QDockWidget(title, self._window, objectName=title)
        dock.setWidget(scroller)
        dock.setAllowedAreas(_LEFT | _RIGHT)
        dock.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetMovable)
        dock.setTitleBarWidget(_Grip())
        dock.dockLocationChanged.connect(self._retitle_soon)
        dock.hide()
        return dock

    def _retitle(self) -> None:
        """A tab has its name already, and keeps only a strip to drag it by."""
        for dock in self.all:
            grip = dock.titleBarWidget()
            assert isinstance(grip, _Grip)
            grip.setText("" if self._window.tabifiedDockWidgets(dock) else dock.windowTitle())

    def _toggle(self) -> None:
        were_hidden = not self.are_shown
        if not were_hidden:
            self._arrangement = self._window.saveState()
        for dock in self.all:
            dock.setVisible(were_hidden)
        if were_hidden:
            self._window.restoreState(self._arrangement)

    def _visit_action(self, dock: QDockWidget, number: int) -> QAction:
        def visit() -> None:
            if dock.isHidden():
                self._toggle()
            dock.raise_()
            dock.widget().setFocus()
            dock.widget().focusNextChild()

        return self._action(dock.windowTitle(), f"Alt+{number}", visit)

    def _action(self, text: str, shortcut: str, triggered: Callable[[], None]) -> QAction:
        action = QAction(text, self._window, shortcut=QKeySequence(shortcut))
        action.triggered.connect(lambda: triggered())
        return action
