"""An open project: its undo history, whether it is saved, and its autosave."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lfviewer.editing.edits import Edits
from lfviewer.editing.framing import Framing, carry_camera
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import revision_of, save_project_job
from lfviewer.editing.recovery import Autosave, Recovery
from lfviewer.errors import InputError, LfviewerError
from lfviewer.focus.camera import Camera
from lfviewer.jobs import Job


class _Step(NamedTuple):
    label: str
    project: Project


class Document:
    """Change it from one thread. `save_job` alone may run on another.

    `autosave_failed` is called on the autosave's thread, once for each run of failures.
    """

    def __init__(
        self,
        project: Project,
        path: Path | None = None,
        *,
        is_saved: bool = True,
        recovered: Recovery | None = None,
        autosave_failed: Callable[[LfviewerError], object] | None = None,
    ) -> None:
        self.path = recovered.path if recovered else path and Path(path).absolute()
        self._revision = project.revision or (revision_of(self.path) if self.path else None)
        self._saved = project if is_saved and not recovered else None
        self._done, self._undone = [_Step("", project)], list[_Step]()
        self._drag: _Step | None = None
        self._lock = threading.Lock()
        self._autosave = Autosave(autosave_failed, supersedes=recovered)
        self._keep_unsaved_work()

    @property
    def project(self) -> Project:
        return (self._drag or self._done[-1]).project

    @property
    def edits(self) -> Edits:
        return self.project.edits

    @property
    def modified(self) -> bool:
        """Whether closing would lose work. Until there is a project file, looking is not work."""
        project, saved = self.project, self._saved
        if saved and self.path is None:
            looking = "camera", "orientation", "orientation_chosen"
            project = replace(project, **{name: getattr(saved, name) for name in looking})
        return project != saved

    @property
    def undo_label(self) -> str | None:
        """None where there is nothing to undo."""
        if self._drag and self._drag.project != self._done[-1].project:
            return self._drag.label
        return self._done[-1].label if len(self._done) > 1 else None

    @property
    def redo_label(self) -> str | None:
        unchanged = self.project == self._done[-1].project
        return self._undone[-1].label if self._undone and unchanged else None

    def change(self, project: Project, label: str, dragging: bool = False) -> None:
        """One step, which `label` names in the Undo menu.

        A drag is one step too. It lasts until a call without `dragging`, or with another label.
        """
        if self._drag and self._drag.label != label:
            self.end_drag()
        self._drag = _Step(label, project)
        if not dragging:
            self.end_drag()
        self._keep_unsaved_work()

    def edit(self, edits: Edits, label: str, dragging: bool = False) -> None:
        """Change the edits, and keep the same surfaces in focus."""
        camera = carry_camera(self.project.camera, *map(Framing.nominal, (self.edits, edits)))
        self.change(replace(self.project, edits=edits, camera=camera), label, dragging)

    def set_camera(self, camera: Camera, dragging: bool = False) -> None:
        self.change(replace(self.project, camera=camera), "Camera", dragging)

    def amend(self, change: Callable[[Project], Project]) -> None:
        """Change every step alike, for what is no act of the user's, such as paint arriving."""

        def amended(step: _Step) -> _Step:
            return _Step(step.label, change(step.project))

        self._done, self._undone = [*map(amended, self._done)], [*map(amended, self._undone)]
        self._drag = self._drag and amended(self._drag)
        self._keep_unsaved_work()

    def end_drag(self) -> None:
        if self._drag and self._drag.project != self._done[-1].project:
            before = self._done[-1].project
            self._done.append(self._drag)
            # A mere look at an earlier state must not cost the painting that was undone.
            if replace(self._drag.project, camera=before.camera) != before:
                self._undone.clear()
        self._drag = None

    def undo(self) -> None:
        self.end_drag()
        if len(self._done) > 1:
            self._undone.append(self._done.pop())
        self._keep_unsaved_work()

    def redo(self) -> None:
        self.end_drag()
        if self._undone:
            self._done.append(self._undone.pop())
        self._keep_unsaved_work()

    def save_job(self, path: Path | None = None, overwrite: bool = False) -> Job[None]:
        """With no `path`, save to the document's own file.

        That needs consent only if something else has saved there since: `ProjectChangedError`.
        """
        path, project = path or self.path, self.project
        if path is None:
            raise InputError("this project has no file yet: choose a name for it")
        path = Path(path).absolute()
        is_own = self.path is not None and path.resolve() == self.path.resolve()
        replaces = (self._revision or "none") if is_own and not overwrite else None
        self._revision = yield from save_project_job(project, path, overwrite or is_own, replaces)
        self.path, self._saved = path, project
        self._keep_unsaved_work()

    def close(self) -> None:
        """Call it once the work is saved or the user has given it up: the autosave goes too."""
        self._autosave.close()

    def _keep_unsaved_work(self) -> None:
        # A save that ends on its own thread must not overrule an edit made at that moment.
        with self._lock:
            unsaved = replace(self.project, revision=self._revision) if self.modified else None
            self._autosave.keep(unsaved, self.path)
