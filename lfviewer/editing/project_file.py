"""The project file: a zip archive of project.json and one array for each asset."""

import math
import os
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from lfviewer import formats
from lfviewer.cache import content_key
from lfviewer.editing import PROJECT_SUFFIX, is_project, schema
from lfviewer.editing.edits import Edits, Tone, Zone
from lfviewer.editing.layers import Asset, Effect, Layer, Paint, Selection
from lfviewer.editing.project import UNDECIDED, Project, is_present
from lfviewer.editing.sharpening import Sharpening
from lfviewer.errors import FileError, InputError
from lfviewer.focus.camera import Camera
from lfviewer.formats.files import Entry, read_bytes, reading, size_of
from lfviewer.formats.limits import check_memory
from lfviewer.geometry.depth_map import DepthMap, DepthRange
from lfviewer.jobs import Job, Progress, finish, portion
from lfviewer.lightfield import Orientation
from lfviewer.outputs import atomic_output, check_output
from lfviewer.style.options import StyleOptions
from lfviewer.style.paintings import builtin_styles

MANIFEST, ASSETS = "project.json", "assets"
_CHUNK_BYTES = 2**22


class ProjectChangedError(FileError):
    """Another window or command has saved to the file since this project was read from it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "has been changed elsewhere since it was opened: use another name")


def save_project(project: Project, path: str | Path, overwrite: bool = False) -> None:
    finish(save_project_job(project, path, overwrite))


def read_project(path: str | Path) -> Project:
    return finish(read_project_job(path))


def save_project_job(
    project: Project, path: str | Path, overwrite: bool = False, replaces: str | None = None
) -> Job[str]:
    """Returns the file's new revision. With `replaces`, any other revision there is left alone."""
    path = Path(path).expanduser()
    if not is_project(path):
        raise FileError(path, f"a project's name must end in {PROJECT_SUFFIX}")
    check_output(path, overwrite=overwrite, source=project.source)
    project = project.with_fingerprint()
    with atomic_output(path, overwrite=overwrite) as draft:
        with zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(MANIFEST, encode(project, path))
            for number, asset in enumerate(assets := project.assets):
                with archive.open(asset_name(asset), "w", force_zip64=True) as member:
                    job = write_array_job(member, asset.array)
                    yield from portion(job, number / len(assets), (number + 1) / len(assets))
        if replaces and path.exists() and revision_of(path) != replaces:
            raise ProjectChangedError(path)
        return _revision(archive)


def read_project_job(path: str | Path) -> Job[Project]:
    """The source is looked for, but not opened."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise FileError(path, "is a folder, not an lfviewer project")
    with reading(path), path.open("rb") as file:
        if file.read(2) != b"PK":
            raise FileError(path, "is not an lfviewer project")
        with zipfile.ZipFile(file) as archive:
            if MANIFEST not in archive.namelist():
                raise FileError(path, "is not an lfviewer project")
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise FileError(path, "is encrypted")
            project = yield from read_members_job(zipfile.Path(archive), path)
            return replace(project, revision=_revision(archive))


def revision_of(path: Path) -> str | None:
    """Changes whenever the contents of the project file do."""
    with suppress(FileError), reading(path), zipfile.ZipFile(path) as archive:
        return _revision(archive)
    return None


def asset_name(asset: Asset) -> str:
    return f"{ASSETS}/{asset.key}.npy"


def encode(project: Project, path: Path) -> str:
    """The project.json of a project that is kept at `path`."""

    def stored(effect: Effect) -> Any:
        if not isinstance(effect, Paint):
            return schema.PLAIN_EFFECTS[type(effect)].model_validate(effect)
        if not isinstance(effect.style, str):
            raise InputError("a project can name a painting's file, but cannot hold its pixels")
        # Built-in styles go by name, since their files move with every installation.
        names = {str(key): name for name, file in builtin_styles().items() for key in (name, file)}
        style = names.get(effect.style) or _link(Path(effect.style), path)
        views, finished = effect.views and asset_name(effect.views), sorted(effect.finished)
        return vars(effect) | {
            "kind": "paint",
            "style": style,
            "views": views,
            "finished": finished,
        }

    def stored_layer(layer: Layer) -> dict[str, Any]:
        fields = vars(layer) | {"effect": stored(layer.effect)}
        if isinstance(mask := layer.mask, Selection):
            fields["mask"] = schema.StoredSelection(
                pixels=asset_name(mask.pixels), feather=mask.feather
            )
        return fields

    fields = {name: getattr(project, name) for name in schema.StoredProject.model_fields} | {
        "source": project.source and _link(Path(project.source), path),
        "depth": project.depth and asset_name(project.depth),
        "layers": list(map(stored_layer, project.layers)),
    }
    return schema.encode(schema.StoredProject.model_validate(fields, from_attributes=True))


def read_members_job(root: Entry, path: Path) -> Job[Project]:
    """The project in an archive or a folder. Its links are relative to `path`."""
    stored = schema.decode(read_bytes(root / MANIFEST), path)
    named = [stored.depth, *(getattr(layer.effect, "views", None) for layer in stored.layers)]
    named += [getattr(layer.mask, "pixels", None) for layer in stored.layers]
    names, assets = sorted(set(filter(None, named))), {}
    try:
        for number, name in enumerate(names):
            job = _read_asset_job(root, name)
            assets[name] = yield from portion(job, number / len(names), (number + 1) / len(names))
        return _decode(stored, assets, path)
    except (ValueError, LookupError, OverflowError, SyntaxError, TokenError) as error:
        raise FileError(path, f"is damaged ({error})") from error


def write_array_job(file: IO[bytes], array: np.ndarray) -> Job[None]:
    header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
    npy.write_array_header_1_0(file, header)
    yield from _in_chunks("Saving the project", np.ascontiguousarray(array), file.write)


def _read_asset_job(root: Entry, name: str) -> Job[Asset]:
    member = PurePosixPath(name)
    if len(member.parts) != 2 or not member.parts[0].isalpha() or not (root / name).is_file():
        raise ValueError(f"it lacks {name}")
    with (root / name).open("rb") as file:
        npy.read_magic(file)
        shape, fortran_order, dtype = npy.read_array_header_1_0(file)
        size = math.prod(shape) * dtype.itemsize
        if (
            fortran_order
            or dtype.kind not in "uf"
            or not 0 < size == size_of(root / name) - file.tell()
        ):
            raise ValueError(f"{name} is not a whole array of numbers")
        check_memory(name, size)
        array = np.empty(shape, dtype)
        yield from _in_chunks("Reading the project", array, file.readinto)  # type: ignore[attr-defined]
    return Asset(array, member.stem) if member.parent.name == ASSETS else Asset.of(array)


def _in_chunks(stage: str, array: np.ndarray, use: Callable[[Any], object]) -> Job[None]:
    data = array.reshape(-1).view(np.uint8)
    for start in range(0, len(data), _CHUNK_BYTES):
        use(data[start : start + _CHUNK_BYTES].data)
        yield Progress(stage, start / len(data))


def _decode(stored: schema.StoredProject, assets: dict[str, Asset], path: Path) -> Project:
    def build(kind: Callable[..., Any], fields: Any, **parts: Any) -> Any:
        return fields and kind(**vars(fields) | parts)

    def edits(fields: schema.StoredEdits) -> Edits:
        zones = [build(Zone, z, tone=build(Tone, z.tone)) for z in getattr(fields, "zones", ())]
        return build(Edits, fields, tone=build(Tone, fields.tone), zones=zones)

    def effect(fields: Any) -> Effect:
        for kind, form in schema.PLAIN_EFFECTS.items():
            if isinstance(fields, form):
                return kind(**fields.model_dump(exclude={"kind"}))
        style, views = fields.style, assets[fields.views] if fields.views else None
        grid = set(np.ndindex(views.array.shape[:2])) if views else set()
        if (views and not _are_views(views.array)) or not set(fields.finished) <= grid:
            raise ValueError("a painting has no views that fit it")
        return Paint(
            style if isinstance(style, str) else str(_places(style, path)[0]),
            build(StyleOptions, fields.options),
            edits(fields.made_with),
            build(Orientation, fields.orientation),
            views,
            frozenset(fields.finished),
            complete=bool(grid) and (fields.complete or set(fields.finished) == grid),
        )

    def layer(fields: schema.StoredLayer) -> Layer:
        if isinstance(fields.mask, schema.StoredSelection):
            mask = build(Selection, fields.mask, pixels=assets[fields.mask.pixels])
        else:
            mask = build(DepthRange, fields.mask)
        return build(Layer, fields, effect=effect(fields.effect), mask=mask)

    if depth := assets[stored.depth] if stored.depth else None:
        DepthMap(depth.array)  # refuses what is no map
    source, fingerprint = None, stored.fingerprint
    if stored.source:
        source, fingerprint = _find_source(stored.source, fingerprint, path)
    return Project(
        source,
        build(Orientation, stored.orientation),
        edits(stored.edits),
        build(Camera, stored.camera),
        tuple(map(layer, stored.layers)),
        depth,
        fingerprint,
        stored.orientation_chosen,
        stored.grid,
        build(Sharpening, stored.sharpening),
    )


def _are_views(array: np.ndarray) -> bool:
    return array.shape[4:] == (3,) and array.dtype in (np.uint8, np.uint16)


def _revision(archive: zipfile.ZipFile) -> str:
    return content_key(*(f"{member.filename} {member.CRC}" for member in archive.infolist()))


def _link(target: Path, project_path: Path) -> schema.Link:
    # A link's own name is kept, as that is what moves with the project.
    target = target.parent.resolve() / target.name
    relative = None
    with suppress(ValueError):  # on another Windows drive
        relative = Path(os.path.relpath(target, project_path.resolve().parent)).as_posix()
    return schema.Link(relative=relative, absolute=target.as_posix())


def _places(link: schema.Link, project_path: Path) -> list[Path]:
    """Where a file of that name is present, or else where it last was."""
    folder = project_path.resolve().parent
    places = [link.relative, link.absolute, PurePosixPath(link.absolute).name]
    paths = dict.fromkeys(Path(os.path.normpath(folder / place)) for place in places if place)
    return list(filter(is_present, paths)) or [Path(link.absolute)]


def _find_source(link: schema.Link, own: str | None, project_path: Path) -> tuple[Path, str | None]:
    """Among namesakes, the one with the project's `own` fingerprint."""
    places, found = _places(link, project_path), {}
    for place in places if len(places) > 1 else ():
        with suppress(FileError):
            found[place] = formats.fingerprint(place)
            if found[place] == own:
                return place, own
    has_moved = places[0] != Path(link.absolute)
    if own is None and has_moved and len(set(found.values())) > 1:
        own = UNDECIDED
    return next(iter(found), places[0]), own
