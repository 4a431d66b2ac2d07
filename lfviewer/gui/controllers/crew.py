"""All the controllers of one window, and every thread that they use."""

from PySide6.QtWidgets import QWidget

from lfviewer.gui.controllers.autofocus import Autofocus
from lfviewer.gui.controllers.checking import Checking
from lfviewer.gui.controllers.depth import Depth
from lfviewer.gui.controllers.developing import Developing
from lfviewer.gui.controllers.documents import Documents
from lfviewer.gui.controllers.exporting import Exporting
from lfviewer.gui.controllers.forecast import Forecast
from lfviewer.gui.controllers.opening import Opening
from lfviewer.gui.controllers.pictures import Pictures
from lfviewer.gui.controllers.styling import Styling
from lfviewer.gui.model.state import State
from lfviewer.gui.tasks import Tasks


class Crew:
    def __init__(self, state: State, window: QWidget) -> None:
        self.tasks = tasks = Tasks(state.notify, window)
        self.documents = Documents(state, tasks, window)
        self.opening = Opening(state, tasks, self.documents, window)
        self.pictures = Pictures(state, window)
        self.autofocus = Autofocus(state, window)
        self.depth = Depth(state, tasks, window)
        self.developing = Developing(state, tasks, window)
        self.styling = Styling(state, tasks, window)
        self.forecast = Forecast(state, window)
        self.checking = Checking(state, tasks, window)
        self.exporting = Exporting(state, tasks, self.documents, window)
        self._workers = (*self.pictures.workers, self.depth.drawing, self.forecast.worker)
        state.watch(lambda: tasks.give_way(state.dragging), "dragging")

    @property
    def busy(self) -> bool:
        return bool(self.tasks.running) or any(worker.busy for worker in self._workers)

    def shut_down(self) -> None:
        self.tasks.shut_down()
        for worker in self._workers:
            worker.shut_down()
        self.documents.close()
