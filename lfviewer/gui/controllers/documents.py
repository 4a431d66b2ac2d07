"""Saving the open document, and asking before work is lost."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from lfviewer.editing import PROJECT_SUFFIX
from lfviewer.errors import LfviewerError
from lfviewer.gui import dialogs
from lfviewer.gui.controllers.styling import Styling
from lfviewer.gui.model.depth_pictures import DepthLayer
from lfviewer.gui.model.observable import together
from lfviewer.gui.model.state import State, remember
from lfviewer.gui.model.work import Notice, failure_notice
from lfviewer.gui.tasks import Tasks
from lfviewer.pipeline import Pipeline

if TYPE_CHECKING:
    from lfviewer.editing.recovery import Recovery

Then = Callable[[], object]


@dataclass(frozen=True)
class Opened:
    pipeline: Pipeline
    source_range: tuple[float, float]
    path: Path | None = None
    is_saved: bool = True
    recovered: "Recovery | None" = None


class Documents(QObject):
    _autosave_failed = Signal(object)

    def __init__(self, state: State, tasks: Tasks, styling: Styling, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._work = state, state.work
        self._tasks, self._styling, self._window = tasks, styling, window
        self._autosave_failed.connect(self._warn_of_autosave)

    def adopt(self, opened: Opened) -> None:
        """Replace the open document. Ask `when_safe` first."""
        from lfviewer.editing.document import Document

        state, work = self._state, self._work
        if work.document:
            self._tasks.call(work.document.close)  # deleting a large autosave takes a while
        document = Document(
            opened.pipeline.project,
            opened.path,
            is_saved=opened.is_saved,
            recovered=opened.recovered,
            autosave_failed=self._autosave_failed.emit,
        )
        with together():
            work.open(document, replace(opened.pipeline, device=state.device))
            work.source_range.set(opened.source_range)
            state.canvas.reset()
            state.depth.layer.set(DepthLayer.DEPTH)

    def close(self) -> None:
        if self._work.document:
            self._work.document.close()

    def save(self, then: Then = lambda: None) -> None:
        if self._work.document and self._work.document.path:
            self._write(None, False, then)
        else:
            self.save_as(then)

    def save_as(self, then: Then = lambda: None) -> None:
        suggestion, kinds = self.suggest_output(PROJECT_SUFFIX), {"Project": (PROJECT_SUFFIX,)}
        if path := dialogs.choose_output(self._window, "Save the project", suggestion, kinds):
            self._write(path, True, then)

    def when_safe(self, then: Then) -> None:
        """Call `then` once nothing would be lost, or the user accepts the loss."""
        if not (self._work.status().modified or self._work.draft()):
            then()
            return
        answer = dialogs.ask(
            self._window,
            f"Save the changes to “{self._work.status().name}”?",
            "A project keeps the edits and paintings. The light field itself is never altered.",
            "Save",
            "Don’t Save",
        )
        if answer == "Save":
            self.save(then)
        elif answer:
            then()

    def suggest_output(self, ending: str) -> Path:
        """A path beside the project or its source, named after it."""
        document = self._work.document
        if not (known := document and (document.path or document.project.source)):
            return Path.home() / f"sample{ending}"
        folder = next(parent for parent in known.parents if parent.is_dir())
        return folder / f"{known.name if known.is_dir() else known.stem}{ending}"

    def _write(self, path: Path | None, overwrite: bool, then: Then) -> None:
        document = self._work.document
        assert document

        def saved(_: None) -> None:
            remember(self._state.preferences.recent_files, document.path)
            self._work.publish()
            then()

        job, failed = partial(document.save_job, path, overwrite), partial(self._fail, then)
        self._styling.keep_draft(
            partial(self._tasks.start, "Saving the project", job, saved, failed)
        )

    def _fail(self, then: Then, error: Exception) -> None:
        from lfviewer.editing.project_file import ProjectChangedError

        if not isinstance(error, ProjectChangedError):
            self._state.notice.set(failure_notice("Saving the project", error))
            return
        answer = dialogs.ask(
            self._window,
            f"“{error.path.name}” has been changed elsewhere.",
            "Another window or a command has saved it since. Replacing it loses those changes.",
            "Save a Copy…",
            "Replace",
        )
        if answer == "Replace":
            self._write(None, True, then)
        elif answer:
            self.save_as(then)

    def _warn_of_autosave(self, error: LfviewerError) -> None:
        self._state.notice.set(Notice(f"Unsaved work has no backup: {error}", is_failure=True))
