"""The body of a panel: named controls in a column."""

from collections.abc import Mapping
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QCheckBox, QLabel, QVBoxLayout, QWidget

from lfviewer.gui.model.observable import Binding
from lfviewer.gui.widgets.basics import Choice, check_box, label, row
from lfviewer.gui.widgets.sliders import RangeSlider, Scale, Slider

Control = TypeVar("Control", bound=QWidget)


class Form(QWidget):
    def __init__(self, dragging: Binding, name_width: int = 88) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._dragging, self._name_width = dragging, name_width
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(12, 6, 12, 10)
        self.column.setSpacing(6)

    def add(self, widget: Control, stretch: int = 0) -> Control:
        self.column.addWidget(widget, stretch)
        return widget

    def part(self) -> "Form":
        """Controls that are shown and hidden together."""
        part = self.add(Form(self._dragging, self._name_width))
        part.column.setContentsMargins(0, 0, 0, 0)
        return part

    def heading(self, text: str, *buttons: QWidget) -> QLabel:
        heading = label(text.upper(), "heading")
        heading.setProperty("beside", bool(buttons))
        self.add(row(heading, None, *buttons, spacing=2) if buttons else heading)
        font = heading.font()
        font.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, 0.8)
        heading.setFont(font)
        return heading

    def note(self, text: str = "") -> QLabel:
        return self.add(label(text, "muted", wrap=True))

    def named(self, name: str, tip: str, control: Control) -> Control:
        caption = label(name)
        caption.setFixedWidth(self._name_width)
        control.setAccessibleName(name)
        self.add(row(caption, control)).setToolTip(tip)
        return control

    def show_row(self, control: QWidget, visible: bool) -> None:
        """Show or hide a control together with its name."""
        control.parentWidget().setVisible(visible)  # type: ignore[union-attr]

    def slider(self, name: str, value: Binding, scale: Scale, tip: str) -> Slider:
        return self.named(name, tip, Slider(value, scale, self._dragging))

    def whole_number(self, name: str, value: Binding, scale: Scale, tip: str) -> Slider:
        return self.slider(name, value.through(float, lambda _, new: round(new)), scale, tip)

    def choice(self, name: str, value: Binding, options: Mapping[str, Any], tip: str) -> Choice:
        return self.named(name, tip, Choice(options, value))

    def check(self, name: str, value: Binding, tip: str) -> QCheckBox:
        return self.add(check_box(name, tip, value))

    def range_slider(self, name: str, value: Binding, scale: Scale, tip: str) -> RangeSlider:
        slider = self.add(RangeSlider(value, scale, self._dragging))
        slider.setAccessibleName(name)
        slider.setToolTip(tip)
        return slider
