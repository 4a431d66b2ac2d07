"""Sliders with an editable number, which reset on a double click."""

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QLocale, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QDoubleSpinBox, QHBoxLayout, QSlider, QWidget
from superqt import QDoubleRangeSlider, QDoubleSlider

from lfviewer.gui.model.observable import Binding

_WIDEST = 99_999
_STEPS_BY_KEY = {
    Qt.Key.Key_Left: -1,
    Qt.Key.Key_Down: -1,
    Qt.Key.Key_Right: 1,
    Qt.Key.Key_Up: 1,
    Qt.Key.Key_PageDown: -10,
    Qt.Key.Key_PageUp: 10,
    Qt.Key.Key_Home: -100,
    Qt.Key.Key_End: 100,
}


@dataclass(frozen=True)
class Scale:
    """The numbers that a slider offers. It shows a value times `factor`."""

    low: float
    high: float
    decimals: int = 2
    unit: str = ""
    factor: float = 1.0

    @classmethod
    def percent(cls, low: float = 0.0, high: float = 1.0) -> "Scale":
        return cls(low, high, decimals=0, unit="%", factor=100.0)

    @property
    def step(self) -> float:
        return max((self.high - self.low) / 100, 10**-self.decimals / self.factor)

    def rounded(self, value: float) -> float:
        """The nearest value that the number shows exactly."""
        return round(value * self.factor, self.decimals) / self.factor


class Number(QDoubleSpinBox):
    def __init__(self, value: Binding, scale: Scale) -> None:
        super().__init__()
        self._value = value
        self.setButtonSymbols(self.ButtonSymbols.NoButtons)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setKeyboardTracking(False)
        self.setLocale(QLocale.c())
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFixedWidth(52)
        # With the scale as its range, Qt would drop the digit that takes a number past it.
        self.setRange(-_WIDEST, _WIDEST)
        self.set_scale(scale)
        value.watch(self._show_value)
        self.valueChanged.connect(self._take)

    def set_scale(self, scale: Scale) -> None:
        self._scale = scale
        with QSignalBlocker(self):
            self.setDecimals(scale.decimals)
            self.setSingleStep(scale.step * scale.factor)
            self.setSuffix(scale.unit)
        self._show_value()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text() == ",":  # a decimal mark for many, which Qt would skip
            self.lineEdit().insert(".")
            return
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.clearFocus()  # or it would swallow the one-key shortcuts

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _take(self, shown: float) -> None:
        self._value.set(min(max(shown / self._scale.factor, self._scale.low), self._scale.high))
        self._show_value()

    def _show_value(self) -> None:
        with QSignalBlocker(self):
            self.setValue(self._value.get() * self._scale.factor)


class _Handle(QDoubleSlider):
    """superqt's slider, with the keys that it lacks."""

    default = 0.0

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps = _STEPS_BY_KEY.get(Qt.Key(event.key()))
        if steps:
            self.setValue(self.value() + steps * self.singleStep())
        event.setAccepted(bool(steps))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.setValue(self.default)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class _SliderRow(QWidget):
    """A slider between or before its numbers. `dragging` is set while its handle is held."""

    def __init__(self, slider: QSlider, value: Binding, dragging: Binding) -> None:
        super().__init__()
        self.slider = slider
        self.numbers: list[Number] = []
        self._value, self._dragging = value, dragging
        slider.installEventFilter(self)
        value.watch(self._show_value)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # superqt jumps to the pointer before it reports the press, which would be a step to undo.
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease):
            self._dragging.set(event.type() == QEvent.Type.MouseButtonPress)
        return False

    def set_scale(self, scale: Scale) -> None:
        self._scale = scale
        with QSignalBlocker(self.slider):
            self.slider.setRange(scale.low, scale.high)  # type: ignore[arg-type]
            self.slider.setSingleStep(scale.step)  # type: ignore[arg-type]
        for number in self.numbers:
            number.set_scale(scale)
        self._show_value()

    def _lay_out(self, *widgets: QWidget) -> None:
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for widget in widgets:
            layout.addWidget(widget)

    def _show_value(self) -> None:
        if not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setValue(self._value.get())


class Slider(_SliderRow):
    """One number. Its value at the start is the one that a double click brings back."""

    def __init__(self, value: Binding, scale: Scale, dragging: Binding) -> None:
        handle = self._handle = _Handle(Qt.Orientation.Horizontal)
        handle.default = value.get()
        super().__init__(handle, value, dragging)
        self.numbers = [Number(value, scale)]
        self._lay_out(handle, *self.numbers)
        self.set_scale(scale)
        handle.valueChanged.connect(lambda moved: value.set(self._scale.rounded(moved)))

    def set_scale(self, scale: Scale, default: float | None = None) -> None:
        super().set_scale(scale)
        if default is not None:
            self._handle.default = default


class RangeSlider(_SliderRow):
    """A (low, high) pair. The keyboard sets it through the two numbers."""

    def __init__(self, value: Binding, scale: Scale, dragging: Binding) -> None:
        handles = QDoubleRangeSlider(Qt.Orientation.Horizontal)
        handles.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        ordered = value.through(tuple, lambda _, ends: (min(ends), max(ends)))
        super().__init__(handles, ordered, dragging)
        self.numbers = [Number(ordered.item(end), scale) for end in (0, 1)]
        self.numbers[0].setAlignment(Qt.AlignmentFlag.AlignLeft)
        self._lay_out(self.numbers[0], handles, self.numbers[1])
        self.set_scale(scale)
        handles.valueChanged.connect(lambda ends: ordered.set((*map(self._scale.rounded, ends),)))
