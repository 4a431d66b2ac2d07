"""Opening light fields, projects and depth maps. Whatever goes wrong, what was open stays open."""

import gc
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QWidget

from lfviewer import formats
from lfviewer.editing import is_project
from lfviewer.editing.layers import Removal
from lfviewer.editing.project import Project
from lfviewer.export import LIGHT_FIELD
from lfviewer.focus.camera import Camera
from lfviewer.formats import depth_maps
from lfviewer.geometry.range import disparity_range
from lfviewer.gui import dialogs
from lfviewer.gui.controllers.documents import Documents, Opened
from lfviewer.gui.model import lazy_modules
from lfviewer.gui.model.observable import watch
from lfviewer.gui.model.state import State, remember
from lfviewer.gui.model.work import Notice, failure_notice
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.jobs import Job, Progress, relay
from lfviewer.lightfield import Orientation
from lfviewer.pipeline import (
    BEFORE_NETWORK,
    Pipeline,
    SourceError,
    load_depth_job,
    open_job,
    painting_alone,
)

if TYPE_CHECKING:
    from lfviewer.editing.recovery import Recovery

# The slider goes a little past the scene, so that both ends can be seen to pass through focus.
_RANGE_MARGIN = 0.1
_LEAST_MARGIN = 0.2

_FIRST_CAMERA = Camera(engine="detail")


class Opening(QObject):
    def __init__(self, state: State, tasks: Tasks, documents: Documents, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._work = state, state.work
        self._tasks, self._documents, self._window = tasks, documents, window
        self._task: Task | None = None
        self._ranged: object = None
        watch(self._measure_range, self._work.pipeline.through(_range_key), self._work.dragging)

    def open(self, path: Path | None) -> None:
        """A light field, a project, or a depth map for what is open. None is the sample."""
        shape = self._work.source().view_shape
        if path and self._work.is_open and formats.is_depth_file(path, shape):
            self.load_depth(path)
        else:
            self._documents.when_safe(lambda: self._start(partial(_open_job, path, None)))

    def choose_file(self) -> None:
        if path := dialogs.choose_file(self._window, "Open a file", self._last_folder(), {}):
            self.open(path)

    def choose_folder(self) -> None:
        if path := dialogs.choose_folder(self._window, "Open a folder", self._last_folder()):
            self.open(path)

    def choose_depth(self) -> None:
        kinds = {"Depth maps": depth_maps.SUFFIXES}
        if path := dialogs.choose_file(
            self._window, "Load a depth map", self._last_folder(), kinds
        ):
            self.load_depth(path)

    def load_depth(self, path: Path | str) -> None:
        work, pipeline = self._work, self._work.pipeline()

        def take(fitted: Pipeline) -> None:
            if work.loaded() is pipeline.loaded:
                work.change(replace(work.project(), depth=fitted.project.depth), "Depth Map")

        job = partial(load_depth_job, pipeline, path)
        self._state.notice.set(None)
        self._tasks.start("Loading the depth map", job, take, uses_networks=True)

    def reorient(self, orientation: Orientation) -> None:
        self._work.change(self._work.project().reoriented(orientation), "Orientation")

    def exchange_near_and_far(self) -> None:
        self.reorient(formats.inside_out(self._work.source()))
        self._state.notice.set(None)

    def choose_grid(self) -> None:
        """Open the source afresh, since no edit or painting fits another grid."""
        if source := self._work.project().source:
            self._open_as_grid(source, self._work.source().grid)

    def _open_as_grid(self, path: Path, suggestion: tuple[int, int] | None) -> None:
        if grid := dialogs.choose_grid(self._window, path.name, suggestion or (1, 1)):
            self._documents.when_safe(lambda: self._start(partial(_open_job, path, None, grid)))

    def offer_recovery(self) -> None:
        """Look for the unsaved work of a window that never closed."""
        self._tasks.call(_find_recoveries, self._offer)

    def _start(self, make_job: "partial[Job[Opened]]") -> None:
        self._tasks.cancel(self._task)
        take, fail = partial(self._take, self._work.project()), partial(self._fail, make_job)
        self._task = self._tasks.start("Opening", make_job, take, fail)
        self._task.progressed.connect(self._show_centre_view)
        self._task.withdrawn.connect(lambda: self._work.arriving.set(None))
        self._state.notice.set(None)

    def _show_centre_view(self, progress: Progress) -> None:
        if isinstance(progress, formats.CentreView):
            self._work.arriving.set(progress.image)

    def _take(self, at_start: Project, opened: Opened) -> None:
        if replace(self._work.project(), camera=at_start.camera) == at_start:
            self._adopt(opened)
        else:  # the user has gone on working while it was read
            self._work.arriving.set(None)
            self._documents.when_safe(partial(self._adopt, opened))

    def _adopt(self, opened: Opened) -> None:
        self._ranged = _range_key(opened.pipeline)
        self._documents.adopt(opened)
        gc.collect()  # the collector counts objects, not bytes, and a few may hold the last scene
        if path := opened.path or opened.pipeline.project.source:
            remember(self._state.preferences.recent_files, path.absolute())
        if (origin := opened.pipeline.source.origin) and origin.undecided:
            text = "Nothing in this light field tells near from far. Check its depth map."
            remedy = "Exchange Near and Far", self.exchange_near_and_far
            self._state.notice.set(Notice(text, remedy=remedy))

    def _measure_range(self) -> None:
        """Another orientation or depth map gives the scene another range."""
        pipeline = self._work.pipeline()

        def take(span: tuple[float, float]) -> None:
            if self._ranged == _range_key(pipeline):
                self._work.source_range.set(span)

        if self._ranged != _range_key(pipeline) and not self._work.dragging():
            self._ranged = _range_key(pipeline)
            self._tasks.call(partial(_slider_range, pipeline), take)

    def _fail(self, job: "partial[Job[Opened]]", error: Exception) -> None:
        self._work.arriving.set(None)
        if isinstance(error, formats.SeveralScenesError):
            chooser = dialogs.SceneChooser(error.path, error.scenes, self._tasks, self._window)
            chooser.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            chooser.accepted.connect(lambda: self._start(partial(_open_job, chooser.scene, None)))
            chooser.open()
        elif isinstance(error, SourceError):
            self._locate(error, lambda mended: self._start(partial(job, mended=mended)))
        elif isinstance(error, formats.NotALightFieldError):
            remedy = "Open as Grid…", partial(self._open_as_grid, error.path, error.grid)
            self._state.notice.set(Notice(f"{error.path}: {error.finding}", True, remedy=remedy))
        else:
            self._state.notice.set(failure_notice("Opening", error))

    def _locate(self, error: SourceError, try_again: Callable[[Project], None]) -> None:
        project, title = error.project, f"Find {error.path.name}"
        painted = [
            n for n, one in enumerate(project.paintings, 1) if one.paint and one.paint.finished
        ]
        answers = ["Find Folder…", "Find File…"] + ["Use It Anyway"] * error.may_accept
        answers += ["Export Painting…"] * bool(painted)
        answer = dialogs.ask(self._window, f"Where is “{error.path.name}”?", f"{error}.", *answers)
        found = None
        if answer == "Find Folder…":
            found = dialogs.choose_folder(self._window, title, self._last_folder())
        elif answer == "Find File…":
            found = dialogs.choose_file(self._window, title, self._last_folder(), {})
        elif answer == "Use It Anyway":
            try_again(replace(project, fingerprint=None))
        elif answer:
            shown = [n for n in painted if project.paintings[n - 1].visible]
            self._export_alone(painting_alone(project, (shown or painted)[-1]))
        if found:
            try_again(project.relocated(found))

    def _export_alone(self, painting: Pipeline) -> None:
        suggestion = self._last_folder() / "painting"
        if path := dialogs.choose_output(self._window, "Export", suggestion, LIGHT_FIELD.kinds):
            job, notice = partial(LIGHT_FIELD.write_job, painting, path, True), self._state.notice
            self._tasks.start("Exporting", job, lambda _: notice.set(Notice(f"Exported {path}")))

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
                self._documents.when_safe(partial(self._start, partial(_open_job, None, recovery)))
            return

    def _last_folder(self) -> Path:
        recent = self._state.preferences.recent_files()
        return Path(recent[0]).parent if recent else Path.home()


def _open_job(
    path: Path | None,
    recovery: "Recovery | None",
    grid: tuple[int, int] | None = None,
    mended: Project | None = None,
) -> Job[Opened]:
    """`mended` is the project again, once the user has said where its source is."""
    is_new = not (recovery or (path and is_project(path)))
    if not (is_new and path):  # what these import must not race with the kernels' imports
        lazy_modules.load_kernels()
    what = mended or ((yield from recovery.read_job()) if recovery else path or Project(None))
    pipeline = yield from relay(open_job(what, grid=grid, needs_source=True), _with_networks)
    lazy_modules.load_kernels()
    far, near = _slider_range(pipeline)
    if is_new:
        pipeline = pipeline.changed(camera=replace(_FIRST_CAMERA, focus=round((far + near) / 2, 2)))
    return Opened(pipeline, (far, near), None if is_new else path, not mended, recovery)


def _with_networks(progress: Progress) -> list[Progress]:
    if progress is BEFORE_NETWORK:
        lazy_modules.load_networks()
    return [progress]


def _range_key(pipeline: Pipeline) -> object:
    """A correction may move a surface beyond the scene's range, but a removal cannot."""
    corrections = [one for one in pipeline.project.retouches if one.effect != Removal()]
    return pipeline.estimate_key, corrections


def _slider_range(pipeline: Pipeline) -> tuple[float, float]:
    own = pipeline.project.depth and pipeline.known_estimate
    far, near = own.span if own else disparity_range(pipeline.source)
    if pipeline.project.retouches and (depth := pipeline.known_source_depth):
        far, near = min(far, depth.span[0]), max(near, depth.span[1])
    margin = max(_RANGE_MARGIN * (near - far), _LEAST_MARGIN)
    return math.floor(10 * (far - margin)) / 10, math.ceil(10 * (near + margin)) / 10


def _find_recoveries() -> list["Recovery"]:
    lazy_modules.load_kernels()
    from lfviewer.editing.recovery import find_recoveries

    return find_recoveries()
