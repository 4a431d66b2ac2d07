"""An open project: its undo history, whether it is saved, and its autosave."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from lfviewer.editing.edits import Edits
from lfviewer.editing.history import History
from lfviewer.editing.project import Project, Stylisation
from lfviewer.editing.project_file import save_project_job
from lfviewer.editing.recovery import Autosave, Recovery
from lfviewer.errors import InputError, LfviewerError
from lfviewer.focus.camera import MAX_DISPARITY, Camera
from lfviewer.jobs import Job


class Document:
    """Change it from one thread. `save_job` alone may run on another.

    `autosave_failed` is called on the autosave's thread, once for each run of failures.
    """

    def __init__(
        self,
        project: Project,
        path: Path | None = None,
        *,
        recovered: Recovery | None = None,
        autosave_failed: Callable[[LfviewerError], object] | None = None,
    ) -> None:
        self.project = project
        self.path = recovered.path if recovered else path and path.absolute()
        self.history = History(project.edits)
        self._saved = None if recovered else project
        self._autosave = Autosave(autosave_failed, supersedes=recovered)
        self._keep_unsaved_work()

    @property
    def edits(self) -> Edits:
        return self.project.edits

    @property
    def modified(self) -> bool:
        """Whether closing would lose work. Until there is a project file, looking is not work."""
        if self._saved and self.path is None:
            return replace(self.project, camera=self._saved.camera) != self._saved
        return self.project != self._saved

    def edit(self, edits: Edits, label: str, dragging: bool = False) -> None:
        """`label` names the step in the Undo menu. See `History.record` for drags."""
        self.history.record(edits, label, dragging)
        self._follow_history()

    def undo(self) -> None:
        self.history.undo()
        self._follow_history()

    def redo(self) -> None:
        self.history.redo()
        self._follow_history()

    def set_camera(self, camera: Camera) -> None:
        self.update(replace(self.project, camera=camera))

    def set_stylisations(self, stylisations: Iterable[Stylisation]) -> None:
        self.update(replace(self.project, stylisations=tuple(stylisations)))

    def update(self, project: Project) -> None:
        """Take changes that are not undone, such as a source found again or turned round."""
        self.project = replace(project, edits=self.history.edits)
        self._keep_unsaved_work()

    def save_job(self, path: Path | None = None, overwrite: bool = False) -> Job[None]:
        """With no `path`, save to the document's own file, which needs no further consent."""
        path, project = path or self.path, self.project
        if path is None:
            raise InputError("this project has no file yet: choose a name for it")
        path = path.absolute()
        yield from save_project_job(project, path, overwrite or path == self.path)
        self.path, self._saved = path, project
        self._keep_unsaved_work()

    def close(self) -> None:
        """Call it once the work is saved or the user has given it up: the autosave goes too."""
        self._autosave.close()

    def _follow_history(self) -> None:
        camera = carry_camera(self.project.camera, self.edits, self.history.edits)
        self.update(replace(self.project, camera=camera))

    def _keep_unsaved_work(self) -> None:
        self._autosave.keep(self.project if self.modified else None, self.path)


def carry_camera(camera: Camera, before: Edits, after: Edits) -> Camera:
    """The camera that keeps the same surfaces sharp once the edits have changed."""
    for _ in range((after.quarter_turns - before.quarter_turns) % 4):
        (down, across), (bottom, right) = camera.viewpoint, camera.tilt
        camera = replace(camera, viewpoint=(across, -down), tilt=(right, -bottom))
    if (before.zero_plane, before.scale) == (after.zero_plane, after.scale):
        return camera
    growth = after.scale / before.scale
    return replace(
        camera,
        focus=_tidy(after.edited_disparity(before.source_disparity(camera.focus))),
        depth_of_field=_tidy(camera.depth_of_field * growth),
        tilt=(_tidy(camera.tilt[0] * growth), _tidy(camera.tilt[1] * growth)),
    )


def _tidy(disparity: float) -> float:
    return round(min(max(disparity, -MAX_DISPARITY), MAX_DISPARITY), 9)
