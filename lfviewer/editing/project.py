"""A project: a source light field and all that the user has done with it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lfviewer.editing.edits import Edits
from lfviewer.editing.framing import Framing
from lfviewer.errors import FileError, InputError
from lfviewer.focus.camera import Camera
from lfviewer.formats import load_job
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField, Orientation
from lfviewer.style.options import StyleOptions


class MissingSourceError(FileError):
    """A project's light field is not where the project says. Ask the user where it went."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "is the project's light field, and has been moved or deleted")


@dataclass(frozen=True, eq=False)
class Stylisation:
    """The `views` that painting made of the source with `edits`, finished or not."""

    style: str
    """A built-in style's name, or the path of a painting or a style network."""
    options: StyleOptions
    edits: Edits
    views: np.ndarray
    finished: np.ndarray
    """(rows, cols) mask of the views that will not change again."""

    def light_field(self, source: LightField) -> LightField:
        framing = Framing(source, self.edits)
        if self.views.shape[:4] != (*framing.grid, *framing.view_shape):
            raise InputError("the project's stylisation was painted on another light field")
        return framing.light_field(self.views)


@dataclass(frozen=True)
class Project:
    source: Path | None
    """None is the built-in sample."""
    orientation: Orientation | None = None
    edits: Edits = field(default_factory=Edits)
    camera: Camera = field(default_factory=Camera)
    """In the disparities and axes of the edited light field."""
    stylisations: tuple[Stylisation, ...] = ()

    @classmethod
    def of(cls, lf: LightField) -> "Project":
        """A new project on a light field from `load`, held to the orientation it has now."""
        if lf.origin is None:
            raise InputError("a project needs a light field that was read from a file: save it")
        return cls(lf.origin.path.absolute(), lf.origin.orientation)

    @property
    def stylisation(self) -> Stylisation | None:
        """The last one that was painted with the present edits."""
        return next((s for s in reversed(self.stylisations) if s.edits == self.edits), None)


def load_source_job(project: Project) -> Job[LightField]:
    """The project's light field, unedited."""
    if project.source is None:
        from lfviewer.scenes import sample_job

        return (yield from sample_job())
    if not is_present(project.source):
        raise MissingSourceError(project.source)
    return (yield from load_job(project.source, project.orientation))


def is_present(path: Path) -> bool:
    """A scene within an archive counts as present when the archive is."""
    try:
        return path.exists() or any(parent.is_file() for parent in path.parents)
    except OSError:  # such as another user's home folder
        return False
