"""The st-array, and which way round its grid was read."""

from dataclasses import replace

from PySide6.QtWidgets import QToolButton

from lfviewer.formats import describe_orientation
from lfviewer.gui.controllers.opening import Opening
from lfviewer.gui.model.state import State
from lfviewer.gui.panels.view_grid import ViewGrid
from lfviewer.gui.widgets.basics import icon_button, label, literal_tip, row
from lfviewer.gui.widgets.form import Form

_TURNS = {
    "swap_axes": ("swap", "Swap the grid’s rows and columns"),
    "reverse_rows": ("reverse-rows", "Reverse the grid’s rows"),
    "reverse_columns": ("reverse-columns", "Reverse the grid’s columns"),
}


class ViewsPanel(Form):
    def __init__(self, state: State, opening: Opening) -> None:
        super().__init__(state.bind("dragging"))
        self._state, self._opening = state, opening
        self.grid = self.add(ViewGrid(state), stretch=1)
        self.summary = self.note()
        self.orientation = label(role="muted", wrap=True)
        self.turns = {name: self._turn_button(name) for name in _TURNS}
        self._orientation_row = self.add(row(self.orientation, *self.turns.values(), spacing=2))
        self._orientation_row.hide()
        state.watch(self._describe, "edited")

    def _turn_button(self, name: str) -> QToolButton:
        button = icon_button(*_TURNS[name], lambda: self._turn(name))
        button.setCheckable(True)
        return button

    def _turn(self, name: str) -> None:
        self._describe()  # the buttons show what is, until the new reading is in
        if origin := self._state.source.origin:
            was = getattr(origin.orientation, name)
            self._opening.reorient(replace(origin.orientation, **{name: not was}))

    def _describe(self) -> None:
        lf, origin = self._state.edited, self._state.source.origin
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
