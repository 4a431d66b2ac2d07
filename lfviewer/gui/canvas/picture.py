"""The large picture under the mouse and the keyboard."""

import math

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QEnterEvent, QFocusEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication

from lfviewer.gui.canvas import gestures
from lfviewer.gui.canvas.painted import PaintedPicture
from lfviewer.gui.canvas.tools import Tools
from lfviewer.gui.model.observable import watch
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.model.viewport import Point

ARROWS = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
}
"""(Δrow, Δcol) of each arrow key."""
DONE_KEYS = Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape
"""Each puts down the tool in hand."""

_CLICK_SLACK = 5
_WHEEL_PER_DOUBLING = 360
_CROSSHAIR_STEP = 6


class PictureView(PaintedPicture):
    focus_asked = Signal()
    """The user wants the point under the pin to be sharp."""

    def __init__(self, state: State, tools: Tools) -> None:
        super().__init__(state, tools)
        self._pressed_at: Point | None = None
        self._gesture: gestures.Gesture | None = None
        self._space_held = False
        self.setAccessibleName("Picture")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        watch(self._change_tool, state.canvas.tool)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = _place(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        now, start = _place(event), self._pressed_at
        if start and not self._gesture and math.dist(now, start) > _CLICK_SLACK:
            self._gesture = self._choose_gesture(start, event.buttons())
            self.state.work.dragging.set(True)
            self.state.canvas.pointer.set(None)
        if self._gesture:
            self._gesture(now)
        elif self.state.canvas.picture_fits_field:
            self.state.canvas.pointer.set(self.placement.pixel_at(*now))
        self._show_cursor(now)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = self._pressed_at and not self._gesture and not self._space_held
        self._pressed_at = self._gesture = None
        self.state.work.dragging.set(False)
        if self.tool:
            self.tool.release()
        pixel = self.placement.pixel_at(*_place(event))
        if clicked and pixel and event.button() == Qt.MouseButton.LeftButton:
            self._click(pixel)
        self._show_cursor(_place(event))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.state.canvas.zoom(2 ** (event.angleDelta().y() / _WHEEL_PER_DOUBLING), _place(event))

    def enterEvent(self, event: QEnterEvent) -> None:
        # Space and the arrows should act on what is under the pointer, unless a number is typed.
        if not isinstance(QApplication.focusWidget(), QAbstractSpinBox):
            self.setFocus()

    def leaveEvent(self, event: QEvent) -> None:
        self.state.canvas.pointer.set(None)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._space_held = False
        self._pressed_at = self._gesture = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, state = Qt.Key(event.key()), self.state
        if key == Qt.Key.Key_Space:
            self._space_held = True
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        elif key in ARROWS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            (x, y), (down, right) = state.canvas.crosshair, ARROWS[key]
            step = math.ceil(_CROSSHAIR_STEP / self.placement.scale)
            state.canvas.pin.set(state.canvas.within_view((x + right * step, y + down * step)))
            state.canvas.pointer.set(None)
        elif key in ARROWS:
            state.canvas.step_view(*ARROWS[key])
        elif key in DONE_KEYS and self.tool:
            state.canvas.tool.set(None)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._click(state.canvas.crosshair)
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._space_held = False
            self.unsetCursor()

    def _change_tool(self) -> None:
        self._pressed_at = self._gesture = None
        self.state.work.dragging.set(False)  # a slider that is hidden never reports its release
        self.unsetCursor()
        self.setFocus()

    def _choose_gesture(self, start: Point, buttons: Qt.MouseButton) -> gestures.Gesture:
        state = self.state
        if buttons == Qt.MouseButton.LeftButton and not self._space_held:
            if self._is_on_divider(start):
                return gestures.move_divider(state, self.placement)
            if self.tool and (gesture := self.tool.drag(self.placement, start)):
                return gesture
            if not self.tool and state.canvas.mode() in (Mode.REFOCUS, Mode.VIEW):
                return gestures.look_around(state, start)
        return gestures.pan(state, self.placement, start)

    def _click(self, pixel: tuple[int, int]) -> None:
        state = self.state
        if self.tool:
            self.tool.click(pixel)
        elif state.canvas.mode() is Mode.ST_ARRAY:
            height, width = state.work.shown().view_shape
            state.canvas.show_view(pixel[1] // height, pixel[0] // width)
        elif state.canvas.picture_fits_field:
            state.canvas.pin.set(pixel)
            if state.canvas.mode() is not Mode.UV_ARRAY:
                self.ring.stop()
                self.ring.start()
                self.focus_asked.emit()

    def _is_on_divider(self, point: Point) -> bool:
        return self.divider_x is not None and abs(point[0] - self.divider_x) <= gestures.GRIP

    def _show_cursor(self, point: Point) -> None:
        shape = Qt.CursorShape
        if self._is_on_divider(point):
            self.setCursor(shape.SplitHCursor)
        elif self.tool and not self._space_held:
            if not self._gesture:  # a drag keeps the cursor that it began with
                self.setCursor(self.tool.cursor(self.placement, point))
        elif self._gesture:
            self.setCursor(shape.ClosedHandCursor)
        elif self._space_held:
            self.setCursor(shape.OpenHandCursor)
        else:
            self.setCursor(
                shape.CrossCursor if self.placement.pixel_at(*point) else shape.ArrowCursor
            )


def _place(event: QMouseEvent | QWheelEvent) -> Point:
    return event.position().x(), event.position().y()
