"""Asks where an export should go, and writes it in the background."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from lfviewer.gui import dialogs
from lfviewer.gui.controllers.documents import Documents
from lfviewer.gui.model import engines
from lfviewer.gui.model.exports import QUILT, Export
from lfviewer.gui.model.fallback import on_any_device
from lfviewer.gui.model.notices import Notice
from lfviewer.gui.model.snapshot import Snapshot
from lfviewer.gui.model.state import State
from lfviewer.gui.tasks import Task, Tasks


class Exporting:
    def __init__(self, state: State, tasks: Tasks, documents: Documents, window: QWidget) -> None:
        self._state, self._tasks, self._documents, self._window = state, tasks, documents, window
        self._started: list[Task] = []

    def export(self, export: Export) -> None:
        display = self._state.export_options.display
        path = dialogs.choose_output(
            self._window,
            f"Export {export.title}",
            self._documents.suggest_output(export.ending),
            export.kinds,
            lambda path: engines.quilt.quilt_path(path, display) if export is QUILT else path,
        )
        if path:
            self.write(export, path)

    def write(self, export: Export, path: Path) -> None:
        """It replaces whatever is at `path`."""
        shot = Snapshot.of(self._state)
        task = self._tasks.start(
            f"Exporting {path.name}",
            lambda: on_any_device(lambda device: export.job(replace(shot, device=device), path)),
            lambda _: self._state.notify(Notice(f"Exported {path}")),
        )
        self._started = [*self._unfinished(), task]

    def may_be_cut_short(self) -> bool:
        """Whether no export is running, or the user gives up those that are."""
        question, explanation = "Quit before the export is done?", "Nothing of it will be kept."
        return not self._unfinished() or bool(
            dialogs.ask(self._window, question, explanation, "Quit")
        )

    def _unfinished(self) -> list[Task]:
        return [t for t in self._tasks.running if t in self._started and not t.cancelled]
