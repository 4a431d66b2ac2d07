"""Painting the large picture."""

from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, QVariantAnimation
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from lfviewer.gui.canvas import overlays
from lfviewer.gui.canvas.tools import CanvasTool, Tools
from lfviewer.gui.drawing import Sprite, screen_rect, smooth_painter
from lfviewer.gui.model.levels import with_clipping
from lfviewer.gui.model.observable import follow, watch
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.model.viewport import Placement

# From this magnification on, zoomed pixels are shown as squares.
_BLOCKY_SCALE = 5


class PaintedPicture(QWidget):
    def __init__(self, state: State, tools: Tools) -> None:
        super().__init__()
        self.state, self._tools = state, tools
        self.ring = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=700)
        self.ring.valueChanged.connect(lambda: self.update())
        follow(self._take_picture, state.canvas.picture, *state.canvas.shows_clipped.values())
        watch(
            self.update,
            state.canvas.viewport,
            state.canvas.pointer,
            state.canvas.pin,
            state.canvas.divider,
            state.work.edits,
            state.canvas.shows_epis,
            state.canvas.tool,
            state.layers.overlay,
            *(value for tool in tools.values() for value in tool.redraws_on),
        )

    @property
    def tool(self) -> CanvasTool | None:
        name = self.state.canvas.tool()
        return self._tools[name] if name else None

    @property
    def placement(self) -> Placement:
        return self.state.canvas.viewport().place(self.state.canvas.picture().size)

    @property
    def divider_x(self) -> float | None:
        if self._before is None or (divider := self.state.canvas.divider()) is None:
            return None
        return self.placement.to_screen(divider * self.placement.size[0], 0)[0]

    def resizeEvent(self, event: QResizeEvent) -> None:
        window = max(1, self.width()), max(1, self.height())
        self.state.canvas.viewport.set(replace(self.state.canvas.viewport(), window=window))

    def paintEvent(self, event: QPaintEvent) -> None:
        with smooth_painter(self) as painter:
            self._draw_images(painter)
            self._draw_overlays(painter)

    def _take_picture(self) -> None:
        canvas = self.state.canvas
        picture, is_map = canvas.picture(), canvas.mode() is Mode.DEPTH
        ends = [end for end, shown in canvas.shows_clipped.items() if shown() and not is_map]
        self._image = Sprite(with_clipping(picture.pixels, ends, picture.unmarked))
        before = picture.before
        self._before = None if before is None else Sprite(with_clipping(before, ends))
        self.update()

    def _draw_images(self, painter: QPainter) -> None:
        target = screen_rect(self.placement, self.state.canvas.picture().region)
        magnified = target.width() >= _BLOCKY_SCALE * self._image.size[0]
        smooth = not magnified or self.state.canvas.viewport().zoom <= 1
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.setClipRect(screen_rect(self.placement))
        self._image.draw(painter, target)
        if (overlay := self.state.layers.overlay()) is not None:
            height, width = overlay.shape[:2]
            layout = QImage.Format.Format_RGBA8888_Premultiplied
            painter.drawImage(
                screen_rect(self.placement), QImage(overlay.data, width, height, layout)
            )
        if self._before and self.divider_x is not None:
            painter.setClipRect(QRectF(0, 0, self.divider_x, self.height()))
            self._before.draw(painter, target)
        painter.restore()

    def _draw_overlays(self, painter: QPainter) -> None:
        state, placement = self.state, self.placement
        frame = screen_rect(placement)
        visible = frame.intersected(QRectF(self.rect()))
        cells = screen_rect(placement, state.canvas.picture().region)
        overlays.draw_grid(
            painter,
            cells,
            state.canvas.picture().cells,
            2 if state.canvas.mode() is Mode.ST_ARRAY else 1,
        )
        if self.tool:
            self.tool.draw(painter, placement)
        elif state.canvas.shows_epis() and state.canvas.picture_fits_field:
            point = self._middle_of(state.canvas.crosshair)
            overlays.draw_crosshair(painter, visible, point, whole=bool(state.canvas.pointer()))
        if self.divider_x is not None:
            overlays.draw_divider(painter, visible, self.divider_x, ("Before", "After"))
        if self.ring.state() == QVariantAnimation.State.Running:
            overlays.draw_focus_ring(
                painter, self._middle_of(state.canvas.pin()), self.ring.currentValue()
            )

    def _middle_of(self, pixel: tuple[int, int]) -> QPointF:
        return QPointF(*self.placement.to_screen(pixel[0] + 0.5, pixel[1] + 0.5))
