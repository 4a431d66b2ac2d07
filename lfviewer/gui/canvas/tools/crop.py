"""Cropping on the picture, which meanwhile shows the whole frame."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QAction, QPainter, QPainterPath
from PySide6.QtWidgets import QWidget

from lfviewer.editing.cropping import Grip
from lfviewer.editing.edits import WHOLE_PICTURE
from lfviewer.gui.canvas.gestures import GRIP, Gesture
from lfviewer.gui.canvas.tools.base import CanvasTool
from lfviewer.gui.drawing import outline, screen_rect
from lfviewer.gui.model.crop import RATIOS
from lfviewer.gui.model.state import State
from lfviewer.gui.model.viewport import Placement, Point
from lfviewer.gui.theme import colour
from lfviewer.gui.widgets.basics import Choice, button, label, tool_button

_INSIDE = (0, 0)
_HANDLE = 14


class CropTool(CanvasTool):
    hint = "Drag an edge, a corner or a new frame"

    def __init__(self, state: State, swap: QAction) -> None:
        self._work, self._crop, self._swap = state.work, state.crop, swap

    def options(self) -> list[QWidget]:
        names = {"Free": None} | {name.title(): name for name in RATIOS}
        ratio = Choice(names, self._crop.ratio)
        ratio.setAccessibleName("Ratio")
        ratio.setToolTip("The shape that the crop keeps")
        ratio.setFixedWidth(92)
        ratio.setMaxVisibleItems(len(names))
        size = label(role="muted")
        size.setFixedWidth(76)
        self._work.pipeline.follow(
            lambda pipeline: size.setText("{1} × {0}".format(*pipeline.framing.view_shape))
        )
        reset = button("Reset", "Keep the whole picture", lambda: self._crop.set(WHOLE_PICTURE))
        return [ratio, tool_button(self._swap), size, reset]

    def drag(self, placement: Placement, start: Point) -> Gesture:
        """Drag the edges that are near the pointer, else move the crop, or draw one outside it."""
        box, lock, grip = self._crop.box, self._crop.lock, self._grip(placement, start)

        def in_frame(point: Point) -> np.ndarray:
            return np.divide(placement.to_picture(*point), placement.size) * box.size

        origin = in_frame(start)
        if grip == _INSIDE:
            return lambda now: self._crop.set(box.moved(in_frame(now) - origin))
        if grip is None:
            x, y = np.clip(origin / box.size, 0, 1).tolist()
            box = replace(box, crop=(x, y, x, y))
        return lambda now: self._crop.set(box.dragged(grip or (1, 1), in_frame(now), lock))

    def cursor(self, placement: Placement, point: Point) -> Qt.CursorShape:
        shape = Qt.CursorShape
        match self._grip(placement, point):
            case None:
                return super().cursor(placement, point)
            case (0, 0):
                return shape.SizeAllCursor
            case (_, 0):
                return shape.SizeHorCursor
            case (0, _):
                return shape.SizeVerCursor
            case (-1, -1) | (1, 1):
                return shape.SizeFDiagCursor
        return shape.SizeBDiagCursor

    def draw(self, painter: QPainter, placement: Placement) -> None:
        crop, outside = self._on_screen(placement), QPainterPath()
        outside.addRect(screen_rect(placement))
        outside.addRect(crop)
        painter.fillPath(outside, colour("backdrop", 0.7))
        outline(painter, colour("text", 0.3))
        for third in (1 / 3, 2 / 3):
            x, y = crop.left() + third * crop.width(), crop.top() + third * crop.height()
            painter.drawLine(QLineF(x, crop.top(), x, crop.bottom()))
            painter.drawLine(QLineF(crop.left(), y, crop.right(), y))
        outline(painter, colour("text", 0.9))
        painter.drawRect(crop.adjusted(0.5, 0.5, -0.5, -0.5))
        _draw_handles(painter, crop.adjusted(1.5, 1.5, -1.5, -1.5))

    def _on_screen(self, placement: Placement) -> QRectF:
        left, top, right, bottom = np.multiply(self._work.edits().crop, placement.size * 2).tolist()
        return screen_rect(placement, (left, top, right, bottom))

    def _grip(self, placement: Placement, point: Point) -> Grip | None:
        """None where a drag would draw a new crop."""
        crop, (x, y) = self._on_screen(placement), point
        if not crop.adjusted(-GRIP, -GRIP, GRIP, GRIP).contains(x, y):
            return None
        grip = _edge(x, crop.left(), crop.right()), _edge(y, crop.top(), crop.bottom())
        return None if grip == _INSIDE and self._work.edits().crop == WHOLE_PICTURE else grip


def _edge(place: float, first: float, last: float) -> int:
    side, edge = (-1, first) if place < (first + last) / 2 else (1, last)
    return side if abs(place - edge) <= GRIP else 0


def _draw_handles(painter: QPainter, crop: QRectF) -> None:
    """Within the crop, so that they show at the edge of the canvas too."""
    painter.save()
    painter.setClipRect(crop.adjusted(-1.5, -1.5, 1.5, 1.5))
    lines = []
    across, down, middle = QPointF(_HANDLE, 0), QPointF(0, _HANDLE), crop.center()
    for y in (crop.top(), crop.bottom()):
        for x, share in ((crop.left(), 1), (middle.x(), 0.5), (crop.right(), 1)):
            lines.append(QLineF(QPointF(x, y) - across * share, QPointF(x, y) + across * share))
    for x in (crop.left(), crop.right()):
        for y, share in ((crop.top(), 1), (middle.y(), 0.5), (crop.bottom(), 1)):
            lines.append(QLineF(QPointF(x, y) - down * share, QPointF(x, y) + down * share))
    for shade, width in ((colour("backdrop", 0.4), 5), (colour("text"), 3)):
        outline(painter, shade, width)
        painter.drawLines(lines)
    painter.restore()
