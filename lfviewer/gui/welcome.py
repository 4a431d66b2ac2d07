"""The first screen: the sample, and the ways to open something else."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from lfviewer.gui.commands import Commands
from lfviewer.gui.state import State
from lfviewer.gui.theme import icon
from lfviewer.gui.widgets.basics import action_button, button, label, literal, row

_MOST_RECENT = 4
_WIDTH = 460


class Welcome(QWidget):
    def __init__(self, state: State, commands: Commands, open_path: Callable[[Path], None]) -> None:
        super().__init__()
        self._state, self._open_path = state, open_path
        self.setObjectName("welcome")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        emblem = QLabel()
        emblem.setPixmap(icon("lfviewer").pixmap(QSize(112, 112)))
        self.sample = action_button(commands.open_sample, "primary")
        buttons = row(self.sample, *map(action_button, (commands.open_folder, commands.open_file)))
        buttons.setFixedWidth(_WIDTH)
        self._recent = QVBoxLayout(recent := QWidget())
        recent.setFixedWidth(_WIDTH)

        layout = QVBoxLayout(self)
        layout.addStretch(3)
        for widget, space_below in (
            (emblem, 0),
            (label("lfviewer", "title"), 0),
            (
                label(
                    "Refocus a light field, see its depth, and paint all its views alike.", "muted"
                ),
                26,
            ),
            (buttons, 6),
            (label("Or drop a folder of views, a Lytro picture or a project here.", "muted"), 18),
            (recent, 0),
        ):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
            layout.addSpacing(space_below)
        layout.addStretch(4)
        self._list_recent()

    def _list_recent(self) -> None:
        paths = [Path(name) for name in self._state.recent_files[:_MOST_RECENT]]
        if paths:
            self._recent.addWidget(label("RECENT", "heading"))
        for path in paths:
            name = literal(f"{path.parent.name} / {path.name}")
            entry = button(name, "Open it again", partial(self._open_path, path), "row")
            entry.setIcon(icon("file" if path.suffix else "open"))
            self._recent.addWidget(entry)
