"""A light field in a single picture.

A mosaic, or a Looking Glass quilt, tiles whole views side by side. An ESLF interleaves them: each
block of pixels holds one pixel of every view.
"""

import math
import re
from dataclasses import replace

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats.convert import looks_linear, unpack_views
from lfviewer.formats.eslf import (
    LYTRO_PITCHES,
    confirmed_pitch,
    find_pitch,
    may_be_blocks,
    split_eslf,
)
from lfviewer.formats.files import Entry, suffix
from lfviewer.formats.grid_layout import GridLayout
from lfviewer.formats.images import (
    Header,
    read_capture,
    read_header,
    read_image,
    read_pixels,
    to_srgb,
)
from lfviewer.formats.limits import check_memory, check_size
from lfviewer.formats.mosaics import confirmed_tiles, find_tiles, has_seams, split_mosaic
from lfviewer.formats.read_result import ReadResult
from lfviewer.formats.record import KEY, parse_record
from lfviewer.formats.scene_check import NotALightFieldError
from lfviewer.geometry.resampling import resize
from lfviewer.lightfield import LightField

ESLF_FORMAT = "ESLF picture"
MOSAIC_FORMAT = "mosaic"
QUILT_FORMAT = "quilt"
_QUILT_NAME = re.compile(r"_qs([1-9]\d{0,2})x([1-9]\d{0,2})(?:a(\d?\.\d+|\d(?!\d)))?", re.I)
_ASPECT_TOLERANCE = 0.01  # names round it to two decimals


def declares_light_field(file: Entry) -> bool:
    """Whether a picture's name or header says that it holds a whole light field."""
    if _named_eslf(file) or _QUILT_NAME.search(file.stem):
        return True
    try:
        header = read_header(file)
    except FileError:
        return False
    return KEY in header.text or _has_illum_size(header.shape)


def shows_light_field(file: Entry) -> bool:
    """Whether a picture's pixels are those of an ESLF or a mosaic."""
    try:
        picture = read_image(file)
    except FileError:
        return False
    return bool(find_pitch(picture, _is_blocky(file)) or min(find_tiles(picture) or (1,)) > 1)


def read_single_picture(file: Entry, grid: tuple[int, int] | None = None) -> ReadResult:
    header = read_header(file)
    read = _read_views(file, header, grid)
    return read if read.certainty else replace(read, capture=read_capture(file, header))


def _read_views(file: Entry, header: Header, grid: tuple[int, int] | None) -> ReadResult:
    check_memory(str(file), 3 * header.decoded_bytes)
    picture = to_srgb(read_pixels(file, header, alpha=True), header)
    is_eslf = _named_eslf(file)
    if KEY in header.text:
        record = parse_record(header.text[KEY], file)
        is_eslf = record.format == ESLF_FORMAT
        # An editor may keep the record of a picture that it has resized or cropped.
        intact = picture.shape[:2] == tuple(np.multiply(record.grid, record.view_shape))
        if intact and grid in (None, record.grid):
            split = split_eslf if is_eslf else split_mosaic
            lf = unpack_views(file, split(picture, record.grid), full_range=True)
            return record.read_result(lf.views)
    if quilt := _QUILT_NAME.search(file.stem):
        return _read_quilt(file, header, picture, quilt, grid)
    tiles = None if is_eslf else confirmed_tiles(picture)
    if grid:
        # A row of views may be folded into several rows of tiles.
        if tiles and min(grid) == 1 and math.prod(tiles) == max(grid):
            return _read_mosaic(file, header, picture, tiles, grid)
        check_fit(file, picture, grid)
        is_tiled = (tiles or has_seams(picture, grid)) and confirmed_pitch(picture) != grid
        if is_eslf or not is_tiled:
            return _read_eslf(file, header, picture, grid)
        return _read_mosaic(file, header, picture, grid, grid)
    # The seams between small tiles are periodic too, and an ESLF of a tiled wall repeats.
    is_blocky = _is_blocky(file)
    pitch = None if tiles else find_pitch(picture, is_blocky)
    if not is_blocky and (pitch is None or may_be_blocks(pitch) or pitch[0] != pitch[1]):
        pitch = confirmed_pitch(picture) or pitch
    if pitch:
        return _read_eslf(file, header, picture, pitch)
    if tiles:
        return _read_mosaic(file, header, picture, tiles)
    raise NotALightFieldError(
        str(file), "is an ordinary picture: it is no mosaic or ESLF, and no views lie beside it"
    )


def check_fit(file: Entry, picture: np.ndarray, grid: tuple[int, int]) -> None:
    height, width = picture.shape[:2]
    if grid[0] > height or grid[1] > width:
        raise FileError(
            str(file), f"its {width}×{height} pixels cannot hold {grid[0]}×{grid[1]} views"
        )


def _read_mosaic(
    file: Entry,
    header: Header,
    picture: np.ndarray,
    tiles: tuple[int, int],
    grid: tuple[int, int] | None = None,
) -> ReadResult:
    lf = unpack_views(file, split_mosaic(picture, tiles), full_range=header.is_full_range)
    layouts = [GridLayout.raster(tiles)]
    if min(tiles) > 1:
        layouts += [_quilt_layout(tiles), GridLayout.raster((1, lf.valid.size))]
    if grid:
        layouts = [layout for layout in layouts if layout.grid == grid] or layouts
    return ReadResult(lf, MOSAIC_FORMAT, layouts=layouts)


def _read_quilt(
    file: Entry,
    header: Header,
    picture: np.ndarray,
    name: re.Match[str],
    grid: tuple[int, int] | None,
) -> ReadResult:
    tiles = int(name[2]), int(name[1])
    if grid and min(grid) > 1:
        check_fit(file, picture, grid)
        return _read_mosaic(file, header, picture, grid, grid)
    check_fit(file, picture, tiles)
    lf = unpack_views(file, split_mosaic(picture, tiles), full_range=header.is_full_range)
    if name[3] and float(name[3]):
        lf = _with_aspect(file, lf, float(name[3]))
    return ReadResult(lf, QUILT_FORMAT, layouts=[_quilt_layout(tiles)])


def _quilt_layout(tiles: tuple[int, int]) -> GridLayout:
    """One row of views. A quilt starts at its bottom left tile and runs right, then up."""
    slots = np.arange(math.prod(tiles)).reshape(tiles)[::-1].ravel()
    return GridLayout((1, len(slots)), slots, QUILT_FORMAT)


def _with_aspect(file: Entry, lf: LightField, aspect: float) -> LightField:
    """A quilt's tiles are squeezed to fill it. They are stretched back, so no pixel is lost."""
    height, width = lf.view_shape
    if math.isclose(width / height, aspect, rel_tol=_ASPECT_TOLERANCE):
        return lf
    shape = max(height, round(width / aspect)), max(width, round(height * aspect))
    check_size(str(file), lf.grid, shape, lf.views.itemsize)
    views = np.empty((*lf.grid, *shape, 3), lf.views.dtype)
    for view in np.ndindex(lf.grid):
        views[view] = resize(lf.views[view], shape)
    return lf.with_views(views)


def _read_eslf(
    file: Entry, header: Header, picture: np.ndarray, pitch: tuple[int, int]
) -> ReadResult:
    samples = split_eslf(picture, pitch)
    from_lytro = set(pitch) <= set(LYTRO_PITCHES) and (
        header.has_alpha or _has_illum_size(header.shape)
    )
    linear = from_lytro and not (header.profile or header.gamma) and looks_linear(samples)
    lf = unpack_views(file, samples, linear, full_range=header.is_full_range)
    return ReadResult(lf, ESLF_FORMAT + ", linear" * (linear or header.gamma == 1))


def _named_eslf(file: Entry) -> bool:
    return file.stem.lower().endswith("eslf")


def _has_illum_size(shape: tuple[int, int]) -> bool:
    """Whether a picture is as large as Lytro's tools or LFToolbox make an Illum ESLF."""
    height, width = shape
    return (5250 <= height <= 5264 and 7560 <= width <= 7574) or shape == (15 * 434, 15 * 625)


def _is_blocky(file: Entry) -> bool:
    return suffix(file) in (".jpg", ".jpeg") and "eslf" not in file.stem.lower()
