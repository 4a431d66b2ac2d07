"""Labels, buttons, check boxes and lists of choices."""

from collections.abc import Callable, Mapping
from html import escape
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QAction, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QStyledItemDelegate,
    QToolButton,
    QWidget,
)

from lfviewer.gui.model.observable import Binding
from lfviewer.gui.theme import ICON_SIZE, icon


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Plain text, so that a file's name is never read as markup. The theme styles each `role`."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setObjectName(role)
    widget.setWordWrap(wrap)
    return widget


def literal(text: str) -> str:
    """`text` for a button or a menu, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def literal_tip(text: str) -> str:
    """`text` for a tooltip, which Qt would read as markup if it looked like any."""
    return f"<p style='white-space: pre'>{escape(text)}</p>"


def button(text: str, tip: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tip)
    widget.setObjectName(role)
    widget.setIconSize(ICON_SIZE)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: clicked())
    return widget


def action_button(action: QAction, role: str = "") -> QPushButton:
    """A push button that does what a menu item does, whenever that is possible."""
    widget = button(action.iconText(), action.toolTip(), action.trigger, role)
    if role != "primary":
        widget.setIcon(action.icon())
    widget.setEnabled(action.isEnabled())
    action.enabledChanged.connect(widget.setEnabled)
    if role == "tool":
        widget.setCheckable(True)
        for signal in (action.changed, widget.clicked):
            signal.connect(lambda: widget.setChecked(action.isChecked()))
    return widget


def icon_button(name: str, tip: str, clicked: Callable[[], object]) -> QToolButton:
    widget = QToolButton()
    widget.setIcon(icon(name))
    widget.setIconSize(ICON_SIZE)
    widget.setToolTip(tip)
    widget.setAccessibleName(tip)
    widget.clicked.connect(lambda: clicked())
    return widget


def tool_button(action: QAction, *, with_text: bool = False) -> QToolButton:
    widget = QToolButton()
    widget.setDefaultAction(action)
    widget.setIconSize(ICON_SIZE)
    if with_text:
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return widget


def check_box(text: str, tip: str, value: Binding) -> QCheckBox:
    widget = QCheckBox(text)
    widget.setToolTip(tip)
    widget.setAccessibleName(text)
    value.follow(widget.setChecked)
    widget.clicked.connect(lambda checked: value.set(checked))
    return widget


def row(*widgets: QWidget | None, spacing: int = 6) -> QWidget:
    """Widgets side by side. None is a stretch."""
    holder = QWidget()
    layout = QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for widget in widgets:
        if widget:
            layout.addWidget(widget)
        else:
            layout.addStretch()
    return holder


def one_shot(parent: QObject, milliseconds: int, timeout: Callable[[], object]) -> QTimer:
    timer = QTimer(parent, singleShot=True, interval=milliseconds)
    timer.timeout.connect(timeout)
    return timer


def throttled(parent: QObject, milliseconds: int, call: Callable[[], object]) -> Callable[[], None]:
    """Any number of calls within `milliseconds` become one call at their end."""
    timer = one_shot(parent, milliseconds, call)
    return lambda: None if timer.isActive() else timer.start()


class Choice(QComboBox):
    """One of several values, each under its own name."""

    def __init__(self, options: Mapping[str, Any], value: Binding) -> None:
        super().__init__()
        self._options: Mapping[str, Any] = {}
        self._value = value
        self.setItemDelegate(QStyledItemDelegate(self))  # the default one ignores the theme
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.offer(options)
        value.watch(self._show_value)
        self.activated.connect(lambda index: value.set(self._options[self.itemText(index)]))

    def offer(self, options: Mapping[str, Any]) -> None:
        if options != self._options:
            self._options = options
            self.clear()
            self.addItems(list(options))
        self._show_value()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the wheel scrolls the panel

    def _show_value(self) -> None:
        value, values = self._value.get(), list(self._options.values())
        self.setCurrentIndex(values.index(value) if value in values else -1)


def finish_typing() -> None:
    """Take a number that has been typed but not entered, before acting on the document."""
    if isinstance(widget := QApplication.focusWidget(), QAbstractSpinBox):
        widget.interpretText()
