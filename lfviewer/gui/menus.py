"""Where the commands stand in the menu bar and above the picture."""

from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QWidget

from lfviewer.gui.commands import Commands, FileCommands
from lfviewer.gui.model.state import State
from lfviewer.gui.widgets.basics import literal, row, tool_button

_GESTURES = {
    "Click": "Focus there",
    "Drag": "Look around",
    "Wheel": "Zoom",
    "Space + drag, or right drag": "Pan",
    "Arrows": "Step through the views",
    "Shift + arrows": "Move the crosshair",
    "Enter": "Focus at the crosshair",
    "Alt, with a selection tool": "Subtract from the selection",
    "Double-click a slider": "Reset it",
}


def fill_menu_bar(
    window: QMainWindow,
    state: State,
    do: Commands,
    open_path: Callable[[Path], None],
    panels: Iterable[Iterable[QAction]],
) -> None:
    bar, edit, layer, view, style = window.menuBar(), do.edit, do.layer, do.view, do.style
    _fill_file_menu(bar.addMenu("&File"), state, do.file, open_path)
    _fill(
        bar.addMenu("&Edit"),
        [edit.undo, edit.redo],
        [edit.white_balance],
        [edit.crop, edit.swap_crop, edit.turn_left, edit.turn_right],
        [edit.reset],
    )
    _fill(
        bar.addMenu("&Layer"),
        [layer.new, layer.up, layer.down, layer.delete],
        [*layer.tools, *layer.sizes],
        [layer.invert, layer.rest, layer.show_mask],
        [layer.import_mask, layer.export_mask, layer.choose_model],
    )
    _fill(
        bar.addMenu("&View"),
        view.modes,
        [view.compare, view.original, view.peaking, view.clipping, view.epis],
        [view.zoom_in, view.zoom_out, view.fit, view.actual_size],
        [view.farther, view.nearer, view.estimate_depth],
    )
    _fill(
        bar.addMenu("&Style"),
        [style.start, style.start_instead, style.resume, style.pause, style.stop],
        [style.choose_painting, style.choose_network, style.train, style.choose_vgg_file],
        [style.measure],
    )
    _fill(bar.addMenu("&Window"), *panels)
    help_menu = bar.addMenu("&Help")
    help_menu.addAction("Mouse and Keys", "F1", lambda: _show_gestures(window))
    help_menu.addAction("About lfviewer", lambda: _show_about(window))


def header(do: Commands) -> QWidget:
    modes = (tool_button(action, with_text=True) for action in do.view.modes)
    tools = map(
        tool_button,
        (do.edit.undo, do.edit.redo, do.view.compare, do.view.peaking, do.view.epis, do.view.fit),
    )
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


def _fill_file_menu(
    menu: QMenu, state: State, do: FileCommands, open_path: Callable[[Path], None]
) -> None:
    _fill(menu, [do.open_folder, do.open_file, do.open_sample])
    recent = menu.addMenu("Open Recent")
    state.preferences.recent_files.follow(lambda paths: _list_recent(recent, paths, open_path))
    menu.addAction(do.open_as_grid)
    _fill(menu, [do.load_depth, do.use_truth, do.use_estimate], [do.save, do.save_as])
    groups = [
        [do.exports[one] for one in part] for _, part in groupby(do.exports, lambda e: e.group)
    ]
    _fill(menu.addMenu("Export"), *groups)
    _fill(menu, [do.quit])


def _list_recent(menu: QMenu, paths: tuple[str, ...], open_path: Callable[[Path], None]) -> None:
    menu.clear()
    menu.setEnabled(bool(paths))
    for path in paths:
        menu.addAction(literal(path), partial(open_path, Path(path)))


def _show_gestures(window: QWidget) -> None:
    rows = "".join(
        f"<tr><th align=left>{how}</th><td>{what}</td></tr>" for how, what in _GESTURES.items()
    )
    text = f"<table cellspacing=8>{rows}</table><p>The menus list all other shortcuts.</p>"
    QMessageBox.about(window, "Mouse and Keys", text)


def _show_about(window: QWidget) -> None:
    text = f"<h3>lfviewer {version('lfviewer')}</h3>Refocusing, depth and style for light fields."
    QMessageBox.about(window, "About lfviewer", text)
