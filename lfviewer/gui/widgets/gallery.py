"""Pictures to choose from, whose thumbnails are made in the background."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRect, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from lfviewer.errors import LfviewerError
from lfviewer.gui.drawing import to_qimage
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.gui.theme import colour
from lfviewer.gui.widgets.basics import literal_tip
from lfviewer.jobs import Job, Progress

_KEY = Qt.ItemDataRole.UserRole
_PADDING = 8
_CAPTION_HEIGHT = 22


@dataclass(frozen=True)
class _Thumbnail(Progress):
    row: int
    image: QImage


class Gallery(QListWidget):
    """`read` gives the pixels of a key, and is called on another thread."""

    picked = Signal(str)

    def __init__(
        self, size: QSize, read: Callable[[str], np.ndarray], tasks: Tasks, *, captions: bool
    ) -> None:
        super().__init__()
        self._read, self._tasks, self._captions = read, tasks, captions
        self._loading: Task | None = None
        self.setViewMode(self.ViewMode.IconMode)
        self.setMovement(self.Movement.Static)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setIconSize(size)
        self.setGridSize(size + QSize(_PADDING, _PADDING + captions * _CAPTION_HEIGHT))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.currentRowChanged.connect(self._announce)

    @property
    def chosen(self) -> str:
        return self.currentItem().data(_KEY)

    def choose(self, key: str) -> None:
        keys = [self.item(row).data(_KEY) for row in range(self.count())]
        self.setCurrentRow(keys.index(key) if key in keys else -1)

    def offer(self, names: Mapping[str, str]) -> None:
        """Show these keys, each under its name."""
        self.stop_loading()
        with QSignalBlocker(self):
            self.clear()
        blank = QPixmap(self.iconSize())
        blank.fill(colour("control"))
        for key, name in names.items():
            item = QListWidgetItem(_untinted(blank), name if self._captions else "", self)
            item.setSizeHint(self.gridSize())
            item.setData(_KEY, key)
            item.setData(Qt.ItemDataRole.AccessibleTextRole, name)
            item.setToolTip(literal_tip(name))
        keys, size = list(names), self.iconSize() * self.devicePixelRatioF()
        self._loading = self._tasks.start("", lambda: _thumbnails_job(keys, self._read, size))
        self._loading.progressed.connect(self._show_thumbnail)

    def stop_loading(self) -> None:
        self._tasks.cancel(self._loading)

    def _announce(self, row: int) -> None:
        if row >= 0:
            self.picked.emit(self.chosen)

    def _show_thumbnail(self, thumbnail: _Thumbnail) -> None:
        self.item(thumbnail.row).setIcon(_untinted(QPixmap.fromImage(thumbnail.image)))


def _untinted(pixmap: QPixmap) -> QIcon:
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def _thumbnails_job(
    keys: Sequence[str], read: Callable[[str], np.ndarray], size: QSize
) -> Job[None]:
    for row, key in enumerate(keys):
        with suppress(LfviewerError):  # the reason is given if the user chooses it
            image = to_qimage(read(key)).scaled(
                size,
                Qt.AspectRatioMode.KeepAspectRatioByExpanding,
                Qt.TransformationMode.SmoothTransformation,
            )
            middle = QRect(image.rect().topLeft(), size)
            middle.moveCenter(image.rect().center())
            yield _Thumbnail("Making thumbnails", (row + 1) / len(keys), row, image.copy(middle))
