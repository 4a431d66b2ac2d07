"""The depth map, its histogram over a colour bar, and what is known of its quality."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QAction, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from lfviewer.gui.drawing import Sprite, outline, screen_rect, smooth_painter
from lfviewer.gui.model.depth_pictures import DepthLayer
from lfviewer.gui.model.observable import follow, watch
from lfviewer.gui.model.state import State
from lfviewer.gui.model.viewport import Placement, Viewport
from lfviewer.gui.theme import colour
from lfviewer.gui.widgets.basics import Choice, action_button, check_box, label, row, throttled
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.plots import Plot
from lfviewer.gui.widgets.sliders import Scale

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
        watch(self._take_picture, state.depth.picture)
        watch(
            throttled(self, 30, self.update),
            state.canvas.pointer,
            state.canvas.pin,
            state.work.estimating_depth,
        )

    @property
    def placement(self) -> Placement:
        size = self._image.size if self._image else (1, 1)
        return Viewport((self.width(), self.height())).place(size)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel = self.placement.pixel_at(event.position().x(), event.position().y())
        width = self._state.work.shown().view_shape[1]
        self._state.canvas.pointer.set(pixel and (pixel[0] % width, pixel[1]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if (pointer := self._state.canvas.pointer()) and self._state.depth.picture():
            self._state.canvas.pin.set(pointer)
            self.focus_asked.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._state.canvas.pointer.set(None)

    def paintEvent(self, event: QPaintEvent) -> None:
        state = self._state
        with smooth_painter(self) as painter:
            if self._image is None:
                busy = state.work.estimating_depth() or state.depth.layer().needs_second_map
                painter.fillRect(self.rect(), colour("window"))
                painter.setPen(colour("muted"))
                words = "Estimating depth…" if busy else "No depth map" * state.work.is_open
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, words)
                return
            self._image.draw(painter, screen_rect(self.placement))
            for shade, width in ((colour("backdrop", 0.6), 3), (colour("text"), 1.2)):
                outline(painter, shade, width)
                painter.drawEllipse(
                    QPointF(*self.placement.to_screen(*state.canvas.crosshair)), 3.5, 3.5
                )

    def _take_picture(self) -> None:
        picture = self._state.depth.picture()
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
        follow(self._show_picture, state.depth.picture, state.depth.in_metres)
        watch(throttled(self, 50, self._show_focus), state.work.camera)

    def _show_picture(self) -> None:
        picture = self._state.depth.picture()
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
        calibration, places = self._state.work.shown().calibration, places.round(2)
        if is_disparity and calibration and self._state.depth.in_metres():
            labels = [f"{metres:.2f} m" for metres in calibration.metres(places)]
        else:
            labels = [f"{place + 0:g}" for place in places]
        self.getAxis("bottom").setTicks([list(zip(places, labels, strict=True))])

    def _show_focus(self) -> None:
        self.focus_line.setValue(self._state.work.camera().focus)


class DepthPanel(Form):
    def __init__(self, state: State, estimate: QAction) -> None:
        super().__init__(state.work.dragging, name_width=66)
        self._state = state
        self.layers = self.add(Choice({}, state.depth.layer))
        self.layers.setAccessibleName("Depth layer")
        self.layers.setToolTip("What the map shows. Press D to see it large.")
        self.map = self.add(DepthMapView(state), stretch=1)
        self.histogram = self.add(Histogram(state))
        self.value = label()
        self._metres = check_box("Metres", "Distances, by the calibration", state.depth.in_metres)
        self.add(row(self.value, None, self._metres))
        self.scores = self.note()
        state.work.project.field("depth").through(bool).follow(
            self.note("Loaded, not estimated").setVisible
        )
        self.slider(
            "Confidence",
            state.depth.least_confidence,
            Scale.percent(),
            "Grey out the pixels whose depth is less sure than this",
        )
        self._retry = self.add(action_button(estimate))
        follow(self._offer_layers, state.work.shown)
        follow(
            self._show_caption,
            state.depth.picture,
            state.work.estimating_depth,
            state.work.arriving,
        )
        watch(
            throttled(self, 30, self._show_value),
            state.depth.picture,
            state.canvas.pointer,
            state.canvas.pin,
            state.depth.in_metres,
        )

    def _offer_layers(self) -> None:
        state = self._state
        layers = [DepthLayer.DEPTH, DepthLayer.CONFIDENCE]
        if state.work.shown() is not state.work.source():
            layers += [DepthLayer.EDITED, DepthLayer.DIFFERENCE]
        if state.work.shown().ground_truth is not None:
            layers.append(DepthLayer.ERROR)
        if state.depth.layer() not in layers:
            state.depth.layer.set(DepthLayer.DEPTH)
        self.layers.offer({layer.value: layer for layer in layers})
        self._metres.setVisible(state.work.shown().calibration is not None)

    def _show_caption(self) -> None:
        state = self._state
        # A coarse map's scores would pass for the real ones.
        final = state.depth.picture() if state.work.depth_is_final else None
        self.scores.setText(final.caption if final else "")
        self.scores.setVisible(bool(self.scores.text()))
        self._retry.setVisible(
            state.work.is_open and not (state.work.estimating_depth() or state.work.depth_is_final)
        )

    def _show_value(self) -> None:
        state, picture = self._state, self._state.depth.picture()
        if picture is None or picture.values.shape != state.work.shown().view_shape:
            self.value.clear()
            return
        x, y = state.canvas.crosshair
        value, calibration = picture.values[y, x : x + 1], state.work.shown().calibration
        if picture.layer is DepthLayer.CONFIDENCE:
            self.value.setText(f"Confidence {value[0]:.0%}")
        elif not picture.layer.is_disparity:
            self.value.setText(f"Off by {value[0]:+.3f}")
        elif calibration and state.depth.in_metres():
            self.value.setText(f"Distance {calibration.metres(value)[0]:.2f} m")
        else:
            self.value.setText(f"Disparity {value[0]:.2f}")
