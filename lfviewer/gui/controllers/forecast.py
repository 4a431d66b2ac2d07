"""How long the chosen stylisation would take on this machine."""

from PySide6.QtCore import QObject

from lfviewer.gui.latest import Latest
from lfviewer.gui.model import engines
from lfviewer.gui.model.notices import failure_notice
from lfviewer.gui.model.state import State


class Forecast(QObject):
    """The estimate times VGG once, so it waits until it is wanted and the processor is free."""

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self.worker = Latest(self)
        self.worker.delivered.connect(lambda seconds: state.change(forecast=seconds))
        self.worker.failed.connect(lambda error: state.notify(failure_notice("Timing", error)))
        state.watch(self._estimate, "wants_forecast", "edited", "style_options", "estimating_depth")

    def _estimate(self) -> None:
        state = self._state
        lf, options = state.edited, state.style_options
        if state.wants_forecast and state.is_open and not (state.estimating_depth or state.run):
            self.worker.submit(lambda: engines.style_time.estimate_seconds(lf, options))
        else:
            self.worker.discard()
            state.change(forecast=None)
