"""The jobs that read a light field, a project or recovered work, ready for the window."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from lfviewer import formats
from lfviewer.errors import FileError
from lfviewer.focus.camera import Camera
from lfviewer.geometry.range import disparity_range
from lfviewer.gui.model import engines
from lfviewer.gui.model.results import Result
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField

if TYPE_CHECKING:
    from lfviewer.editing.project import Project
    from lfviewer.editing.recovery import Recovery

# The slider goes a little past the scene, so that both ends can be seen to pass through focus.
_RANGE_MARGIN = 0.1
_LEAST_MARGIN = 0.2


class SourceMovedError(FileError):
    """`MissingSourceError`, in a form that the GUI thread can name without a slow import."""


@dataclass(frozen=True)
class Opened:
    source: LightField
    source_range: tuple[float, float]
    project: "Project"
    stored: "Project"
    """The project as its file has it, so that any difference counts as unsaved."""
    results: tuple[Result, ...] = ()
    path: Path | None = None
    recovered: "Recovery | None" = None


def light_field_job(path: Path | None) -> Job[Opened]:
    """A new project on the light field at `path`, or on the sample."""
    if path:
        source = yield from formats.load_job(path)
        project = engines.project.Project.of(source)
    else:
        project = engines.project.Project(None)
        source = yield from engines.project.load_source_job(project)
    yield from engines.warm_up_job()
    far, near = _slider_range(source)
    project = replace(project, camera=Camera(focus=round((far + near) / 2, 2)))
    return Opened(source, (far, near), project, project)


def project_job(path: Path, moved_source: Path | None = None) -> Job[Opened]:
    stored = yield from engines.project_file.read_project_job(path)
    return (yield from source_job(stored, stored, path, moved_source))


def recovery_job(recovery: "Recovery", moved_source: Path | None = None) -> Job[Opened]:
    stored = yield from recovery.read_job()
    return replace((yield from source_job(stored, stored, None, moved_source)), recovered=recovery)


def source_job(
    project: "Project", stored: "Project", path: Path | None, moved_source: Path | None = None
) -> Job[Opened]:
    project = replace(project, source=moved_source) if moved_source else project
    try:
        source = yield from engines.project.load_source_job(project)
    except engines.project.MissingSourceError as error:
        raise SourceMovedError(error.path, error.cause) from error
    yield from engines.warm_up_job()
    results = tuple(Result(done, done.light_field(source)) for done in project.stylisations)
    return Opened(source, _slider_range(source), project, stored, results, path)


def _slider_range(lf: LightField) -> tuple[float, float]:
    far, near = disparity_range(lf)
    margin = max(_RANGE_MARGIN * (near - far), _LEAST_MARGIN)
    return math.floor(10 * (far - margin)) / 10, math.ceil(10 * (near + margin)) / 10
