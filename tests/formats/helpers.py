"""Light fields written the way other programs write them."""

from functools import cache
from itertools import product

import cv2
import numpy as np

from lfviewer.lightfield import Orientation
from tests.synthetic import card_scene

ORIENTATIONS = [Orientation(*turns) for turns in product((False, True), repeat=3)]


@cache
def scene(grid=(5, 5), shape=(48, 64), dtype=np.uint8):
    views = card_scene(grid, shape, dtype=dtype).views
    views.flags.writeable = False
    return views


def write_picture(file, pixels, *options):
    file.parent.mkdir(parents=True, exist_ok=True)
    if pixels.ndim == 3:
        pixels = pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
    file.write_bytes(cv2.imencode(file.suffix, pixels, options)[1].tobytes())
    return file


def write_views(folder, views, name="input_Cam{n:03}.png", valid=None):
    """`name` may use the row r, the column c and the counter n, and R, C and N from 1."""
    for n, (r, c) in enumerate(np.ndindex(views.shape[:2])):
        if valid is None or valid[r, c]:
            numbers = {"r": r, "c": c, "n": n, "R": r + 1, "C": c + 1, "N": n + 1}
            file = name(r, c) if callable(name) else name.format(**numbers)
            write_picture(folder / file, views[r, c])
    return folder


def interleaved(views):
    rows, cols, height, width, channels = views.shape
    picture = np.zeros((rows * height, cols * width, channels), views.dtype)
    for row, col in np.ndindex(rows, cols):
        picture[row::rows, col::cols] = views[row, col]
    return picture


def tiled(views):
    return np.vstack([np.hstack(list(row)) for row in views])


def _ending(views):
    return ".tif" if views.dtype.kind == "f" else ".png"


def _write_array(folder, views):
    np.save(folder / "a.npy", views)
    return folder / "a.npy"


WRITERS = {
    "folder": lambda folder, views: write_views(folder, views, "{r}_{c}" + _ending(views)),
    "mosaic": lambda folder, views: write_picture(folder / f"a{_ending(views)}", tiled(views)),
    "eslf": lambda folder, views: write_picture(
        folder / f"eslf{_ending(views)}", interleaved(views)
    ),
    "array": _write_array,
}
"""For each reader, a function that writes views into a folder and gives the path to open."""


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
