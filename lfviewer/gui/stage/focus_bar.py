"""The focus slider, which stays under the picture whichever panel is open."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QWidget

from lfviewer.gui.model.observable import Binding
from lfviewer.gui.model.state import State
from lfviewer.gui.widgets.basics import label
from lfviewer.gui.widgets.sliders import Scale, Slider


class FocusBar(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.setObjectName("bar")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        stored = state.bind("camera").field("focus")
        focus = Binding(stored.get, state.set_focus, stored.watch)
        self.slider = Slider(focus, Scale(*state.focus_range), state.bind("dragging"))
        self.slider.slider.setObjectName("focus")
        self.slider.setAccessibleName("Focus")
        self.setToolTip(
            "The disparity that comes out sharp: farther to the left, nearer to the right"
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(16, 8, 12, 10)
        layout.setSpacing(14)
        layout.addWidget(label("Focus"))
        layout.addWidget(self.slider)
        state.watch(self._fit_scene, "source_range", "edits")

    def _fit_scene(self) -> None:
        self.slider.set_scale(Scale(*self._state.focus_range))
