"""What several widgets paint alike."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import QWidget

from lfviewer.gui.model.viewport import Placement
from lfviewer.gui.theme import colour
from lfviewer.pixels import to_integer

_ALIASING_STARTS = 1.8


def to_qimage(pixels: np.ndarray) -> QImage:
    """RGB pixels of any depth, in the layout that Qt paints fastest."""
    height, width = pixels.shape[:2]
    image = QImage(width, height, QImage.Format.Format_RGB32)
    memory = np.frombuffer(image.bits(), np.uint8).reshape(height, width, 4)
    cv2.cvtColor(to_integer(pixels), cv2.COLOR_RGB2BGRA, dst=memory)
    return image


class Sprite:
    """Pixels to paint at any size. Qt's own sampling would alias where they are much reduced."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.size = pixels.shape[1], pixels.shape[0]
        self._image = self._reduced = to_qimage(pixels)

    def draw(self, painter: QPainter, target: QRectF) -> None:
        size = (target.size() * painter.device().devicePixelRatioF()).toSize()
        if self._image.width() < _ALIASING_STARTS * size.width():
            painter.drawImage(target, self._image)
            return
        if self._reduced.size() != size:
            self._reduced = self._image.scaled(
                size, mode=Qt.TransformationMode.SmoothTransformation
            )
        painter.drawImage(target, self._reduced)


def smooth_painter(widget: QWidget) -> QPainter:
    painter = QPainter(widget)
    hint = QPainter.RenderHint
    painter.setRenderHints(hint.Antialiasing | hint.SmoothPixmapTransform)
    return painter


def screen_rect(
    placement: Placement, region: tuple[float, float, float, float] | None = None
) -> QRectF:
    """Where (left, top, right, bottom) of a picture, or all of it, lies on the screen."""
    left, top, right, bottom = region or (0, 0, *placement.size)
    return QRectF(
        QPointF(*placement.to_screen(left, top)), QPointF(*placement.to_screen(right, bottom))
    )


def outline(painter: QPainter, shade: QColor, width: float = 1.0) -> None:
    """Make the next shapes lines of one colour."""
    painter.setPen(QPen(shade, width))
    painter.setBrush(Qt.BrushStyle.NoBrush)


def draw_caption(painter: QPainter, text: str, within: QRectF, side: Qt.AlignmentFlag) -> None:
    """A few words on a dark chip, at the top of `within`."""
    room = within.adjusted(16, 12, -16, -12)
    words = painter.boundingRect(room, side | Qt.AlignmentFlag.AlignTop, text)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour("backdrop", 0.72))
    painter.drawRoundedRect(words.adjusted(-8, -4, 8, 4), 5, 5)
    painter.setPen(colour("text"))
    painter.drawText(words, text)
