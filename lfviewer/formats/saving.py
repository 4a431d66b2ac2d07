"""Writing a light field so that it reads back identical, and harms no other file."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from lfviewer.errors import FileError, OutputExistsError
from lfviewer.formats import hci, images
from lfviewer.formats.array_files import TRUTH_NAME, VIEWS_NAME
from lfviewer.formats.discovery import find_scenes, scene_of
from lfviewer.formats.eslf import join_eslf
from lfviewer.formats.files import children
from lfviewer.formats.folders import FORMAT, read_folder_record
from lfviewer.formats.limits import MAX_PICTURE_PIXELS
from lfviewer.formats.mosaics import join_mosaic
from lfviewer.formats.naming import view_sets
from lfviewer.formats.pfm import write_pfm
from lfviewer.formats.record import FILE_NAME, KEY, record_text, view_name
from lfviewer.formats.single_picture import ESLF_FORMAT, MOSAIC_FORMAT
from lfviewer.jobs import Job, Progress, finish, in_threads
from lfviewer.lightfield import LightField
from lfviewer.outputs import (
    atomic_output,
    check_output,
    draft_within,
    remove_abandoned_drafts,
    replace_files,
)

_MAX_MAT_BYTES = 2**31 - 2**10  # MATLAB's limit for one variable of a version 5 file
# Dots also occur in the names of folders: scene.v2, take.01, f2.8, lego.knights.
_FILE_ENDING = re.compile(r"\.((?!v\d)[a-z][a-z\d]{1,3}|lfproj|7z|3gp|blend|pickle|safetensors)")


def save(lf: LightField, path: str | Path, overwrite: bool = False) -> None:
    """Write `name.npz`, `name.mat`, `name_eslf.png`, a mosaic `name.png`, or a folder of views.

    `overwrite` consents to replacing a file, or the files of an earlier save in a folder.
    """
    finish(save_job(lf, path, overwrite))


def save_job(lf: LightField, path: str | Path, overwrite: bool = False) -> Job[None]:
    """`save` as a job. Closing it early leaves the destination as it was."""
    path = Path(path).expanduser()
    check_destination(lf, path, overwrite)
    if path.suffix.lower() not in _WRITERS:
        yield from _write_folder(lf, path, overwrite)
        return
    with atomic_output(path, overwrite=overwrite) as draft:
        yield Progress(f"Writing {path.name}", 0)
        _WRITERS[path.suffix.lower()](lf, draft)
        yield Progress(f"Writing {path.name}", 1)


def check_destination(lf: LightField, path: str | Path, overwrite: bool = False) -> None:
    """Refuse, before long work starts, what `save` would refuse."""
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    # What a killed save left behind, or moved aside, would mislead the checks.
    remove_abandoned_drafts(path.resolve().parent)
    remove_abandoned_drafts(path)
    if suffix not in _WRITERS and names_a_file(path) and not path.is_dir():
        raise FileError(
            path, f"a light field is saved as a folder, or as .png, .mat or .npz, not as {suffix}"
        )
    if suffix == ".png" and lf.views.size // 3 > MAX_PICTURE_PIXELS:
        raise FileError(path, "this light field is too large for one picture: use a folder or .npz")
    if suffix == ".mat" and lf.views.nbytes > _MAX_MAT_BYTES:
        raise FileError(path, "this light field passes MATLAB's 2 GB: use a folder or .npz")
    if lf.origin:
        protect_source(path, lf.origin.path)
    if suffix not in _WRITERS:
        _check_folder(lf, path)
    check_output(path, overwrite=overwrite)


def names_a_file(path: Path) -> bool:
    """Whether a name ends as a file's does, so that no one would expect a folder."""
    return bool(_FILE_ENDING.fullmatch(path.suffix.lower()))


def protect_source(output: Path, source: Path) -> None:
    """Refuse an output that is, holds or belongs to the light field at `source`."""
    check_output(output, overwrite=True, source=source)
    folder = source if source.is_dir() else source.parent
    if not (output.is_file() and output.resolve().parent == folder.resolve()):
        return
    scene = scene_of(source) if source.suffix.lower() in images.SUFFIXES else None
    for found in find_scenes(folder) if source.is_dir() else [scene] if scene else []:
        files = found.views.files if found.views else [found.entry]
        names = {file.name.lower() for file in files} | {hci.TRUTH_NAME}
        if output.resolve().name.lower() in names:
            raise FileError(output, "belongs to the source light field, which is never replaced")


def _write_picture(lf: LightField, file: Path) -> None:
    if "eslf" in file.stem.lower():
        picture, name = join_eslf(lf.views), ESLF_FORMAT
    else:
        picture, name = join_mosaic(lf.views), MOSAIC_FORMAT
    file.write_bytes(
        images.with_text(images.encode_image(file, picture), KEY, record_text(lf, name))
    )


def _write_npz(lf: LightField, file: Path) -> None:
    with file.open("wb") as stream:
        np.savez(stream, **_arrays(lf, "NumPy archive"))


def _write_mat(lf: LightField, file: Path) -> None:
    from scipy.io import savemat

    with file.open("wb") as stream:
        savemat(stream, _arrays(lf, "MATLAB file"))


def _arrays(lf: LightField, format_name: str) -> dict[str, Any]:
    truth = {} if lf.ground_truth is None else {TRUTH_NAME: lf.ground_truth}
    return {VIEWS_NAME: lf.views, KEY: record_text(lf, format_name), **truth}


_WRITERS: dict[str, Callable[[LightField, Path], None]] = {
    ".png": _write_picture,
    ".npz": _write_npz,
    ".mat": _write_mat,
}


def _check_folder(lf: LightField, folder: Path) -> None:
    """Refuse a folder in which the new views would overwrite or hide someone else's files."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise FileError(folder, "is a file, not a folder")
    own = _own_names(folder)
    foreign = [entry for entry in children(folder) if entry.name not in own]
    wanted = {view_name(*view) for view in np.ndindex(lf.grid)} | {hci.TRUTH_NAME}
    in_the_way = [entry for entry in foreign if entry.name.lower() in wanted]
    if not own:
        in_the_way += [views.files[0] for views in view_sets(foreign) if views.is_convincing]
    if in_the_way:
        raise FileError(
            folder,
            f"holds files that lfviewer did not write, such as {in_the_way[0].name}, "
            "and never replaces: choose another folder",
        )


def _write_folder(lf: LightField, folder: Path, overwrite: bool) -> Job[None]:
    if not folder.exists():
        with atomic_output(folder, folder=True) as draft:
            yield from _write_files(lf, draft)
        return
    with draft_within(folder) as draft:
        yield from _write_files(lf, draft)
        _check_folder(lf, folder)
        own, names = _own_names(folder), [file.name for file in draft.iterdir()]
        if own and not overwrite:
            raise OutputExistsError(folder)
        # The record comes first and goes last, so that no view of ours is ever unlisted.
        replace_files(draft, sorted(own, key=FILE_NAME.__eq__), sorted(names, key=FILE_NAME.__ne__))


def _write_files(lf: LightField, draft: Path) -> Job[None]:
    # Dark views are kept as they are. Only missing ones, which are all zero, get no file.
    views = [view for view in np.ndindex(lf.grid) if lf.valid[view] or lf.views[view].any()]

    def write(index: int) -> None:
        file = draft / view_name(*views[index])
        file.write_bytes(images.encode_image(file, lf.views[views[index]]))

    yield from in_threads("Writing views", write, range(len(views)))
    if lf.ground_truth is not None:
        write_pfm(draft / hci.TRUTH_NAME, lf.ground_truth)
    names = sorted(file.name for file in draft.iterdir())
    (draft / FILE_NAME).write_text(record_text(lf, FORMAT, names), "utf-8")


def _own_names(folder: Path) -> set[str]:
    """The files in `folder` that an earlier save wrote."""
    record = read_folder_record(folder)
    listed = record.files | {FILE_NAME} if record else set()
    return {entry.name for entry in children(folder) if entry.name in listed and entry.is_file()}
