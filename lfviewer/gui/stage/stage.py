"""The picture with an EPI along two of its edges, wherever zooming puts those edges."""

from PySide6.QtCore import QRect
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.painting import screen_rect
from lfviewer.gui.stage.epi import EpiStrip
from lfviewer.gui.stage.picture import PictureView

_MARGIN = 12
_GAP = 6
_EPI_THICKNESS = 60


class Stage(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.picture = PictureView(state)
        self.epis = EpiStrip(state, 0), EpiStrip(state, 1)
        for child in (self.picture, *self.epis):
            child.setParent(self)
        self.setMinimumSize(320, 240)
        state.watch(self._size_picture, "mode", "shows_epis")
        state.watch(self._place_epis, "picture", "viewport")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_picture()

    def _size_picture(self) -> None:
        with_epis = self._state.shows_epis and self._state.mode is not Mode.ST_ARRAY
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
