"""A light field in a single picture.

A mosaic, or a Looking Glass quilt, tiles whole views side by side. An ESLF interleaves them: each
block of pixels holds one pixel of every view.
"""

import math
import re

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats.convert import looks_linear, unpack_views
from lfviewer.formats.files import Entry, suffix
from lfviewer.formats.grid_layout import GridLayout
from lfviewer.formats.images import Header, read_header, read_image, read_pixels, to_srgb
from lfviewer.formats.limits import check_memory, check_size
from lfviewer.formats.read_result import ReadResult
from lfviewer.formats.record import KEY, parse_record
from lfviewer.formats.scene_check import NotALightFieldError
from lfviewer.formats.thumbnails import sample_lines
from lfviewer.geometry.resampling import resize
from lfviewer.lightfield import LightField

ESLF_FORMAT = "ESLF picture"

_LYTRO_PITCHES = (14, 15)
"""Lytro's tools may end a picture with part of a block."""

_JPEG_PERIOD = 4
"""The blocks of a JPEG show in every pitch that is a multiple of this."""

_MAX_PITCH = 33
_MIN_BLOCKS = 12
_ESLF_LINES = 384
_MIN_CONTRAST = 0.4  # logarithm of the ratio between the largest and the smallest squared step
_JPEG_CONTRAST = 1.0  # the blocks of a picture that once was a JPEG give less
_MIN_SIGNIFICANCE = 12

MOSAIC_FORMAT = "mosaic"
_QUILT_FORMAT = "quilt"
_QUILT_NAME = re.compile(r"_qs([1-9]\d{0,2})x([1-9]\d{0,2})(?:a(\d?\.\d+|\d(?!\d)))?", re.I)
_ASPECT_TOLERANCE = 0.01  # names round it to two decimals

_MIN_TILE = 16
_MOSAIC_LINES = 128
_MAX_MISMATCH = 0.6
_SEAM_CONTRAST = 1.7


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
    return bool(_pitch(file, picture) or min(find_tiles(picture) or (1,)) > 1)


def read_single_picture(file: Entry, grid: tuple[int, int] | None = None) -> ReadResult:
    header = read_header(file)
    check_memory(str(file), 3 * header.decoded_bytes)
    picture = to_srgb(read_pixels(file, header, alpha=True), header)
    is_eslf = _named_eslf(file)
    if KEY in header.text:
        record = parse_record(header.text[KEY], file)
        is_eslf = record.format == ESLF_FORMAT
        # An editor may keep the record of a picture that it has resized or cropped.
        intact = picture.shape[:2] == tuple(np.multiply(record.grid, record.view_shape))
        if intact and grid in (None, record.grid):
            split = _split_eslf if is_eslf else split_mosaic
            lf = unpack_views(file, split(picture, record.grid), full_range=True)
            return record.read_result(lf.views)
    if quilt := _QUILT_NAME.search(file.stem):
        return _read_quilt(file, header, picture, quilt, grid)
    # Tiles come first: the seams between small ones are periodic too.
    tiles = None if is_eslf else find_tiles(picture)
    if grid:
        # A row of views may be folded into several rows of tiles.
        if tiles and min(grid) == 1 and math.prod(tiles) == max(grid):
            return _read_mosaic(file, header, picture, tiles, grid)
        check_fit(file, picture, grid)
        if not is_eslf and (tiles or _has_seams(picture, grid)):
            return _read_mosaic(file, header, picture, grid, grid)
    elif tiles:
        return _read_mosaic(file, header, picture, tiles)
    if pitch := grid or _pitch(file, picture):
        return _read_eslf(file, header, picture, pitch)
    raise NotALightFieldError(
        str(file),
        "is an ordinary picture: it is no mosaic or ESLF, and no views lie beside it. "
        "If it does hold a grid of views, give that with --as-grid ROWS COLS",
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
    return ReadResult(lf, _QUILT_FORMAT, layouts=[_quilt_layout(tiles)])


def _quilt_layout(tiles: tuple[int, int]) -> GridLayout:
    """One row of views. A quilt starts at its bottom left tile and runs right, then up."""
    slots = np.arange(math.prod(tiles)).reshape(tiles)[::-1].ravel()
    return GridLayout((1, len(slots)), slots, _QUILT_FORMAT)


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
    samples = _split_eslf(picture, pitch)
    from_lytro = set(pitch) <= set(_LYTRO_PITCHES) and (
        header.has_alpha or _has_illum_size(header.shape)
    )
    linear = from_lytro and not (header.profile or header.gamma) and looks_linear(samples)
    lf = unpack_views(file, samples, linear, full_range=header.is_full_range)
    return ReadResult(lf, ESLF_FORMAT + ", linear" * (linear or header.gamma == 1))


def _has_seams(picture: np.ndarray, grid: tuple[int, int]) -> bool:
    """Whether the steps between the tiles of `grid` stand out, as they do not in an ESLF."""
    at_seams = nearby = 0.0
    for across, count in ((picture.swapaxes(0, 1), grid[0]), (picture, grid[1])):
        steps = abs(np.diff(sample_lines(across, _MOSAIC_LINES), prepend=0)).mean(axis=0)
        seams = np.rint(np.arange(1, count) * len(steps) / count).astype(int)
        at_seams += steps[seams].sum()
        # A whole block away, an ESLF has the same steps again.
        nearby += steps.take([seams - 2 * count, seams + 2 * count], mode="wrap").sum() / 2
    return at_seams > _SEAM_CONTRAST * nearby


def _pitch(file: Entry, picture: np.ndarray) -> tuple[int, int] | None:
    """A strongly compressed JPEG's own blocks look like lenslets, so there the name must agree."""
    pitch = _find_pitch(picture)
    blocky = suffix(file) in (".jpg", ".jpeg") and "eslf" not in file.stem.lower()
    return None if pitch and blocky and any(n % _JPEG_PERIOD == 0 for n in pitch) else pitch


def _named_eslf(file: Entry) -> bool:
    return file.stem.lower().endswith("eslf")


def _has_illum_size(shape: tuple[int, int]) -> bool:
    """Whether a picture is as large as Lytro's tools or LFToolbox make an Illum ESLF."""
    height, width = shape
    return (5250 <= height <= 5264 and 7560 <= width <= 7574) or shape == (15 * 434, 15 * 625)


def _find_pitch(picture: np.ndarray) -> tuple[int, int] | None:
    """The grid, from the period of the steps between pixels. None for an ordinary picture."""
    rows, cols = _period(picture.swapaxes(0, 1)), _period(picture)
    return (rows, cols) if rows and cols else None


def _split_eslf(picture: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """(rows, cols, height, width, channels) view of the whole blocks of `picture`."""
    (rows, cols), height, width = grid, picture.shape[0] // grid[0], picture.shape[1] // grid[1]
    whole = picture[: height * rows, : width * cols]
    return whole.reshape(height, rows, width, cols, -1).transpose(1, 3, 0, 2, 4)


def join_eslf(views: np.ndarray) -> np.ndarray:
    rows, cols, height, width, _ = views.shape
    return views.transpose(2, 0, 3, 1, 4).reshape(height * rows, width * cols, 3)


def _period(picture: np.ndarray) -> int | None:
    """The shortest period across the picture that explains nearly as much as any."""
    width = picture.shape[1]
    steps = np.log(np.square(np.diff(sample_lines(picture, _ESLF_LINES))).mean(axis=0) + 1e-7)
    explained = {}
    for pitch in range(2, min(_MAX_PITCH, width // _MIN_BLOCKS) + 1):
        if width % pitch and pitch not in _LYTRO_PITCHES:
            continue
        blocks = steps[: len(steps) // pitch * pitch].reshape(-1, pitch)
        blocks = blocks - blocks.mean(axis=1, keepdims=True)
        profile = blocks.mean(axis=0)
        by_chance = blocks.var(axis=0).mean() / len(blocks)
        least = _MIN_CONTRAST if pitch % _JPEG_PERIOD else _JPEG_CONTRAST
        if np.ptp(profile) > least and profile.var() > _MIN_SIGNIFICANCE * by_chance:
            explained[pitch] = profile.var() - by_chance
    most = max(explained.values(), default=0)
    return next((pitch for pitch, share in explained.items() if share > 0.75 * most), None)


def find_tiles(picture: np.ndarray) -> tuple[int, int] | None:
    """The grid, from the distance at which the picture repeats. None if it does not."""
    grid = _repeats(picture.swapaxes(0, 1)), _repeats(picture)
    return grid if grid != (1, 1) else None


def split_mosaic(picture: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """(rows, cols, height, width, channels) of the tiles."""
    (rows, cols), (full_height, full_width) = grid, picture.shape[:2]
    height, width = full_height // rows, full_width // cols
    # Tiles that are no whole number of pixels start at the nearest one.
    if full_height % rows:
        picture = picture[_tile_pixels(full_height, rows)]
    if full_width % cols:
        picture = picture[:, _tile_pixels(full_width, cols)]
    return picture.reshape(rows, height, cols, width, -1).swapaxes(1, 2)


def join_mosaic(views: np.ndarray) -> np.ndarray:
    rows, cols, height, width, _ = views.shape
    return views.swapaxes(1, 2).reshape(rows * height, cols * width, 3)


def _tile_pixels(length: int, count: int) -> np.ndarray:
    starts = np.rint(np.arange(count) * length / count).astype(int)
    return (starts[:, None] + np.arange(length // count)).ravel()


def _repeats(picture: np.ndarray) -> int:
    """How many tiles lie across the picture."""
    width = picture.shape[1]
    mismatch = _mismatch_by_lag(sample_lines(picture, _MOSAIC_LINES))
    scores = {}
    # Pieces that outnumber their own pixels are an ESLF's blocks.
    for count in range(2, min(math.isqrt(width), width // _MIN_TILE) + 1):
        # Only a picture of tiles resembles itself better a long way off than nearer by.
        tile = round(width / count)
        score = mismatch[tile] / mismatch[tile // 4 : 3 * tile // 4 + 1].min()
        if score < _MAX_MISMATCH:
            scores[count] = score
    exact = [count for count in scores if width % count == 0]
    return min(exact or scores, key=scores.__getitem__, default=1)


def _mismatch_by_lag(lines: np.ndarray) -> np.ndarray:
    """The mean squared difference between pixels of a line, for each distance between them."""
    width = lines.shape[1]
    lines = lines.astype(np.float64) - lines.mean()
    power = np.square(abs(np.fft.rfft(lines, 2 * width))).mean(axis=0)
    products = np.fft.irfft(power)[:width]
    energy = np.square(lines).mean(axis=0)
    overlapping = energy.cumsum()[::-1] + energy[::-1].cumsum()[::-1]
    return np.maximum(overlapping - 2 * products, 0) / np.arange(width, 0, -1) + 1e-9
