"""Asks where an export should go, and writes it in the background."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from lfviewer.gui import dialogs, engines
from lfviewer.gui.controllers.documents import Documents
from lfviewer.gui.exports import QUILT, Export, Snapshot
from lfviewer.gui.fallback import on_any_device
from lfviewer.gui.notices import Notice
from lfviewer.gui.state import State
from lfviewer.gui.tasks import Tasks


class Exporting:
    def __init__(self, state: State, tasks: Tasks, documents: Documents, window: QWidget) -> None:
        self._state, self._tasks, self._documents, self._window = state, tasks, documents, window

    def export(self, export: Export) -> None:
        display = self._state.export_options.display
        path = dialogs.choose_output(
            self._window,
            f"Export {export.title}",
            self._documents.suggest_output(export.ending),
            export.kinds,
            lambda path: engines.quilt.quilt_path(path, display) if export is QUILT else path,
        )
        if path is None:
            return
        shot = Snapshot.of(self._state)
        self._tasks.start(
            f"Exporting {path.name}",
            lambda: on_any_device(lambda device: export.job(replace(shot, device=device), path)),
            lambda _: self._state.notify(Notice(f"Exported {path}")),
        )
