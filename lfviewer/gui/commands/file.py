"""Opening, saving and exporting."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from lfviewer.gui.commands.group import CommandGroup
from lfviewer.gui.controllers.crew import Crew
from lfviewer.gui.model.exports import GROUPS, Export
from lfviewer.gui.model.state import State


class FileCommands(CommandGroup):
    def __init__(self, state: State, crew: Crew, window: QWidget) -> None:
        super().__init__(state, window, "depth_is_final")
        opening, documents = crew.opening, crew.documents
        always = partial(self._action, when=lambda: True)
        tip = "A folder of views, or one that holds several light fields"
        self.open_folder = always(
            "Open Folder…", tip, opening.choose_folder, "Ctrl+Shift+O", "open"
        )
        tip = "A Lytro picture, an ESLF, an array file, a zip, one view or a project"
        self.open_file = always("Open File…", tip, opening.choose_file, "Ctrl+O", "file")
        tip = "A scene that lfviewer has rendered itself"
        self.open_sample = always("Open the Sample", tip, lambda: opening.open(None))
        tip = "Keep the edits, the camera and the stylisations"
        self.save = self._action("Save Project", tip, documents.save, "Ctrl+S")
        self.save_as = self._action("Save Project As…", tip, documents.save_as, "Ctrl+Shift+S")
        self.quit = always("Quit", "Close the window", window.close, "Ctrl+Q")
        self.exports = {
            export.title: self._export(export, crew)
            for group in GROUPS.values()
            for export in group
        }

    def _export(self, export: Export, crew: Crew) -> QAction:
        state = self._state
        return self._action(
            f"{export.title}…",
            export.tip,
            partial(crew.exporting.export, export),
            export.shortcut,
            export.icon,
            when=lambda: state.is_settled and (state.depth_is_final or not export.needs_depth),
        )
