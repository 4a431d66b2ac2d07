"""Starting, pausing and stopping a stylisation, and the look of its layer."""

from dataclasses import replace

import pyqtgraph as pg

from lfviewer.editing.layers import Layer
from lfviewer.gui.commands import Commands
from lfviewer.gui.controllers.styling import Styling
from lfviewer.gui.model.layers import BLANK
from lfviewer.gui.model.observable import follow
from lfviewer.gui.model.state import State
from lfviewer.gui.theme import colour, icon
from lfviewer.gui.widgets.basics import action_button, row, tool_button
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.layer_list import LayerList
from lfviewer.gui.widgets.plots import Plot
from lfviewer.gui.widgets.sliders import Scale


class PaintingsBox(Form):
    def __init__(self, state: State, styling: Styling, commands: Commands) -> None:
        super().__init__(state.work.dragging)
        self._state, self._styling, self._do = state, styling, commands.style
        style, do = state.style, commands.style
        self.column.setContentsMargins(0, 2, 0, 0)
        self.start, self.instead = (
            action_button(do.start, "primary"),
            action_button(do.start_instead),
        )
        self._starts = self.add(row(self.start, self.instead))
        self.pause, self.stop = action_button(do.pause), action_button(do.stop)
        self._controls = self.add(row(self.pause, self.stop))
        self.status = self.note()
        self.plot = self.add(Plot("Loss", 72))
        self.plot.setToolTip("The loss after each evaluation, on a logarithmic scale")
        self.plot.setLogMode(y=True)
        self.curve = self.plot.plot(pen=pg.mkPen(colour("accent"), width=1.5), antialias=True)
        self._heading = self.heading("Layers", tool_button(commands.layer.delete))
        self.layers = self.add(LayerList(state))
        self.resume = self.add(action_button(do.resume))
        self._look = self.part()
        self._add_look()
        follow(self._show_run, style.run, style.paused, style.eta, style.losses)
        follow(self._show_layers, state.layers.layer, style.run)
        style.losses.follow(lambda losses: self.curve.setData(list(losses)))

    def _add_look(self) -> None:
        """These change the selected painting, with no need to paint it again."""
        project, styling = self._state.work.project, self._styling

        def set_look(new: Layer) -> None:
            if old := styling.selected:
                project.set(project().with_layer(old, new))

        look = replace(
            self._state.layers.layer, get=lambda: styling.selected or BLANK, set=set_look
        )
        tip = "Below 100% the photograph shows through"
        self._look.slider("Strength", look.field("opacity"), Scale.percent(), tip)
        tip = "Take only the brushwork from the painting"
        self._look.check("Keep the original colours", look.field("keep_colours"), tip)

    def _show_layers(self) -> None:
        layers = self._state.layers
        self.show_row(self._heading, bool(layers.all()))
        self._look.setVisible(bool(self._styling.selected) and not layers.layer().is_bare_selection)
        what = " Selection" if layers.layer().is_bare_selection else " All" * bool(layers.mask())
        self.start.setText(f"Stylise{what}")
        self.instead.setVisible(self._do.start_instead.isEnabled())
        self.resume.setVisible(self._do.resume.isEnabled())

    def _show_run(self) -> None:
        style, run = self._state.style, self._state.style.run()
        self._starts.setVisible(not run)
        self._controls.setVisible(bool(run))
        self.plot.setVisible(bool(run and style.losses()))
        self.pause.setText("Resume" if style.paused() else "Pause")
        self.pause.setIcon(icon("play" if style.paused() else "pause"))
        if run and style.paused():
            self.status.setText("Paused")
        elif run:
            left = f"   ·   {_duration(run.seconds_left)} left" if run.seconds_left else ""
            self.status.setText(run.stage + left)
        else:
            eta = style.eta()
            self.status.setText(f"About {_duration(eta)} on this computer" if eta else "")


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
