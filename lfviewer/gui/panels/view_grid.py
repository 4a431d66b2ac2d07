"""The small, clickable st-array."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from lfviewer.gui.model.state import NOTHING, Mode, State
from lfviewer.gui.model.viewport import Placement, Viewport
from lfviewer.gui.painting import Sprite, outline, screen_rect, smooth_painter
from lfviewer.gui.stage.overlays import draw_grid
from lfviewer.gui.stage.picture import ARROWS
from lfviewer.gui.theme import colour

_FULL_FLICKER = 8.0
"""The flicker, in levels of 255, at which a view's tile is fully red, unless one is worse."""


class ViewGrid(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.setAccessibleName("st-array")
        self.setToolTip("Click a view, or drag across them.\nDots mark the views being refocused.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(110)
        state.follow(self._take_mosaic, "mosaic")
        state.watch(self.update, "view", "mode", "frame", "results", "evaluation", "shows_heat_map")

    @property
    def placement(self) -> Placement:
        (rows, cols), (height, width) = self._state.shown.grid, self._state.shown.view_shape
        return Viewport((self.width(), self.height())).place((cols * width, rows * height))

    def tile(self, row: float, col: float) -> QRectF:
        height, width = self._state.shown.view_shape
        region = col * width, row * height, (col + 1) * width, (row + 1) * height
        return screen_rect(self.placement, region)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x, y = self.placement.to_picture(event.position().x(), event.position().y())
        height, width = self._state.shown.view_shape
        self._state.show_view(y / height - 0.5, x / width - 0.5)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := ARROWS.get(Qt.Key(event.key())):
            self._state.step_view(*step)
        event.setAccepted(bool(step))

    def paintEvent(self, event: QPaintEvent) -> None:
        state, frame = self._state, screen_rect(self.placement)
        if state.source is NOTHING:
            return
        with smooth_painter(self) as painter:
            self._image.draw(painter, frame)
            self._tint_views(painter)
            draw_grid(painter, frame, state.shown.grid, 1)
            self._mark_views(painter)

    def _take_mosaic(self) -> None:
        self._image = Sprite(self._state.mosaic)
        self.update()

    def _tiles(self, mask: np.ndarray) -> Iterator[QRectF]:
        # A mask can be one step behind an edit of the grid.
        if mask.shape == self._state.shown.grid:
            first = self.tile(0, 0)
            for row, col in np.argwhere(mask).tolist():
                yield first.translated(col * first.width(), row * first.height())

    def _tint_views(self, painter: QPainter) -> None:
        state = self._state
        if state.result:
            for tile in self._tiles(~state.result.stylisation.finished):
                painter.fillRect(tile, colour("backdrop", 0.45))
        if state.evaluation and state.shows_heat_map:
            flicker = state.evaluation.edited.flicker
            measured = np.isfinite(flicker)
            heats = flicker[measured] / max(_FULL_FLICKER, flicker[measured].max())
            for tile, heat in zip(self._tiles(measured), heats.tolist(), strict=False):
                painter.fillRect(tile, colour("backdrop", 0.75))
                painter.fillRect(tile, colour("failure", heat**2))

    def _mark_views(self, painter: QPainter) -> None:
        state = self._state
        outline(painter, colour("faint", 0.6))
        for tile in self._tiles(~state.shown.valid):
            painter.drawLine(QLineF(tile.bottomLeft(), tile.topRight()))
        if state.mode is Mode.REFOCUS and state.frame:
            outline(painter, colour("backdrop", 0.7))
            painter.setBrush(colour("accent"))
            radius = 3 if state.frame.views.sum() <= 9 else 2
            for tile in self._tiles(state.frame.views):
                painter.drawEllipse(tile.center(), radius, radius)
        outline(painter, colour("accent" if state.mode is Mode.VIEW else "text"), 2)
        painter.drawRoundedRect(self.tile(*np.add(state.shown.centre, state.viewpoint)), 2, 2)
