"""The white-balance picker, with a readout that helps to find a grey."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from lfviewer.gui.canvas.tools.base import CanvasTool
from lfviewer.gui.drawing import outline
from lfviewer.gui.model.state import State
from lfviewer.gui.model.viewport import Placement
from lfviewer.gui.theme import colour
from lfviewer.pipeline.white_balance import spot_around

_CHIP = QRectF(0, 0, 166, 32)
_AWAY = 16


class WhiteBalanceTool(CanvasTool):
    hint = "Click something that should be grey or white"

    def __init__(self, state: State, neutralise: Callable[[tuple[int, int]], None]) -> None:
        self._canvas, self._neutralise = state.canvas, neutralise

    def click(self, pixel: tuple[int, int]) -> None:
        self._neutralise(pixel)

    def draw(self, painter: QPainter, placement: Placement) -> None:
        pointer, pixels = self._canvas.pointer(), self._canvas.photograph
        if pointer is None or pixels is None:
            return
        size = np.array(pixels.shape[1::-1])  # that of a preview may be reduced
        x, y = np.minimum(size * pointer // placement.size, size - 1).tolist()
        red, green, blue = spot_around(pixels, x, y).mean(axis=0).tolist()

        at, room = QPointF(*placement.to_screen(*np.add(pointer, 0.5))), painter.window()
        chip = _CHIP.translated(at + QPointF(_AWAY, _AWAY))
        if chip.right() > room.right():
            chip.moveRight(at.x() - _AWAY)
        if chip.bottom() > room.bottom():
            chip.moveBottom(at.y() - _AWAY)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour("backdrop", 0.85))
        painter.drawRoundedRect(chip, 6, 6)
        outline(painter, colour("faint"))
        painter.setBrush(QColor.fromRgbF(red, green, blue))
        painter.drawRoundedRect(QRectF(chip.left() + 5.5, chip.top() + 5.5, 21, 21), 4, 4)
        for number, (name, level) in enumerate(zip("RGB", (red, green, blue), strict=True)):
            for text, shade, left in ((name, "muted", 36), (f"{255 * level:.0f}", "text", 48)):
                painter.setPen(colour(shade))
                place = chip.adjusted(left + 43 * number, 0, 0, 0)
                painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, text)
