"""Where the commands stand in the menu bar and above the picture."""

from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QWidget

from lfviewer.gui.commands import Commands
from lfviewer.gui.exports import GROUPS
from lfviewer.gui.state import State
from lfviewer.gui.widgets.basics import literal, row, tool_button

_GESTURES = {
    "Click": "Focus there",
    "Drag": "Look around",
    "Wheel": "Zoom",
    "Space + drag, or right drag": "Pan",
    "Arrows": "Step through the views",
    "Shift + arrows": "Move the crosshair",
    "Enter": "Focus at the crosshair",
    "Double-click a slider": "Reset it",
}


def fill_menu_bar(
    window: QMainWindow,
    state: State,
    do: Commands,
    open_path: Callable[[Path], None],
    panels: Iterable[Iterable[QAction]],
) -> None:
    bar = window.menuBar()
    file = _fill(bar.addMenu("&File"), [do.open_folder, do.open_file, do.open_sample])
    recent = file.addMenu("Open Recent")
    state.follow(lambda: _list_recent(recent, state.recent_files, open_path), "recent_files")
    _fill(file, [do.save, do.save_as])
    _fill(
        file.addMenu("Export"), *([do.exports[e.title] for e in group] for group in GROUPS.values())
    )
    _fill(file, [do.quit])
    _fill(
        bar.addMenu("&Edit"),
        [do.undo, do.redo],
        [do.crop, do.turn_left, do.turn_right],
        [do.reset_edits],
    )
    _fill(
        bar.addMenu("&View"),
        do.modes,
        [do.compare, do.original, do.peaking, do.epis],
        [do.zoom_in, do.zoom_out, do.fit, do.actual_size],
        [do.farther, do.nearer, do.estimate_depth],
    )
    _fill(
        bar.addMenu("&Style"),
        [do.stylise, do.pause, do.stop],
        [do.choose_painting, do.choose_network, do.train, do.choose_vgg_file],
        [do.measure, do.remove_result],
    )
    _fill(bar.addMenu("&Window"), *panels)
    help_menu = bar.addMenu("&Help")
    help_menu.addAction("Mouse and Keys", "F1", lambda: _show_gestures(window))
    help_menu.addAction("About lfviewer", lambda: _show_about(window))


def header(do: Commands) -> QWidget:
    modes = (tool_button(action, with_text=True) for action in do.modes)
    tools = map(tool_button, (do.undo, do.redo, do.compare, do.peaking, do.epis, do.fit))
    bar = row(*modes, None, *tools, spacing=2)
    bar.setObjectName("bar")
    bar.setContentsMargins(8, 4, 8, 4)
    return bar


def _fill(menu: QMenu, *groups: Iterable[QAction]) -> QMenu:
    menu.setToolTipsVisible(True)
    for group in groups:
        menu.addSeparator()
        menu.addActions(list(group))
    return menu


def _list_recent(menu: QMenu, paths: tuple[str, ...], open_path: Callable[[Path], None]) -> None:
    menu.clear()
    menu.setEnabled(bool(paths))
    for path in paths:
        menu.addAction(literal(path), lambda path=path: open_path(Path(path)))


def _show_gestures(window: QWidget) -> None:
    rows = "".join(
        f"<tr><th align=left>{how}</th><td>{what}</td></tr>" for how, what in _GESTURES.items()
    )
    text = f"<table cellspacing=8>{rows}</table><p>The menus list all other shortcuts.</p>"
    QMessageBox.about(window, "Mouse and Keys", text)


def _show_about(window: QWidget) -> None:
    text = f"<h3>lfviewer {version('lfviewer')}</h3>Refocusing, depth and style for light fields."
    QMessageBox.about(window, "About lfviewer", text)
