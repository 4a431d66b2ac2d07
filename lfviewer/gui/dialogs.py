"""The few questions that must be answered before work can go on."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QDialog,
    QFileDialog,
    QFormLayout,
    QMessageBox,
    QRadioButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from lfviewer import formats
from lfviewer.export import Kinds
from lfviewer.focus.camera import MOST_PIXELS, SCALES
from lfviewer.formats.limits import MAX_VIEWS
from lfviewer.gui.tasks import Tasks
from lfviewer.gui.widgets.basics import button, label, row
from lfviewer.gui.widgets.gallery import Gallery


def ask(parent: QWidget, question: str, explanation: str, *answers: str) -> str | None:
    """The answer chosen, or None for Cancel. The first answer is the default."""
    box = QMessageBox(
        QMessageBox.Icon.NoIcon, "lfviewer", f"{question}\n\n{explanation}", parent=parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.ActionRole) for answer in answers]
    box.setEscapeButton(box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole))
    box.setDefaultButton(buttons[0])
    box.exec()
    chosen = box.clickedButton().text() if box.clickedButton() else None
    box.deleteLater()
    return chosen if chosen in answers else None


def choose_file(parent: QWidget, title: str, folder: Path, kinds: Kinds) -> Path | None:
    filters = ";;".join([*_filters(kinds), "All files (*)"])
    name, _ = QFileDialog.getOpenFileName(parent, title, str(folder), filters)
    return Path(name) if name else None


def choose_folder(parent: QWidget, title: str, folder: Path) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(folder))
    return Path(name) if name else None


def choose_output(
    parent: QWidget,
    title: str,
    suggestion: Path,
    kinds: Kinds,
    rename: Callable[[Path], Path] = Path,
) -> Path | None:
    """A path of one of `kinds` that is free, or that the user has agreed to replace."""
    filters = _filters(kinds)
    # The dialog would ask about the name as typed, which may lack its suffix.
    name, chosen = QFileDialog.getSaveFileName(
        parent,
        title,
        str(suggestion),
        ";;".join(filters),
        "",
        QFileDialog.Option.DontConfirmOverwrite,
    )
    if not name:
        return None
    suffixes = filters.get(chosen, next(iter(filters.values())))
    if suffixes and not name.lower().endswith(sum(kinds.values(), ())):
        name += suffixes[0]
    path = rename(Path(name))
    return path if not path.exists() or _agrees_to_replace(parent, path) else None


def _agrees_to_replace(parent: QWidget, path: Path) -> bool:
    return bool(
        ask(parent, f"“{path.name}” already exists.", f"Replace it in {path.parent}?", "Replace")
    )


def _filters(kinds: Kinds) -> dict[str, tuple[str, ...]]:
    return {
        f"{name} ({' '.join(f'*{suffix}' for suffix in suffixes) or '*'})": suffixes
        for name, suffixes in kinds.items()
    }


class GridChooser(QDialog):
    def __init__(self, name: str, grid: tuple[int, int], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Open as grid")
        layout = QFormLayout(self)
        layout.addRow(label(f"Read “{name}” as this many views, whatever it looks like."))
        self.counts = [QSpinBox(minimum=1, maximum=MAX_VIEWS, value=count) for count in grid]
        for words, count in zip(("Rows", "Columns"), self.counts, strict=True):
            layout.addRow(words, count)
        cancel = button("Cancel", "Keep what is open", self.reject)
        self.open_button = button("Open", "Read the pictures in this grid", self.accept)
        layout.addRow(row(None, cancel, self.open_button))
        self.open_button.setDefault(True)


def choose_grid(parent: QWidget, name: str, suggestion: tuple[int, int]) -> tuple[int, int] | None:
    chooser = GridChooser(name, suggestion, parent)
    is_accepted = chooser.exec()
    rows, cols = (count.value() for count in chooser.counts)
    chooser.deleteLater()
    return (rows, cols) if is_accepted else None


class ScaleChooser(QDialog):
    def __init__(self, size: tuple[int, int], scale: int, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export Picture")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 16, 18, 14)
        layout.setSpacing(10)
        layout.addWidget(label("Larger pictures are fused from many views by the detail engine."))
        self.scales = QButtonGroup(self)
        for times in SCALES:
            width, height = size[0] * times, size[1] * times
            choice = QRadioButton(f"{times}×    {width} × {height}, {width * height / 1e6:.2g} MP")
            choice.setEnabled(times == 1 or width * height <= MOST_PIXELS)
            choice.setChecked(times <= scale and choice.isEnabled())
            self.scales.addButton(choice, times)
            layout.addWidget(choice)
        cancel = button("Cancel", "Export nothing", self.reject)
        self.export_button = button("Export…", "Choose where the picture goes", self.accept)
        layout.addWidget(row(None, cancel, self.export_button))
        self.export_button.setDefault(True)


def choose_scale(parent: QWidget, size: tuple[int, int], scale: int) -> int | None:
    chooser = ScaleChooser(size, scale, parent)
    is_accepted, scale = chooser.exec(), chooser.scales.checkedId()
    chooser.deleteLater()
    return scale if is_accepted else None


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
        cancel.setAutoDefault(False)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(16, 14, 16, 14)
        layout.setSpacing(12)
        layout.addWidget(label(f"“{folder.name}” holds {len(scenes)} light fields."))
        layout.addWidget(self.gallery)
        layout.addWidget(row(None, cancel, self.open_button))
        self.open_button.setDefault(True)  # Qt forgets it unless the button is in the dialog

    @property
    def scene(self) -> Path:
        return Path(self.gallery.chosen)
