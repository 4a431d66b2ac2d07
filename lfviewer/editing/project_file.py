"""The project file: a zip archive of project.json and one array for each stylisation."""

import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from lfviewer.editing import PROJECT_SUFFIX
from lfviewer.editing.manifest import (
    Link,
    Manifest,
    StylisationEntry,
    read_manifest,
    write_manifest,
)
from lfviewer.editing.project import Project, Stylisation
from lfviewer.errors import FileError
from lfviewer.formats.files import read_bytes, reading
from lfviewer.formats.limits import check_expansion, check_size
from lfviewer.jobs import Job, Progress, finish, portion
from lfviewer.outputs import atomic_output, check_output
from lfviewer.style.paintings import builtin_styles

_MANIFEST = "project.json"
_VIEWS = "stylisations/{}.npy"


def save_project(project: Project, path: str | Path, overwrite: bool = False) -> None:
    finish(save_project_job(project, path, overwrite))


def read_project(path: str | Path) -> Project:
    return finish(read_project_job(path))


def save_project_job(project: Project, path: str | Path, overwrite: bool = False) -> Job[None]:
    path = Path(path)
    if path.suffix.lower() != PROJECT_SUFFIX:
        raise FileError(path, f"a project's name must end in {PROJECT_SUFFIX}")
    check_output(path, overwrite=overwrite, source=project.source)
    manifest = Manifest(
        None if project.source is None else Link.to(project.source, path),
        project.orientation,
        project.edits,
        project.camera,
        [_entry(stylisation, path) for stylisation in project.stylisations],
    )
    count = len(project.stylisations)
    with atomic_output(path, overwrite=overwrite) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(_MANIFEST, write_manifest(manifest))
        for index, stylisation in enumerate(project.stylisations):
            with archive.open(_VIEWS.format(index), "w", force_zip64=True) as member:
                job = _write_views(member, stylisation.views)
                yield from portion(job, index / count, (index + 1) / count)


def read_project_job(path: str | Path) -> Job[Project]:
    """The source is looked for but not opened: `load_source_job` does that."""
    path = Path(path)
    if path.is_dir():
        raise FileError(path, "is a folder, not an lfviewer project")
    with reading(path), path.open("rb") as file:
        if file.read(2) != b"PK":
            raise FileError(path, "is not an lfviewer project")
        with zipfile.ZipFile(file) as archive:
            return (yield from _read_archive(archive, path))


def _read_archive(archive: zipfile.ZipFile, path: Path) -> Job[Project]:
    if _MANIFEST not in archive.namelist():
        raise FileError(path, "is not an lfviewer project")
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise FileError(path, "is encrypted")
    manifest = read_manifest(read_bytes(zipfile.Path(archive, _MANIFEST)), path)
    stylisations, count = [], len(manifest.stylisations)
    for index, entry in enumerate(manifest.stylisations):
        try:
            with archive.open(_VIEWS.format(index)) as member:
                job = _read_views(member, path)
                views = yield from portion(job, index / count, (index + 1) / count)
            finished = np.zeros(views.shape[:2], bool)
            for view in entry.finished:
                finished[view] = True
        except (LookupError, ValueError, OverflowError) as error:
            raise FileError(path, f"is damaged (stylisation {index + 1}: {error})") from error
        style = entry.style if isinstance(entry.style, str) else str(entry.style.follow(path))
        stylisations.append(Stylisation(style, entry.options, entry.edits, views, finished))
    source = None if manifest.source is None else manifest.source.follow(path)
    return Project(
        source, manifest.orientation, manifest.edits, manifest.camera, tuple(stylisations)
    )


def _entry(stylisation: Stylisation, path: Path) -> StylisationEntry:
    # Built-in styles go by name, since their files move with every installation.
    names = {str(key): name for name, file in builtin_styles().items() for key in (name, file)}
    style = names.get(str(stylisation.style)) or Link.to(Path(stylisation.style), path)
    finished = [(row, col) for row, col in np.argwhere(stylisation.finished).tolist()]
    return StylisationEntry(style, stylisation.options, stylisation.edits, finished)


def _write_views(member: IO[bytes], views: np.ndarray) -> Job[None]:
    npy.write_array_header_1_0(
        member, {"descr": views.dtype.str, "fortran_order": False, "shape": views.shape}
    )
    for done, view in enumerate(np.ndindex(views.shape[:2]), 1):
        # A copy, so that the checksum holds even if a running stylisation repaints this view.
        member.write(views[view].tobytes())
        yield Progress("Saving the project", done / math.prod(views.shape[:2]))


def _read_views(member: IO[bytes], path: Path) -> Job[np.ndarray]:
    npy.read_magic(member)
    shape, fortran_order, dtype = npy.read_array_header_1_0(member)
    if len(shape) != 5 or shape[4] != 3 or fortran_order or dtype not in (np.uint8, np.uint16):
        raise ValueError(f"{shape} {dtype} is not an array of views")
    check_size(path, shape[:2], shape[2:4], dtype.itemsize)
    check_expansion(path, path.stat().st_size, math.prod(shape) * dtype.itemsize)
    views = np.empty(shape, dtype)
    for done, view in enumerate(np.ndindex(shape[:2]), 1):
        views[view] = np.frombuffer(member.read(views[view].nbytes), dtype).reshape(shape[2:])
        yield Progress("Reading the project", done / math.prod(shape[:2]))
    return views
