"""The small, clickable st-array, and which way round its grid was read."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from lfviewer.formats import describe_orientation
from lfviewer.gui.canvas.overlays import draw_grid
from lfviewer.gui.canvas.picture import ARROWS
from lfviewer.gui.controllers.opening import Opening
from lfviewer.gui.drawing import Sprite, outline, screen_rect, smooth_painter
from lfviewer.gui.model.observable import follow, watch
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.model.viewport import Placement, Viewport
from lfviewer.gui.theme import colour
from lfviewer.gui.widgets.basics import icon_button, label, literal_tip, row
from lfviewer.gui.widgets.form import Form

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
        follow(self._take_mosaic, state.canvas.mosaic)
        watch(
            self.update,
            state.work.shown,
            state.canvas.view,
            state.canvas.mode,
            state.canvas.frame,
            state.check.evaluation,
            state.check.shows_heat_map,
        )

    @property
    def placement(self) -> Placement:
        (rows, cols), (height, width) = (
            self._state.work.shown().grid,
            self._state.work.shown().view_shape,
        )
        return Viewport((self.width(), self.height())).place((cols * width, rows * height))

    def tile(self, row: float, col: float) -> QRectF:
        height, width = self._state.work.shown().view_shape
        region = col * width, row * height, (col + 1) * width, (row + 1) * height
        return screen_rect(self.placement, region)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x, y = self.placement.to_picture(event.position().x(), event.position().y())
        height, width = self._state.work.shown().view_shape
        self._state.canvas.show_view(y / height - 0.5, x / width - 0.5)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := ARROWS.get(Qt.Key(event.key())):
            self._state.canvas.step_view(*step)
        event.setAccepted(bool(step))

    def paintEvent(self, event: QPaintEvent) -> None:
        state, frame = self._state, screen_rect(self.placement)
        if state.work.document is None:
            return
        with smooth_painter(self) as painter:
            self._image.draw(painter, frame)
            self._tint_views(painter)
            draw_grid(painter, frame, state.work.shown().grid, 1)
            self._mark_views(painter)

    def _take_mosaic(self) -> None:
        self._image = Sprite(self._state.canvas.mosaic())
        self.update()

    def _tiles(self, mask: np.ndarray) -> Iterator[QRectF]:
        # A mask can be one step behind an edit of the grid.
        if mask.shape == self._state.work.shown().grid:
            first = self.tile(0, 0)
            for down, across in np.argwhere(mask).tolist():
                yield first.translated(across * first.width(), down * first.height())

    def _tint_views(self, painter: QPainter) -> None:
        state = self._state
        for paint in state.work.on_screen.project.unfinished[-1:]:
            for tile in self._tiles(
                ~paint.finished_mask(paint.views.array.shape if paint.views else (0, 0))
            ):
                painter.fillRect(tile, colour("backdrop", 0.45))
        if (evaluation := state.check.evaluation()) and state.check.shows_heat_map():
            flicker = evaluation.edited.flicker
            measured = np.isfinite(flicker)
            heats = flicker[measured] / max(_FULL_FLICKER, flicker[measured].max())
            for tile, heat in zip(self._tiles(measured), heats.tolist(), strict=False):
                painter.fillRect(tile, colour("backdrop", 0.75))
                painter.fillRect(tile, colour("failure", heat**2))

    def _mark_views(self, painter: QPainter) -> None:
        state = self._state
        outline(painter, colour("faint", 0.6))
        for tile in self._tiles(~state.work.shown().valid):
            painter.drawLine(QLineF(tile.bottomLeft(), tile.topRight()))
        if state.canvas.mode() is Mode.REFOCUS and (frame := state.canvas.frame()):
            outline(painter, colour("backdrop", 0.7))
            painter.setBrush(colour("accent"))
            radius = 3 if frame.views.sum() <= 9 else 2
            for tile in self._tiles(frame.views):
                painter.drawEllipse(tile.center(), radius, radius)
        outline(painter, colour("accent" if state.canvas.mode() is Mode.VIEW else "text"), 2)
        painter.drawRoundedRect(
            self.tile(*np.add(state.work.shown().centre, state.canvas.viewpoint)), 2, 2
        )


_TURNS = {
    "swap_axes": ("swap", "Swap the grid’s rows and columns"),
    "reverse_rows": ("reverse-rows", "Reverse the grid’s rows"),
    "reverse_columns": ("reverse-columns", "Reverse the grid’s columns"),
}


class ViewsPanel(Form):
    def __init__(self, state: State, opening: Opening) -> None:
        super().__init__(state.work.dragging)
        self._state, self._opening = state, opening
        self.grid = self.add(ViewGrid(state), stretch=1)
        self.summary = self.note()
        self.orientation = label(role="muted", wrap=True)
        self.turns = {name: self._turn_button(name) for name in _TURNS}
        regrid = icon_button("st-array", "Reopen with other rows and columns", opening.choose_grid)
        buttons = *self.turns.values(), regrid
        self._orientation_row = self.add(row(self.orientation, *buttons, spacing=2))
        self._orientation_row.hide()
        watch(self._describe, state.work.shown, state.work.source)

    def _turn_button(self, name: str) -> QToolButton:
        button = icon_button(*_TURNS[name], lambda: self._turn(name))
        button.setCheckable(True)
        return button

    def _turn(self, name: str) -> None:
        if origin := self._state.work.source().origin:
            was = getattr(origin.orientation, name)
            self._opening.reorient(replace(origin.orientation, **{name: not was}))
        self._describe()  # Qt has toggled the button, even if the turn was refused

    def _describe(self) -> None:
        lf, origin = self._state.work.shown(), self._state.work.source().origin
        (rows, cols), (height, width) = lf.grid, lf.view_shape
        self.summary.setText(
            f"{rows}×{cols} views of {width}×{height}, {8 * lf.views.itemsize}-bit"
        )
        self._orientation_row.setVisible(origin is not None)
        if origin:
            self.summary.setToolTip(literal_tip(f"{origin.format}, {lf.valid.sum()} valid views"))
            self.orientation.setText(f"Grid: {describe_orientation(origin.orientation)}")
            self.orientation.setToolTip(literal_tip(f"Why: {origin.orientation_reason}."))
            for name, button in self.turns.items():
                button.setChecked(getattr(origin.orientation, name))
