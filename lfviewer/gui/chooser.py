"""Choosing one of the light fields in a folder or an archive."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDialog, QVBoxLayout, QWidget

from lfviewer import formats
from lfviewer.gui.tasks import Tasks
from lfviewer.gui.widgets.basics import button, label, row
from lfviewer.gui.widgets.gallery import Gallery

_COLUMNS, _MOST_ROWS = 4, 3


class SceneChooser(QDialog):
    def __init__(self, folder: Path, scenes: Sequence[Path], tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose a light field")
        self.gallery = Gallery(QSize(164, 124), formats.thumbnail, tasks, captions=True)
        self.gallery.offer({str(scene): str(scene.relative_to(folder)) for scene in scenes})
        self.gallery.setCurrentRow(0)
        cell, rows = self.gallery.gridSize(), min(-(-len(scenes) // _COLUMNS), _MOST_ROWS)
        self.gallery.setMinimumSize(
            min(len(scenes), _COLUMNS) * cell.width() + 24, rows * cell.height()
        )
        self.gallery.itemActivated.connect(self.accept)
        self.finished.connect(self.gallery.stop_loading)
        cancel = button("Cancel", "Open none of them", self.reject)
        self.open_button = button("Open", "Open the selected light field", self.accept)
        self.open_button.setDefault(True)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(16, 14, 16, 14)
        layout.setSpacing(12)
        layout.addWidget(label(f"“{folder.name}” holds {len(scenes)} light fields."))
        layout.addWidget(self.gallery)
        layout.addWidget(row(None, cancel, self.open_button))

    @property
    def scene(self) -> Path:
        return Path(self.gallery.chosen)
