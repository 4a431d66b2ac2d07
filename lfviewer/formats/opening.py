"""Opening whatever holds a light field."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path
from typing import cast

import numpy as np

from lfviewer.errors import FileError, InputError
from lfviewer.formats import images, lytro, variables
from lfviewer.formats.arrangement import arrange
from lfviewer.formats.array_files import read_arrays
from lfviewer.formats.depth_maps import declares_depth
from lfviewer.formats.discovery import Scene, find_scenes, scene_of, scenes_among
from lfviewer.formats.files import (
    Entry,
    contents,
    located,
    natural_order,
    parent,
    reading,
    size_of,
    suffix,
)
from lfviewer.formats.folders import read_folder
from lfviewer.formats.holes import holed_views
from lfviewer.formats.limits import check_size
from lfviewer.formats.orientation import CHOSEN, Finding, find_orientation, turn_in_place
from lfviewer.formats.read_result import CentreView, ReadResult
from lfviewer.formats.single_picture import read_single_picture
from lfviewer.formats.thumbnails import reduction, shrink
from lfviewer.jobs import Job, Progress, finish, portion
from lfviewer.lightfield import LightField, Orientation, Origin
from lfviewer.pixels import to_integer

_READ = 0.95
_THUMBNAIL_PIXELS = 400 * 400
_IS_DEPTH = (
    "holds no light field: it is a depth map. Open the light field, then choose "
    "File > Load Depth Map, or pass this file with --depth"
)


class SeveralScenesError(FileError):
    """A folder or archive holds several light fields. `load` opens each of `scenes`."""

    def __init__(self, path: Path, scenes: list[Path]) -> None:
        names = [str(scene.relative_to(path)) for scene in scenes[:5]] + ["…"] * (len(scenes) > 5)
        super().__init__(path, f"holds {len(scenes)} light fields; choose one: {', '.join(names)}")
        self.scenes = scenes


def load(
    path: str | Path, orientation: Orientation | None = None, grid: tuple[int, int] | None = None
) -> LightField:
    """Open a folder of views, one of those views, a zip archive or a light-field file.

    `orientation` says how to turn the grid as it is stored. Without it the pixels decide.
    `grid` is (rows, cols). It overrules detection, and the check that raises `NotALightFieldError`.
    """
    return finish(load_job(path, orientation, grid))


def load_job(
    path: str | Path, orientation: Orientation | None = None, grid: tuple[int, int] | None = None
) -> Job[LightField]:
    """`load` as a job, which yields a `CentreView` as early as it can."""
    grid = None if grid is None else _checked_grid(path, grid)
    with _only_scene(Path(path)) as scene:
        read = yield from portion(_read(scene, grid), 0, _READ)
        yield Progress("Finding the orientation", _READ)
        arranged = arrange(str(scene.entry), read, grid)
    lf, finding = arranged.lf, Finding(read.convention, read.certainty)
    if not read.certainty:
        lf = replace(lf, valid=lf.valid & ~holed_views(lf))
    if orientation is not None:
        finding = Finding(orientation, CHOSEN)
    elif not read.certainty:
        may_swap = grid is None or grid[0] == grid[1]
        finding = find_orientation(lf, arranged.parallax, read.convention, may_swap)
    origin = Origin(scene.path, arranged.format, *finding, grid, read.capture)
    return replace(turn_in_place(lf, origin.orientation), origin=origin)


def _checked_grid(path: str | Path, grid: tuple[int, int]) -> tuple[int, int]:
    if len(grid) != 2 or not all(isinstance(n, int | np.integer) and n > 0 for n in grid):
        raise InputError(f"a grid is two whole numbers from 1 up, rows and columns, not {grid}")
    rows, cols = map(int, grid)
    check_size(path, (rows, cols), (1, 1))
    return rows, cols


def thumbnail(path: str | Path) -> np.ndarray:
    """A small uint8 RGB picture of a scene. Of a view folder only one view is decoded."""
    with _only_scene(Path(path)) as scene:
        if not scene.views and suffix(scene.entry) in lytro.SUFFIXES:
            return lytro.thumbnail(scene.entry)
        with closing(_read(scene)) as job:
            image = next(step.image for step in job if isinstance(step, CentreView))
    return to_integer(shrink(image, reduction(image.shape, _THUMBNAIL_PIXELS)))


def fingerprint(path: str | Path) -> str:
    """Identifies the light field at `path` by its bytes, wherever it lies. Nothing is decoded.

    It is a single file's SHA-256, or that of the views' digests in the natural order of their
    names. Project files store it, so this definition must never change.
    """
    with _only_scene(Path(path)) as scene, ThreadPoolExecutor() as pool:
        if not scene.views:
            return _sha256(scene.entry).hex()
        digests = pool.map(_sha256, sorted(scene.views.files, key=natural_order))
        return hashlib.sha256(b"".join(digests)).hexdigest()


def _sha256(file: Entry) -> bytes:
    if not size_of(file):
        raise FileError(str(file), "is empty")
    with reading(file), file.open("rb") as stream:
        return hashlib.file_digest(cast(BufferedIOBase, stream), "sha256").digest()


@contextmanager
def _only_scene(path: Path) -> Iterator[Scene]:
    with located(path.expanduser().absolute()) as entry:
        scene = _scene_at(entry)
        if isinstance(scene.entry, Path) and not scene.views and suffix(scene.entry) == ".zip":
            with _only_scene(scene.entry) as inner:
                yield inner
            return
        if not scene.views:
            _check_kind(scene.entry)
        try:
            yield scene
        except FileError as error:
            # The pictures beside a depth map may be anything, and are not what was asked for.
            if entry.is_file() and declares_depth(entry):
                raise FileError(str(entry), _IS_DEPTH) from error
            raise


def _check_kind(file: Entry) -> None:
    if declares_depth(file):
        raise FileError(str(file), _IS_DEPTH)
    if suffix(file) == ".lfproj":
        raise FileError(str(file), "is a project, not a light field: open it as a project")
    if suffix(file) not in images.SUFFIXES + variables.SUFFIXES + lytro.SUFFIXES:
        known = ", ".join((*lytro.SUFFIXES, *variables.SUFFIXES, ".zip"))
        raise FileError(str(file), f"is not a light field: open a folder, a picture or {known}")


def _scene_at(entry: Entry) -> Scene:
    if entry.is_dir():
        scenes = find_scenes(entry)
        if len(scenes) > 1:
            raise SeveralScenesError(Path(str(entry)), [scene.path for scene in scenes])
        if not scenes:
            raise FileError(
                str(entry),
                "holds no light field: no numbered PNG, JPEG, BMP, TIFF, PPM or WebP views, "
                "and no Lytro, ESLF or array file",
            )
        return scenes[0]
    if suffix(entry) in images.SUFFIXES:
        scene = scene_of(entry)
        is_view = scene and scene.views and entry.name in (file.name for file in scene.views.files)
        return Scene(entry) if scene is None or (is_view and declares_depth(entry)) else scene
    if suffix(entry) == ".pfm":
        folder = parent(entry)
        beside = scenes_among(folder, contents(folder)[0], decode=False)
        with_views = [one for one in beside if one.views and not declares_depth(one.views.files[0])]
        return with_views[0] if len(with_views) == 1 else Scene(entry)
    if suffix(entry) in (".cfg", ".json"):
        return _scene_at(parent(entry))
    return Scene(entry)


def _read(scene: Scene, grid: tuple[int, int] | None = None) -> Job[ReadResult]:
    file = scene.entry
    if scene.views:
        return (yield from read_folder(scene.views, grid))
    if suffix(file) in lytro.SUFFIXES:
        lf = yield from lytro.decode_job(file)
        assert lf.origin
        certainty = "the camera's optics give it"
        return ReadResult(lf, lf.origin.format, certainty=certainty, capture=lf.capture)
    yield Progress(f"Reading {file.name}", 0)
    result = (read_single_picture if suffix(file) in images.SUFFIXES else read_arrays)(file, grid)
    centre = result.lf.views[result.lf.reference_view]
    yield CentreView(f"Reading {file.name}", 1, centre.copy())
    return result
