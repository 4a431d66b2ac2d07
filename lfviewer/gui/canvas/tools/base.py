"""What the canvas asks of the tool in hand."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from lfviewer.gui.canvas.gestures import Gesture
from lfviewer.gui.model.observable import Binding
from lfviewer.gui.model.viewport import Placement, Point


class CanvasTool:
    """Override what the tool needs. Zooming and panning go on, and Enter or Escape puts it down."""

    hint = ""
    """How to use it, in a few words."""
    redraws_on: tuple[Binding[Any], ...] = ()

    def options(self) -> list[QWidget]:
        """Its controls, for the bar under the picture. Called once."""
        return []

    def click(self, pixel: tuple[int, int]) -> None:
        pass

    def drag(self, placement: Placement, start: Point) -> Gesture | None:
        """All that the gesture changes is one undo step. With none, a drag pans."""
        return None

    def release(self) -> None:
        """A drag has ended."""

    def cursor(self, placement: Placement, point: Point) -> Qt.CursorShape:
        inside = placement.pixel_at(*point)
        return Qt.CursorShape.CrossCursor if inside else Qt.CursorShape.ArrowCursor

    def draw(self, painter: QPainter, placement: Placement) -> None:
        """Over the picture, in place of the crosshair."""
