from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QScrollBar, QWidget

RIGHT = Qt.DockWidgetArea.RightDockWidgetArea


def test_every_panel_fits_a_small_laptop(user):
    assert user.window.minimumSizeHint().width() <= 1280
    assert user.window.minimumSizeHint().height() <= 600
    for dock in user.window.docks.all:
        panel = user.panel(dock.windowTitle())
        assert panel.width() <= dock.widget().viewport().width(), dock.windowTitle()


def test_docks_come_back_where_they_were_left(launch, folder):
    first = launch()
    first.open(folder)
    first.window.addDockWidget(RIGHT, first.window.docks.all[1])
    first.close_without_saving()
    second = launch()
    second.open(folder)
    assert second.window.dockWidgetArea(second.window.docks.all[1]) == RIGHT
    second.window.docks.reset()
    assert second.window.dockWidgetArea(second.window.docks.all[1]) != RIGHT


def test_the_keyboard_hides_panels_and_reaches_them(user):
    user.press("H")
    assert not user.window.views_panel.isVisible()
    user.press("Alt+4")
    assert user.window.views_panel.isVisible()
    assert user.window.panels["Adjust"].isAncestorOf(user.window.focusWidget())


def test_shortcuts_are_distinct_and_every_control_has_a_tooltip(user):
    keys = Counter(action.shortcut().toString() for action in user.window.findChildren(QAction))
    assert [key for key, count in keys.items() if key and count > 1] == []

    def tip(widget):
        return widget and (widget.toolTip() or tip(widget.parentWidget()))

    for dock in user.window.docks.all:
        for widget in dock.widget().widget().findChildren(QWidget):
            if isinstance(widget, QAbstractButton | QAbstractSlider | QComboBox):
                assert tip(widget) or isinstance(widget, QScrollBar), widget
