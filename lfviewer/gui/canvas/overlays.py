"""What is drawn over the picture. `frame` is the picture's rectangle on the screen."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from lfviewer.gui.drawing import draw_caption, outline
from lfviewer.gui.theme import colour

_TICK = 10


def draw_crosshair(painter: QPainter, frame: QRectF, point: QPointF, *, whole: bool) -> None:
    """At rest it shrinks to two ticks beside the EPIs, to keep the picture clear."""
    x, y = int(point.x()) + 0.5, int(point.y()) + 0.5
    if whole:
        outline(painter, colour("text", 0.3))
        painter.drawLine(QLineF(frame.left(), y, frame.right(), y))
        painter.drawLine(QLineF(x, frame.top(), x, frame.bottom()))
    outline(painter, colour("accent"))
    painter.drawLine(QLineF(frame.right() - _TICK, y, frame.right(), y))
    painter.drawLine(QLineF(x, frame.bottom() - _TICK, x, frame.bottom()))


def draw_focus_ring(painter: QPainter, point: QPointF, progress: float) -> None:
    """It closes in on the point and fades while `progress` runs from 0 to 1."""
    radius = 16 + 16 * (1 - progress) ** 3
    outline(painter, colour("accent", min(1, 3 * (1 - progress))), 2)
    painter.drawEllipse(point, radius, radius)


def draw_divider(painter: QPainter, visible: QRectF, x: float, names: tuple[str, str]) -> None:
    if x > visible.left():
        draw_caption(painter, names[0], visible, Qt.AlignmentFlag.AlignLeft)
    if x < visible.right():
        draw_caption(painter, names[1], visible, Qt.AlignmentFlag.AlignRight)
    outline(painter, colour("text"), 1.5)
    painter.drawLine(QLineF(x, visible.top(), x, visible.bottom()))
    painter.setBrush(colour("panel"))
    painter.drawRoundedRect(QRectF(x - 5, visible.center().y() - 16, 10, 32), 5, 5)


def draw_grid(painter: QPainter, frame: QRectF, grid: tuple[int, int], width: float) -> None:
    """The gaps between the views of an st-array, or the lenslets of a uv-array."""
    outline(painter, colour("backdrop"), width)
    for row in range(1, grid[0]):
        y = round(frame.top() + frame.height() * row / grid[0]) + width / 2
        painter.drawLine(QLineF(frame.left(), y, frame.right(), y))
    for col in range(1, grid[1]):
        x = round(frame.left() + frame.width() * col / grid[1]) + width / 2
        painter.drawLine(QLineF(x, frame.top(), x, frame.bottom()))
