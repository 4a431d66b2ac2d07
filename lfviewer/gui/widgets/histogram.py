"""The histogram of the picture on the canvas, with a clipping marker at each end."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QAbstractButton, QHBoxLayout, QWidget

from lfviewer.gui.drawing import outline, smooth_painter
from lfviewer.gui.model.levels import Clipping, Levels
from lfviewer.gui.model.observable import Binding, watch
from lfviewer.gui.model.state import State
from lfviewer.gui.theme import colour
from lfviewer.gui.widgets.basics import throttled

_HEIGHT, _MARKER, _INSET = 92, 20, 4
_REFRESH_MS = 30
# They add up to grey where all three overlap.
_CHANNELS = QColor(232, 84, 76), QColor(72, 196, 104), QColor(72, 124, 244)
_SMOOTHING = 1.6  # levels: a tone curve leaves gaps between 8-bit levels, which would be a comb
_NOTICEABLE = 1e-4


class _Marker(QAbstractButton):
    """Lit while pixels clip. Checked, it shows them on the picture."""

    def __init__(self, end: Clipping, shown: Binding[bool]) -> None:
        super().__init__()
        self._end, self.share = end, 0.0
        self.setCheckable(True)
        self.setFixedSize(_MARKER, _MARKER)
        self.setAccessibleName(f"Clipped {end.name.lower()}")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.show_share(0.0)
        shown.follow(self.setChecked)
        self.clicked.connect(lambda checked: shown.set(checked))

    def show_share(self, share: float) -> None:
        self.share = share
        self.setToolTip(f"{self.accessibleName()}: {share:.2%}. Click to mark them.  (J)")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        own, box = QColor(*self._end.value), QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5)
        with smooth_painter(self) as painter:
            if self.isChecked() or self.underMouse() or self.hasFocus():
                outline(painter, colour("muted" if self.isChecked() else "hover"))
                painter.setBrush(colour("control"))
                painter.drawRoundedRect(box, 4, 4)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(own if self.share >= _NOTICEABLE else colour("faint"))
            corners = (-4.5, 3), (4.5, 3), (0, -4)
            painter.drawPolygon([box.center() + QPointF(*corner) for corner in corners])


class Histogram(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._canvas = canvas = state.canvas
        self.levels: Levels | None = None
        self.setAccessibleName("Histogram")
        self.setToolTip("The picture’s red, green and blue, from black to white")
        self.setFixedHeight(_HEIGHT)
        self._markers = {end: _Marker(end, canvas.shows_clipped[end]) for end in Clipping}
        layout = QHBoxLayout(self)
        layout.setContentsMargins(2, 2, 2, 2)
        for marker, side in zip(self._markers.values(), ("AlignLeft", "AlignRight"), strict=True):
            layout.addWidget(marker, 0, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag[side])
        self._is_stale = True
        self._measure_soon = throttled(self, _REFRESH_MS, self._measure)
        only_before = canvas.divider.through(lambda place: place == 1)
        watch(self._fall_behind, canvas.picture, only_before, state.work.edits.field("crop"))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._is_stale:
            self._measure_soon()
        plot = QRectF(self.rect()).adjusted(_INSET, _MARKER - _INSET, -_INSET, -_INSET)
        with smooth_painter(self) as painter:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour("backdrop"))
            painter.drawRoundedRect(self.rect(), 5, 5)
            for quarter in (1, 2, 3):
                x = round(plot.left() + plot.width() * quarter / 4)
                painter.fillRect(x, 0, 1, self.height(), colour("panel"))
            if self.levels:
                _draw_curves(painter, plot, _heights(self.levels.counts))

    def _fall_behind(self) -> None:
        # A panel behind another's tab still counts as visible, but has nothing on the screen.
        self._is_stale = True
        if not self.visibleRegion().isEmpty():
            self._measure_soon()

    def _measure(self) -> None:
        pixels, self._is_stale = self._canvas.photograph, False
        self.levels = None if pixels is None else Levels.of(pixels)
        for end, marker in self._markers.items():
            marker.show_share(self.levels.clipped[end] if self.levels else 0.0)
        self.update()


def _heights(counts: np.ndarray) -> np.ndarray:
    """From 0 to 1. The ends set no scale, or a clipped sky would flatten all else."""
    inner = np.pad(counts[:, 2:-2], ((0, 0), (2, 2)), "edge")
    smooth = cv2.GaussianBlur(inner, (13, 1), _SMOOTHING)
    ends = np.r_[:2, -2:0]
    tallest = max(smooth.max(), counts[0].sum() / 256)
    smooth[:, ends] = np.maximum(smooth[:, ends], counts[:, ends])
    return np.minimum(smooth / tallest, 1) ** 0.7


def _draw_curves(painter: QPainter, plot: QRectF, heights: np.ndarray) -> None:
    across = np.linspace(plot.left(), plot.right(), heights.shape[1]).tolist()
    painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Plus)
    for shade, curve in zip(_CHANNELS, heights, strict=True):
        points = list(map(QPointF, across, (plot.bottom() - plot.height() * curve).tolist()))
        fill, line = QColor(shade), QColor(shade)
        fill.setAlphaF(0.2)
        line.setAlphaF(0.4)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        painter.drawPolygon(QPolygonF([plot.bottomLeft(), *points, plot.bottomRight()]))
        painter.setPen(QPen(line, 1))
        painter.drawPolyline(points)
