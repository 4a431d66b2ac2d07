"""An epipolar-plane image along one edge of the picture."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPaintEvent, QTransform
from PySide6.QtWidgets import QWidget

from lfviewer.geometry.warping import displacement
from lfviewer.gui.drawing import outline, smooth_painter, to_qimage
from lfviewer.gui.model.observable import watch
from lfviewer.gui.model.state import State
from lfviewer.gui.theme import colour

_TRANSPOSE = QTransform(0, 1, 1, 0, 0, 0)


class EpiStrip(QWidget):
    """`axis` is 0 for the strip that runs along x, under the picture, and 1 for that along y."""

    def __init__(self, state: State, axis: int) -> None:
        super().__init__()
        self._state, self._axis = state, axis
        name, line = [("Horizontal", "row"), ("Vertical", "column")][axis]
        self.setAccessibleName(f"{name} EPI")
        self.setToolTip(
            f"{name} EPI: the crosshair's {line} of pixels in each view of one {line} of the grid."
            "\nWhat runs parallel to the amber line is in focus."
        )
        watch(
            self.update,
            state.canvas.picture,
            state.canvas.viewport,
            state.canvas.pointer,
            state.canvas.pin,
            state.work.camera,
            state.work.shown,
        )

    def pixels(self) -> np.ndarray:
        """(views, length, 3), dark where a view is not valid."""
        lf, (x, y) = self._state.work.shown(), self._state.canvas.crosshair
        row, col = lf.nearest_valid(*np.add(lf.centre, self._state.canvas.aligned_with).tolist())
        if self._axis:
            return lf.vertical_epi(col, x).swapaxes(0, 1) * lf.valid[:, col, None, None]
        return lf.horizontal_epi(row, y) * lf.valid[row, :, None, None]

    def focus_line(self) -> QLineF:
        """The trace of a point in focus at the crosshair, with views counted down the y axis."""
        state, across = self._state, 1 - self._axis
        count = state.work.shown().grid[across]
        seen_from = state.work.shown().centre[across] + state.canvas.aligned_with[across] + 0.5
        place = state.canvas.crosshair[self._axis] + 0.5
        focus = state.work.camera().focus + state.canvas.tilt_at(state.canvas.crosshair)
        start, stop = displacement(focus, (-seen_from, count - seen_from))
        return QLineF(place + start, 0, place + stop, count)

    def paintEvent(self, event: QPaintEvent) -> None:
        state, axis = self._state, self._axis
        if not state.canvas.picture_fits_field:
            return
        placement, image = (
            state.canvas.viewport().place(state.canvas.picture().size),
            to_qimage(self.pixels()),
        )
        thickness = self.width() if axis else self.height()
        to_strip = QTransform.fromTranslate(placement.corner[axis], 0)
        to_strip.scale(placement.scale, thickness / image.height())
        frame = to_strip.mapRect(QRectF(image.rect()))
        with smooth_painter(self) as painter:
            painter.setTransform(_TRANSPOSE if axis else QTransform())
            painter.drawImage(frame, image)
            painter.setClipRect(frame)
            for shade, width in ((colour("backdrop", 0.5), 3.5), (colour("accent"), 1.5)):
                outline(painter, shade, width)
                painter.drawLine(to_strip.map(self.focus_line()))
