"""A tick on a slider, at a value that has a meaning of its own."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QSlider, QStyle, QWidget

from lfviewer.gui.theme import colour

_LENGTH = 3


class SliderMark(QWidget):
    """It lies over `slider`. Qt's own ticks are evenly spaced, and a style sheet hides them."""

    def __init__(self, slider: QSlider, value: float) -> None:
        super().__init__(slider)
        self._slider, self._value = slider, value
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        layout = QHBoxLayout(slider)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self)

    def paintEvent(self, event: QPaintEvent) -> None:
        slider = self._slider
        handle = slider.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, slider)
        along = (self._value - slider.minimum()) / (slider.maximum() - slider.minimum())
        x = round(handle / 2 + along * (self.width() - handle)) - 1
        with QPainter(self) as painter:
            for top in (0, self.height() - _LENGTH):
                painter.fillRect(x, top, 2, _LENGTH, colour("muted"))
