"""Controllers watch the state, have work done on other threads, and write the results back."""

from PySide6.QtWidgets import QWidget

from lfviewer.gui.controllers.autofocus import Autofocus
from lfviewer.gui.controllers.balancing import Balancing
from lfviewer.gui.controllers.checking import Checking
from lfviewer.gui.controllers.documents import Documents
from lfviewer.gui.controllers.evaluating import Evaluating
from lfviewer.gui.controllers.exporting import Exporting
from lfviewer.gui.controllers.opening import Opening
from lfviewer.gui.controllers.overlay import Overlay
from lfviewer.gui.controllers.pictures import Pictures
from lfviewer.gui.controllers.selecting import Selecting
from lfviewer.gui.controllers.styling import Styling
from lfviewer.gui.model.state import State
from lfviewer.gui.tasks import Tasks


class Controllers:
    def __init__(self, state: State, window: QWidget) -> None:
        self.tasks = tasks = Tasks(state.notice.set, window)
        self.styling = Styling(state, tasks, window)
        self.documents = Documents(state, tasks, self.styling, window)
        self.opening = Opening(state, tasks, self.documents, window)
        self.pictures = Pictures(state, tasks, window)
        self.autofocus = Autofocus(state, window)
        self.balancing = Balancing(state, tasks)
        self.selecting = Selecting(state, tasks, window)
        self.overlay = Overlay(state, tasks, window)
        self.evaluating = Evaluating(state, tasks, window)
        self.checking = Checking(state, tasks)
        self.exporting = Exporting(state, tasks, self.documents, self.styling, window)
        state.work.dragging.follow(tasks.give_way)

    def shut_down(self) -> None:
        self.tasks.shut_down()
        self.documents.close()
