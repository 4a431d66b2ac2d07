"""The depth panel's map, and its histogram over a colour bar."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from lfviewer.gui.model.state import State
from lfviewer.gui.model.viewport import Placement, Viewport
from lfviewer.gui.painting import Sprite, outline, screen_rect, smooth_painter
from lfviewer.gui.theme import colour
from lfviewer.gui.widgets.basics import throttled
from lfviewer.gui.widgets.plots import Plot

_BAR_HEIGHT = 0.22
_TICK_PLACES = np.array([0.1, 0.5, 0.9])


class DepthMapView(QWidget):
    focus_asked = Signal()

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._image: Sprite | None = None
        self.setAccessibleName("Depth map")
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(90)
        state.watch(self._take_picture, "depth_picture")
        state.watch(throttled(self, 30, self.update), "pointer", "pin", "estimating_depth")

    @property
    def placement(self) -> Placement:
        size = self._image.size if self._image else (1, 1)
        return Viewport((self.width(), self.height())).place(size)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel = self.placement.pixel_at(event.position().x(), event.position().y())
        width = self._state.edited.view_shape[1]
        self._state.change(pointer=pixel and (pixel[0] % width, pixel[1]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self._state.pointer and self._state.depth_picture:
            self._state.change(pin=self._state.pointer)
            self.focus_asked.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._state.change(pointer=None)

    def paintEvent(self, event: QPaintEvent) -> None:
        state = self._state
        with smooth_painter(self) as painter:
            if self._image is None:
                busy = state.estimating_depth or state.depth_layer.needs_second_map
                painter.fillRect(self.rect(), colour("window"))
                painter.setPen(colour("muted"))
                words = "Estimating depth…" if busy else "No depth map" * state.is_open
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, words)
                return
            self._image.draw(painter, screen_rect(self.placement))
            for shade, width in ((colour("backdrop", 0.6), 3), (colour("text"), 1.2)):
                outline(painter, shade, width)
                painter.drawEllipse(QPointF(*self.placement.to_screen(*state.crosshair)), 3.5, 3.5)

    def _take_picture(self) -> None:
        picture = self._state.depth_picture
        self._image = None
        if picture:
            maps = [pixels for pixels in (picture.original, picture.pixels) if pixels is not None]
            self._image = Sprite(np.hstack(maps))
        self.update()


class Histogram(Plot):
    def __init__(self, state: State) -> None:
        super().__init__("Histogram", 74)
        self._state = state
        self.setToolTip("How much of the scene has each value. The amber line is the focus.")
        self._counts = pg.PlotCurveItem(
            fillLevel=0, brush=colour("faint"), pen=None, antialias=True
        )
        self._colour_bar = pg.ImageItem(axisOrder="row-major")
        self.focus_line = pg.InfiniteLine(pen=pg.mkPen(colour("accent"), width=2))
        for item in (self._counts, self._colour_bar, self.focus_line):
            self.addItem(item)
        self.setYRange(-_BAR_HEIGHT, 1, padding=0)
        state.follow(self._show_picture, "depth_picture", "in_metres")
        state.watch(throttled(self, 50, self._show_focus), "camera")

    def _show_picture(self) -> None:
        picture = self._state.depth_picture
        self.getPlotItem().setVisible(picture is not None)
        if picture is None:
            return
        (low, high), counts = picture.span, picture.histogram
        # The square root keeps small things visible beside a wall.
        heights = np.sqrt(counts / max(counts.max(), 1))
        self._counts.setData(np.linspace(low, high, len(counts)), heights)
        bar = QRectF(low, -_BAR_HEIGHT, high - low, 0.8 * _BAR_HEIGHT)
        self._colour_bar.setImage(picture.colours[None], levels=(0, 255), rect=bar)
        self.setXRange(low, high, padding=0)
        self._label_axis(low + (high - low) * _TICK_PLACES, picture.layer.is_disparity)
        self.focus_line.setVisible(picture.layer.is_disparity)
        self._show_focus()

    def _label_axis(self, places: np.ndarray, is_disparity: bool) -> None:
        calibration, places = self._state.edited.calibration, places.round(2)
        if is_disparity and calibration and self._state.in_metres:
            labels = [f"{metres:.2f} m" for metres in calibration.metres(places)]
        else:
            labels = [f"{place + 0:g}" for place in places]
        self.getAxis("bottom").setTicks([list(zip(places, labels, strict=True))])

    def _show_focus(self) -> None:
        self.focus_line.setValue(self._state.camera.focus)
