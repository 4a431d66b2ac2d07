"""Opening things. Whatever goes wrong, what was open stays open."""

import gc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QWidget

from lfviewer.editing import PROJECT_SUFFIX
from lfviewer.editing.edits import Edits
from lfviewer.formats import CentreView, SeveralScenesError
from lfviewer.gui import dialogs
from lfviewer.gui.chooser import SceneChooser
from lfviewer.gui.controllers import reading
from lfviewer.gui.controllers.documents import Documents
from lfviewer.gui.model import engines
from lfviewer.gui.model.notices import failure_notice
from lfviewer.gui.model.state import State
from lfviewer.gui.preferences import with_newest
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.jobs import Job, Progress
from lfviewer.lightfield import Orientation

if TYPE_CHECKING:
    from lfviewer.editing.recovery import Recovery


class Opening(QObject):
    def __init__(self, state: State, tasks: Tasks, documents: Documents, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._tasks, self._documents, self._window = state, tasks, documents, window
        self._task: Task | None = None

    def open(self, path: Path | None) -> None:
        """Open a light field or a project. None is the sample."""
        self._documents.when_safe(lambda: self._open_now(path))

    def choose_file(self) -> None:
        if path := dialogs.choose_file(self._window, "Open a file", self._last_folder(), {}):
            self.open(path)

    def choose_folder(self) -> None:
        if path := dialogs.choose_folder(self._window, "Open a folder", self._last_folder()):
            self.open(path)

    def reorient(self, orientation: Orientation) -> None:
        """Read the source again another way round, keeping the edits."""
        document = self._documents.document
        if document is None or (self._state.results and not self._agrees_to_lose_paintings()):
            return
        turned = replace(document.project, orientation=orientation, stylisations=())
        # Until something else is worth saving, looking at it another way round is not work.
        stored = document.project if document.modified or document.path else turned
        self._start(partial(reading.source_job, turned, stored, document.path))

    def offer_recovery(self) -> None:
        """Look for the unsaved work of a window that never closed."""
        self._tasks.call(lambda: engines.recovery.find_recoveries(), self._offer)

    def _open_now(self, path: Path | None) -> None:
        if path and path.suffix.lower() == PROJECT_SUFFIX:
            self._start(partial(reading.project_job, path))
        else:
            self._start(partial(reading.light_field_job, path))

    def _start(self, make_job: Callable[..., Job[reading.Opened]]) -> None:
        """If a project's source has moved, `make_job` is called again with its new path."""
        self._tasks.cancel(self._task)
        take, fail = partial(self._take, self._state.edits), partial(self._fail, make_job)
        self._task = self._tasks.start("Opening", make_job, take, fail)
        self._task.progressed.connect(self._show_centre_view)
        self._task.withdrawn.connect(lambda: self._state.change(arriving=None))
        self._state.change(notice=None)

    def _show_centre_view(self, progress: Progress) -> None:
        if isinstance(progress, CentreView):
            self._state.change(arriving=progress.image)

    def _take(self, edits_at_start: Edits, opened: reading.Opened) -> None:
        if self._state.edits == edits_at_start:
            self._adopt(opened)
        else:  # the user has gone on working while it was read
            self._state.change(arriving=None)
            self._documents.when_safe(partial(self._adopt, opened))

    def _adopt(self, opened: reading.Opened) -> None:
        self._documents.adopt(opened)
        gc.collect()  # the collector counts objects, not bytes, and a few may hold the last scene
        if path := opened.path or opened.project.source:
            self._state.change(recent_files=with_newest(self._state.recent_files, path))

    def _fail(self, make_job: Callable[..., Job[reading.Opened]], error: Exception) -> None:
        self._state.change(arriving=None)
        if isinstance(error, SeveralScenesError):
            self._choose_scene(error)
        elif isinstance(error, reading.SourceMovedError):
            if path := self._locate(error.path):
                self._start(partial(make_job, moved_source=path))
        else:
            self._state.notify(failure_notice("Opening", error))

    def _choose_scene(self, several: SeveralScenesError) -> None:
        chooser = SceneChooser(several.path, several.scenes, self._tasks, self._window)
        chooser.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        chooser.accepted.connect(lambda: self._open_now(chooser.scene))
        chooser.open()

    def _locate(self, missing: Path) -> Path | None:
        answer = dialogs.ask(
            self._window,
            f"Where is “{missing.name}”?",
            f"The project’s light field is no longer at {missing}.",
            "Find Folder…",
            "Find File…",
        )
        title = f"Find {missing.name}"
        if answer == "Find Folder…":
            return dialogs.choose_folder(self._window, title, self._last_folder())
        return dialogs.choose_file(self._window, title, self._last_folder(), {}) if answer else None

    def _offer(self, recoveries: list["Recovery"]) -> None:
        for recovery in recoveries:
            answer = dialogs.ask(
                self._window,
                f"Restore the unsaved work on “{recovery.name}”?",
                f"lfviewer did not close normally. This is from {recovery.written:%d %B, %H:%M}.",
                "Restore",
                "Discard",
            )
            if answer == "Discard":
                self._tasks.call(recovery.discard)
                continue
            if answer:
                job = partial(reading.recovery_job, recovery)
                self._documents.when_safe(partial(self._start, job))
            return

    def _agrees_to_lose_paintings(self) -> bool:
        explanation = "The stylisations were painted the other way round, and will be removed."
        return bool(dialogs.ask(self._window, "Turn the grid?", explanation, "Turn"))

    def _last_folder(self) -> Path:
        return Path(self._state.recent_files[0]).parent if self._state.recent_files else Path.home()
