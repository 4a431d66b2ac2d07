"""The picture with an EPI along two of its edges, and the focus slider under it."""

from dataclasses import replace

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from lfviewer.gui.canvas.epi import EpiStrip
from lfviewer.gui.canvas.picture import PictureView
from lfviewer.gui.canvas.tools import Tools
from lfviewer.gui.drawing import screen_rect
from lfviewer.gui.model.observable import watch
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.widgets.basics import label
from lfviewer.gui.widgets.sliders import Scale, Slider

_MARGIN = 12
_GAP = 6
_EPI_THICKNESS = 60


class CanvasArea(QWidget):
    def __init__(self, state: State, tools: Tools) -> None:
        super().__init__()
        self._state = state
        self.picture = PictureView(state, tools)
        self.epis = EpiStrip(state, 0), EpiStrip(state, 1)
        for child in (self.picture, *self.epis):
            child.setParent(self)
        self.setMinimumSize(320, 240)
        watch(self._size_picture, state.canvas.mode, state.canvas.shows_epis)
        watch(self._place_epis, state.canvas.picture, state.canvas.viewport)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_picture()

    def _size_picture(self) -> None:
        with_epis = (
            self._state.canvas.shows_epis() and self._state.canvas.mode() is not Mode.ST_ARRAY
        )
        far_margin = _MARGIN + with_epis * (_GAP + _EPI_THICKNESS)
        self.picture.setGeometry(self.rect().adjusted(_MARGIN, _MARGIN, -far_margin, -far_margin))
        for epi in self.epis:
            epi.setVisible(with_epis)
        self._place_epis()

    def _place_epis(self) -> None:
        room = self.picture.geometry()
        edges = screen_rect(self.picture.placement).toRect().translated(room.topLeft()) & room
        below, beside = edges.bottom() + 1 + _GAP, edges.right() + 1 + _GAP
        self.epis[0].setGeometry(QRect(room.left(), below, room.width(), _EPI_THICKNESS))
        self.epis[1].setGeometry(QRect(beside, room.top(), _EPI_THICKNESS, room.height()))


class FocusBar(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.setObjectName("bar")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        focus = replace(state.work.camera.field("focus"), set=state.canvas.set_focus)
        self.slider = Slider(focus, Scale(*state.work.focus_range), state.work.dragging)
        self.slider.slider.setObjectName("focus")
        self.slider.setAccessibleName("Focus")
        self.setToolTip(
            "The disparity that comes out sharp: farther to the left, nearer to the right"
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(16, 8, 12, 10)
        layout.setSpacing(14)
        layout.addWidget(label("Focus"))
        layout.addWidget(self.slider)
        watch(self._fit_scene, state.work.source_range, state.work.edits)

    def _fit_scene(self) -> None:
        self.slider.set_scale(Scale(*self._state.work.focus_range))
