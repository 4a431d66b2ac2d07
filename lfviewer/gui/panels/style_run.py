"""Starting, pausing and stopping a stylisation, its loss, and the results so far."""

import pyqtgraph as pg

from lfviewer.gui.commands import Commands
from lfviewer.gui.model.observable import Binding
from lfviewer.gui.model.results import Result
from lfviewer.gui.model.state import SHOWN, State
from lfviewer.gui.theme import colour, icon
from lfviewer.gui.widgets.basics import Choice, action_button, row, tool_button
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.plots import Plot


class RunBox(Form):
    def __init__(self, state: State, commands: Commands) -> None:
        super().__init__(state.bind("dragging"))
        self._state = state
        self.column.setContentsMargins(0, 2, 0, 0)
        self.start = self.add(action_button(commands.style.start, "primary"))
        self.pause, self.stop = (
            action_button(commands.style.pause),
            action_button(commands.style.stop),
        )
        self._controls = self.add(row(self.pause, self.stop))
        self.status = self.note()
        self.plot = self.add(Plot("Loss", 96))
        self.plot.setToolTip("The loss after each evaluation, on a logarithmic scale")
        self.plot.setLogMode(y=True)
        self.curve = self.plot.plot(pen=pg.mkPen(colour("accent"), width=1.5), antialias=True)
        chosen = Binding(
            lambda: state.result, self._choose, lambda watcher: state.watch(watcher, *SHOWN)
        )
        self.results = Choice({}, chosen)
        self.results.setAccessibleName("Result")
        self.results.setToolTip(
            "The stylisation on show. Each brings back the edits it was painted on."
        )
        self._results_row = self.add(row(self.results, tool_button(commands.style.remove)))
        state.follow(self._show_run, *SHOWN, "run", "paused", "forecast")
        state.watch(self._show_run, "style_options", "painting", "network")
        state.watch(self._offer_results, *SHOWN)
        state.follow(self._show_losses, "losses")

    def _choose(self, result: Result | None) -> None:
        if result:
            self._state.show_result(result)
        else:
            self._state.change(shows_result=False)

    def _offer_results(self) -> None:
        results = sorted(self._state.results, key=lambda result: result.serial)
        named = {
            f"{number}. {_describe(result)}": result for number, result in enumerate(results, 1)
        }
        self.results.offer({"No style": None} | named)

    def _show_run(self) -> None:
        state, run = self._state, self._state.run
        self.start.setVisible(not run)
        self.start.setText("Resume" if state.resumable else "Stylise")
        self._controls.setVisible(bool(run))
        self._results_row.setVisible(bool(state.results) and not run)
        self.pause.setText("Resume" if state.paused else "Pause")
        self.pause.setIcon(icon("play" if state.paused else "pause"))
        if run and state.paused:
            self.status.setText("Paused")
        elif run:
            left = f"   ·   {_duration(run.seconds_left)} left" if run.seconds_left else ""
            self.status.setText(run.stage + left)
        else:
            forecast = state.forecast
            self.status.setText(f"About {_duration(forecast)} on this computer" if forecast else "")

    def _show_losses(self) -> None:
        self.plot.setVisible(bool(self._state.losses))
        self.curve.setData(list(self._state.losses))


def _describe(result: Result) -> str:
    return result.name if result.is_complete else f"Unfinished: {result.name}"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
