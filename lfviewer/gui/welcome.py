"""The first screen: the sample, and the ways to open something else."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QBrush, QPaintEvent, QPixmap, QTransform
from PySide6.QtWidgets import (
    QAbstractButton,
    QHBoxLayout,
    QLabel,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from lfviewer.gui.commands import FileCommands
from lfviewer.gui.drawing import smooth_painter
from lfviewer.gui.theme import icon
from lfviewer.gui.widgets.basics import action_button, button, label, literal, row
from lfviewer.locations import resource

_MOST_RECENT = 4
_POSTER = QSize(540, 405)
_COLUMN_WIDTH = 290


class Poster(QAbstractButton):
    """The sample's centre view."""

    def __init__(self, action: QAction) -> None:
        super().__init__()
        self.setToolTip(action.toolTip())
        self.setAccessibleName(action.text())
        self.picture = QPixmap(resource("sample", "still-life", "view_4_4.jpg"))
        self.setFixedSize(_POSTER)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(action.trigger)

    def paintEvent(self, event: QPaintEvent) -> None:
        brush, scale = QBrush(self.picture), self.width() / self.picture.width()
        brush.setTransform(QTransform.fromScale(scale, scale))
        with smooth_painter(self) as painter:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(brush)
            painter.drawRoundedRect(self.rect(), 12, 12)


class Welcome(QWidget):
    def __init__(
        self, commands: FileCommands, recent: tuple[str, ...], open_path: Callable[[Path], None]
    ) -> None:
        super().__init__()
        self.setObjectName("welcome")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        # Hidden behind the picture, it must not keep the window wide.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.poster = Poster(commands.open_sample)
        self._column = QVBoxLayout(words := QWidget())
        self._column.setSpacing(8)
        words.setFixedWidth(_COLUMN_WIDTH)
        self._add_title()
        self._column.addWidget(action_button(commands.open_sample, "primary"))
        self._column.addWidget(row(*map(action_button, (commands.open_folder, commands.open_file))))
        self._column.addWidget(label("Or drop a light field anywhere here.", "muted"))
        self._add_recent([Path(name) for name in recent[:_MOST_RECENT]], open_path)

        layout = QHBoxLayout(self)
        layout.setSpacing(36)
        layout.addStretch()
        layout.addWidget(self.poster)
        layout.addWidget(words, alignment=Qt.AlignmentFlag.AlignVCenter)
        layout.addStretch()

    def _add_title(self) -> None:
        emblem = QLabel(pixmap=icon("lfviewer").pixmap(QSize(56, 56)))
        self._column.addWidget(row(emblem, label("lfviewer", "title"), None, spacing=10))
        purpose = "Refocus a light field, see its depth,\nand paint all its views alike."
        self._column.addWidget(label(purpose, "muted"))
        self._column.addSpacing(18)

    def _add_recent(self, paths: list[Path], open_path: Callable[[Path], None]) -> None:
        if paths:
            self._column.addSpacing(10)
            self._column.addWidget(label("RECENT", "heading"))
        for path in paths:
            entry = button(literal(path.name), "Open it again", partial(open_path, path), "row")
            entry.setIcon(icon("file" if path.suffix else "open"))
            self._column.addWidget(entry)
