"""Writing a light field so that it reads back identical."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats import eslf, hci, images, mosaics
from lfviewer.formats.arrays import TRUTH_NAME, VIEWS_NAME
from lfviewer.formats.discovery import find_scenes, scene_of
from lfviewer.formats.folder_writing import check_folder, write_folder
from lfviewer.formats.limits import MAX_PICTURE_PIXELS
from lfviewer.formats.record import KEY, record_text
from lfviewer.jobs import Job, Progress, finish
from lfviewer.lightfield import LightField
from lfviewer.outputs import atomic_output, check_output, remove_abandoned_drafts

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
        yield from write_folder(lf, path, overwrite)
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
    if suffix not in _WRITERS and _FILE_ENDING.fullmatch(suffix) and not path.is_dir():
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
        check_folder(lf, path)
    check_output(path, overwrite=overwrite)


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
        picture, name = eslf.join_eslf(lf.views), eslf.FORMAT
    else:
        picture, name = mosaics.join_mosaic(lf.views), mosaics.FORMAT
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
