"""Whether a result flickers: in numbers, in snake EPIs and as a video."""

from typing import get_args

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QFormLayout, QWidget

from lfviewer.export import Route
from lfviewer.gui.commands import Commands
from lfviewer.gui.model import engines
from lfviewer.gui.model.exports import FLICKER
from lfviewer.gui.model.state import SHOWN, State
from lfviewer.gui.painting import draw_caption, smooth_painter, to_qimage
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
        state.watch(throttled(self, 30, self.update), *SHOWN, "pointer", "pin")

    def paintEvent(self, event: QPaintEvent) -> None:
        state, height = self._state, (self.height() - _GAP) / 2
        if not state.is_open:
            return
        with smooth_painter(self) as painter:
            for number, (name, lf) in enumerate(
                {"Original": state.original, "Result": state.shown}.items()
            ):
                frame = QRectF(0, number * (height + _GAP), self.width(), height)
                painter.drawImage(
                    frame, to_qimage(engines.scores.snake_epi(lf, y=state.crosshair[1]))
                )
                draw_caption(painter, name, frame.translated(-4, -4), Qt.AlignmentFlag.AlignLeft)


class CheckPanel(Form):
    def __init__(self, state: State, commands: Commands) -> None:
        super().__init__(state.bind("dragging"))
        self._state = state
        self.heading("Snake EPIs")
        self.add(SnakeEpis(state))
        self.heading("Consistency")
        self.add(action_button(commands.style.measure))
        self.figures = QFormLayout(self.add(QWidget()))
        self.figures.setContentsMargins(0, 0, 0, 0)
        tip = "Dark views agree with the rest. Bright red ones differ by 8 levels of 255, or more."
        self.check("Heat map on the st-array", state.bind("shows_heat_map"), tip)
        self._add_video(commands)
        self.column.addStretch()
        state.watch(self._show_figures, "evaluation")

    def _add_video(self, commands: Commands) -> None:
        options = self._state.bind("export_options")
        self.heading("Flicker check video")
        routes = {route.replace("-", " ").capitalize(): route for route in get_args(Route)}
        self.choice("Path", options.field("route"), routes, "The order of the views")
        tip = "Warp each view to the centre, so that a perfect result stands still"
        self.check("Compensate for parallax", options.field("compensate"), tip)
        tip = "Show the original and the last two stylisations side by side"
        self.check("Include the previous result", options.field("two_results"), tip)
        self.add(action_button(commands.file.exports[FLICKER.title])).setText("Export Video…")

    def _show_figures(self) -> None:
        while self.figures.rowCount():
            self.figures.removeRow(0)
        for name, text in self._state.evaluation.figures() if self._state.evaluation else []:
            figure = label(text, wrap=True)
            figure.setAlignment(Qt.AlignmentFlag.AlignRight)
            self.figures.addRow(label(name, "muted"), figure)
