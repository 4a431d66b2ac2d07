"""The project's layers, from the top down, each with a small picture of its mask."""

from dataclasses import replace
from functools import lru_cache

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from lfviewer.editing.layers import Layer, Selection
from lfviewer.gui.drawing import to_qimage
from lfviewer.gui.model.arrays import shrink
from lfviewer.gui.model.observable import follow
from lfviewer.gui.model.state import State
from lfviewer.gui.theme import icon
from lfviewer.gui.widgets.basics import literal_tip

_MOST_ROWS = 5
_THUMBNAIL = QSize(30, 22)
_UNFINISHED = " (unfinished)"


class LayerList(QListWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._layers = state, state.layers
        self.setObjectName("layers")
        self.setAccessibleName("Layers")
        self.setIconSize(_THUMBNAIL)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setEditTriggers(self.EditTrigger.DoubleClicked | self.EditTrigger.EditKeyPressed)
        self.itemChanged.connect(self._take)
        self.itemSelectionChanged.connect(self._choose)
        follow(self._show, state.layers.layer, state.style.run)

    def _choose(self) -> None:
        if items := self.selectedItems():
            self._layers.index.set(self.count() - 1 - self.row(items[0]))

    def _take(self, item: QListWidgetItem) -> None:
        work, layer = self._state.work, self._layers.all()[-1 - self.row(item)]
        if (visible := item.checkState() == Qt.CheckState.Checked) != layer.visible:
            changed, label = (
                replace(layer, visible=visible),
                "Show Layer" if visible else "Hide Layer",
            )
        else:
            title = " ".join(item.text().removesuffix(_UNFINISHED).split())
            changed, label = replace(layer, title=title), "Rename Layer"
        layers = list(self._layers.all())
        layers[-1 - self.row(item)] = changed
        work.change(work.project().with_layers(layers), label)
        self._show()

    def _show(self) -> None:
        layers = self._layers.all()
        with QSignalBlocker(self):
            # The items stay, since one of them may be in the middle of its own click.
            while self.count() != len(layers):
                self.takeItem(0) if self.count() > len(layers) else self.addItem("")
            for at, layer in enumerate(reversed(layers)):
                self._describe(self.item(at), layer)
            self.setCurrentRow(len(layers) - 1 - self._layers.place)
            if not self._layers.current:
                self.clearSelection()
        self.setFixedHeight(min(len(layers), _MOST_ROWS) * max(self.sizeHintForRow(0), 0) + 4)
        self.setVisible(bool(layers))

    def _describe(self, item: QListWidgetItem, layer: Layer) -> None:
        is_stopped = layer.paint and not (layer.paint.complete or self._state.style.run())
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setText(layer.name + _UNFINISHED * bool(is_stopped))
        item.setToolTip(literal_tip(f"{layer.name}\nDouble-click to rename"))
        item.setCheckState(Qt.CheckState.Checked if layer.visible else Qt.CheckState.Unchecked)
        if isinstance(layer.mask, Selection):
            item.setIcon(_thumbnail(layer.mask))
        else:
            item.setIcon(icon("depth-range" if layer.mask else "view"))


@lru_cache(maxsize=32)
def _thumbnail(selection: Selection) -> QIcon:
    pixels = selection.pixels.array
    small = shrink(pixels, 2 * _THUMBNAIL.width() / max(pixels.shape))
    drawing = QIcon(pixmap := QPixmap(to_qimage(small[..., None].repeat(3, axis=2))))
    drawing.addPixmap(pixmap, QIcon.Mode.Selected)  # or Qt would tint it
    return drawing
