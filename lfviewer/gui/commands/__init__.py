"""Everything that the user can ask for, each with its words, its shortcut and when it applies."""

from PySide6.QtWidgets import QWidget

from lfviewer.gui.commands.edit import EditCommands
from lfviewer.gui.commands.file import FileCommands
from lfviewer.gui.commands.style import StyleCommands
from lfviewer.gui.commands.view import ViewCommands
from lfviewer.gui.controllers.crew import Crew
from lfviewer.gui.model.state import State


class Commands:
    def __init__(self, state: State, crew: Crew, window: QWidget) -> None:
        self.file = FileCommands(state, crew, window)
        self.edit = EditCommands(state, crew, window)
        self.view = ViewCommands(state, crew, window)
        self.style = StyleCommands(state, crew, window)
