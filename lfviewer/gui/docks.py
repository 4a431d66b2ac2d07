"""The panels' places around the picture."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDockWidget, QLabel, QMainWindow, QScrollArea, QTabWidget, QWidget

from lfviewer.gui.widgets.basics import throttled

_LEFT, _RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
_LEFT_WIDTH, _RIGHT_WIDTH = 264, 324
_LEFT_HEIGHTS = [300, 400]
_LAYOUT_VERSION = 2


class _Grip(QLabel):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("dock")
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setToolTip("Drag to move this panel")

    def sizeHint(self) -> QSize:
        return QSize(_LEFT_WIDTH, 30 if self.text() else 8)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class Docks:
    """Panels on the `left` are stacked, and those on the `right` are tabs."""

    def __init__(
        self,
        window: QMainWindow,
        left: Mapping[str, QWidget],
        right: Mapping[str, QWidget],
        arrangement: QByteArray,
    ) -> None:
        self._window = window
        self._arrangement = arrangement
        self._retitle_soon = throttled(window, 0, self._retitle)
        self._left = [self._dock(title, panel, _LEFT_WIDTH) for title, panel in left.items()]
        self._right = [self._dock(title, panel, _RIGHT_WIDTH) for title, panel in right.items()]
        self.all = self._left + self._right
        window.setTabPosition(_LEFT | _RIGHT, QTabWidget.TabPosition.North)
        self.menu = (
            [self._visit_action(dock, number) for number, dock in enumerate(self.all, 1)],
            [
                self._action(
                    "Hide or Show Panels", "H", lambda: self.set_shown(not self._are_shown)
                ),
                self._action("Reset Layout", "", self.reset),
            ],
        )

    def reset(self) -> None:
        window = self._window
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
    def arrangement(self) -> QByteArray:
        """Where the panels are, or were when last shown."""
        return self._window.saveState(_LAYOUT_VERSION) if self._are_shown else self._arrangement

    def set_shown(self, shown: bool) -> None:
        if shown and not self._are_shown:
            self.reset()
            self._window.restoreState(self._arrangement, _LAYOUT_VERSION)
        elif not shown:
            self._arrangement = self.arrangement
            for dock in self.all:
                dock.hide()

    def named(self, title: str) -> QDockWidget:
        return next(dock for dock in self.all if dock.windowTitle() == title)

    def set_enabled(self, enabled: bool) -> None:
        for dock in self.all:
            dock.setEnabled(enabled)
        for action in (*self.menu[0], *self.menu[1]):
            action.setEnabled(enabled)

    @property
    def _are_shown(self) -> bool:
        return not self.all[0].isHidden()

    def _dock(self, title: str, panel: QWidget, width: int) -> QDockWidget:
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(panel)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setMinimumWidth(width)
        dock = QDockWidget(title, self._window)
        dock.setObjectName(title)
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

    def _visit_action(self, dock: QDockWidget, number: int) -> QAction:
        def visit() -> None:
            self.set_shown(True)
            dock.raise_()
            dock.widget().setFocus()
            dock.widget().focusNextChild()

        return self._action(dock.windowTitle(), f"Alt+{number}", visit)

    def _action(self, text: str, shortcut: str, triggered: Callable[[], None]) -> QAction:
        action = QAction(text, self._window, shortcut=QKeySequence(shortcut))
        action.triggered.connect(lambda: triggered())
        return action
