"""project.json: everything in a project file but the pixels."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from lfviewer.editing.edits import Edits
from lfviewer.editing.project import is_present
from lfviewer.errors import FileError
from lfviewer.focus.camera import Camera
from lfviewer.lightfield import Orientation
from lfviewer.style.options import StyleOptions

FORMAT = "lfviewer project"
VERSION = 1
"""Raise it with any new field, here or in the values below: old releases refuse unknown ones."""


@dataclass(frozen=True)
class Link:
    """Another file's place, told twice so that either it or the project may move."""

    relative: str | None
    absolute: str

    @classmethod
    def to(cls, target: Path, project_path: Path) -> "Link":
        # A link's own name is kept, as that is what moves with the project.
        target = target.parent.resolve() / target.name
        relative = None
        with suppress(ValueError):  # on another Windows drive
            relative = Path(os.path.relpath(target, project_path.resolve().parent)).as_posix()
        return cls(relative, target.as_posix())

    def follow(self, project_path: Path) -> Path:
        """The first place where the file is present, or else where it last was."""
        folder = project_path.resolve().parent
        places = [self.relative, self.absolute, PurePosixPath(self.absolute).name]
        paths = (Path(os.path.normpath(folder / place)) for place in places if place)
        return next(filter(is_present, paths), Path(self.absolute))


@dataclass(frozen=True)
class StylisationEntry:
    style: Link | str
    options: StyleOptions
    edits: Edits
    finished: list[tuple[int, int]]


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Manifest:
    source: Link | None
    orientation: Orientation | None
    edits: Edits
    camera: Camera
    stylisations: list[StylisationEntry]


def write_manifest(manifest: Manifest) -> str:
    stored = {"format": FORMAT, "version": VERSION, **asdict(manifest)}
    return json.dumps(stored, indent=1, default=lambda numpy_number: numpy_number.item())


def read_manifest(text: bytes, path: Path) -> Manifest:
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is damaged ({error})") from error
    if not isinstance(stored, dict) or stored.pop("format", None) != FORMAT:
        raise FileError(path, "is not an lfviewer project")
    version = stored.pop("version", None)
    if not isinstance(version, int) or version < 1:
        raise FileError(path, "is damaged (it names no format version)")
    if version > VERSION:
        raise FileError(
            path,
            f"is a version {version} project, and this lfviewer reads up to version {VERSION}: "
            "update lfviewer to open it",
        )
    try:
        return TypeAdapter(Manifest).validate_python(stored)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        cause = first["msg"].removeprefix("Value error, ")
        raise FileError(path, f"is damaged ({where}: {cause})") from error
