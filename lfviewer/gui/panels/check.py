"""Whether a result flickers: in numbers, in snake EPIs and as a video."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QHideEvent, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QFormLayout, QWidget

from lfviewer.export import FLICKER
from lfviewer.gui.commands import Commands
from lfviewer.gui.drawing import draw_caption, smooth_painter, to_qimage
from lfviewer.gui.model.observable import watch
from lfviewer.gui.model.state import State
from lfviewer.gui.panels.export import add_options
from lfviewer.gui.widgets.basics import action_button, label, throttled
from lfviewer.gui.widgets.form import Form

_GAP = 4


class SnakeEpis(QWidget):
    """The crosshair's row in every view, in snake order: the original above the result."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.setAccessibleName("Snake EPIs")
        self.setToolTip("One row of pixels from every view. Smooth zigzags mean no flicker.")
        self.setFixedHeight(180)
        views, canvas = (state.work.shown, state.check.original), state.canvas
        watch(throttled(self, 30, self.update), *views, canvas.pointer, canvas.pin)

    def showEvent(self, event: QShowEvent) -> None:
        self._state.check.wants_original.set(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._state.check.wants_original.set(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        state, height = self._state, (self.height() - _GAP) / 2
        if not state.work.is_open:
            return
        from lfviewer.scores import snake_epi  # numba would slow the start

        fields = {"Original": state.check.original(), "Result": state.work.shown()}
        with smooth_painter(self) as painter:
            for number, (name, lf) in enumerate(fields.items()):
                frame = QRectF(0, number * (height + _GAP), self.width(), height)
                if lf and lf.view_shape == state.work.shown().view_shape:
                    painter.drawImage(frame, to_qimage(snake_epi(lf, y=state.canvas.crosshair[1])))
                draw_caption(painter, name, frame.translated(-4, -4), Qt.AlignmentFlag.AlignLeft)


class CheckPanel(Form):
    def __init__(self, state: State, commands: Commands) -> None:
        super().__init__(state.work.dragging)
        self._state = state
        self.heading("Snake EPIs")
        self.add(SnakeEpis(state))
        self.heading("Consistency")
        self.add(action_button(commands.style.measure))
        self.figures = QFormLayout(self.add(QWidget()))
        self.figures.setContentsMargins(0, 0, 0, 0)
        tip = "Dark views agree with the rest. Bright red ones differ by 8 levels of 255, or more."
        self.check("Heat map on the st-array", state.check.shows_heat_map, tip)
        self._add_video(commands)
        self.column.addStretch()
        watch(self._show_figures, state.check.evaluation)

    def _add_video(self, commands: Commands) -> None:
        self.heading("Flicker check video")
        add_options(self, self._state, FLICKER)
        tip = "Show it between the original and the result"
        self.check("Include the last hidden painting", self._state.check.includes_hidden, tip)
        self.add(action_button(commands.file.exports[FLICKER])).setText("Export Video…")

    def _show_figures(self) -> None:
        while self.figures.rowCount():
            self.figures.removeRow(0)
        evaluation = self._state.check.evaluation()
        for name, text in evaluation.figures() if evaluation else []:
            figure = label(text, wrap=True)
            figure.setAlignment(Qt.AlignmentFlag.AlignRight)
            self.figures.addRow(label(name, "muted"), figure)
