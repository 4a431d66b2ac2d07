"""Starting, pausing and stopping a stylisation, its loss, and the results so far."""

from typing import TYPE_CHECKING

import pyqtgraph as pg

from lfviewer.gui.observable import Binding
from lfviewer.gui.state import SHOWN, Result, State
from lfviewer.gui.theme import colour
from lfviewer.gui.widgets.basics import Choice, action_button, row, tool_button
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.plots import Plot

if TYPE_CHECKING:
    from lfviewer.gui.commands import Commands


class RunBox(Form):
    def __init__(self, state: State, commands: "Commands") -> None:
        super().__init__(state.bind("dragging"))
        self._state = state
        self.column.setContentsMargins(0, 2, 0, 0)
        self.start = self.add(action_button(commands.stylise, "primary"))
        self.pause, self.stop = action_button(commands.pause), action_button(commands.stop)
        self._controls = self.add(row(self.pause, self.stop))
        self.status = self.note()
        self.plot = self.add(Plot("Loss", 96))
        self.plot.setToolTip("The loss after each evaluation, on a logarithmic scale")
        self.plot.setLogMode(y=True)
        self.curve = self.plot.plot(pen=pg.mkPen(colour("accent"), width=1.5))
        chosen = Binding(self._chosen, self._choose, lambda watcher: state.watch(watcher, *SHOWN))
        self.results = Choice({}, chosen)
        self.results.setAccessibleName("Result")
        self.results.setToolTip("The stylisation on show")
        self._results_row = self.add(row(self.results, tool_button(commands.remove_result)))
        state.follow(
            self._show_run, *SHOWN, "run", "paused", "forecast", "style_options", "painting"
        )
        state.watch(self._offer_results, *SHOWN)
        state.follow(self._show_losses, "losses")

    def _chosen(self) -> int:
        return len(self._state.fitting_results) if self._state.result else 0

    def _choose(self, number: int) -> None:
        """The one on show is the last of the results, which is the one that a project renders."""
        state = self._state
        chosen = state.fitting_results[number - 1]
        results = (*(result for result in state.results if result is not chosen), chosen)
        state.change(results=results, shows_result=number > 0)

    def _offer_results(self) -> None:
        results = self._state.fitting_results
        names = [f"{number}. {_describe(result)}" for number, result in enumerate(results, 1)]
        self.results.offer({name: number for number, name in enumerate(["No style", *names])})

    def _show_run(self) -> None:
        state, run = self._state, self._state.run
        self.start.setVisible(not run)
        self.start.setText("Resume" if self._would_resume() else "Stylise")
        self._controls.setVisible(bool(run))
        self._results_row.setVisible(bool(state.fitting_results) and not run)
        self.pause.setText("Resume" if state.paused else "Pause")
        if run and state.paused:
            self.status.setText("Paused")
        elif run:
            left = f"   ·   {_duration(run.seconds_left)} left" if run.seconds_left else ""
            self.status.setText(run.stage + left)
        else:
            forecast = state.forecast
            self.status.setText(f"About {_duration(forecast)} on this computer" if forecast else "")

    def _would_resume(self) -> bool:
        state = self._state
        return any(
            (result.stylisation.style, result.stylisation.options)
            == (state.style, state.style_options)
            for result in state.fitting_results
            if not result.is_complete
        )

    def _show_losses(self) -> None:
        self.plot.setVisible(bool(self._state.losses))
        self.curve.setData(list(self._state.losses))


def _describe(result: Result) -> str:
    return result.name + ("" if result.is_complete else ", unfinished")


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
