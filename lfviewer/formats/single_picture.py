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
from lfviewer.formats.images import Header, read_header, read_image, read_pixels, to_srgb
from lfviewer.formats.limits import check_memory
from lfviewer.formats.read_result import ReadResult
from lfviewer.formats.record import KEY, parse_record
from lfviewer.formats.thumbnails import sample_lines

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
_QUILT_NAME = re.compile(r"_qs([1-9]\d{0,2})x([1-9]\d{0,2})", re.IGNORECASE)

_MIN_TILE = 16
_MOSAIC_LINES = 128
_MAX_MISMATCH = 0.6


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


def read_single_picture(file: Entry) -> ReadResult:
    header = read_header(file)
    check_memory(str(file), 3 * header.decoded_bytes)
    picture = to_srgb(read_pixels(file, header, alpha=True), header)
    if KEY in header.text:
        record = parse_record(header.text[KEY], file)
        # An editor may keep the record of a picture that it has resized or cropped.
        if picture.shape[:2] == tuple(np.multiply(record.grid, record.view_shape)):
            split = _split_eslf if record.format == ESLF_FORMAT else split_mosaic
            lf = unpack_views(file, split(picture, record.grid), full_range=True)
            return record.read_result(lf.views)
    if quilt := _QUILT_NAME.search(file.stem):
        grid = int(quilt[2]), int(quilt[1])
        if grid[0] > picture.shape[0] or grid[1] > picture.shape[1]:
            raise FileError(str(file), "has fewer pixels than its name gives it tiles")
        lf = unpack_views(file, _split_quilt(picture, grid), full_range=header.is_full_range)
        return ReadResult(lf, "quilt")
    return _read_unrecorded(file, header, picture)


def _read_unrecorded(file: Entry, header: Header, picture: np.ndarray) -> ReadResult:
    # Tiles come first: the seams between small ones are periodic too.
    if not _named_eslf(file) and (tiles := find_tiles(picture)):
        lf = unpack_views(file, split_mosaic(picture, tiles), full_range=header.is_full_range)
        return ReadResult(lf, MOSAIC_FORMAT)
    if pitch := _pitch(file, picture):
        samples = _split_eslf(picture, pitch)
        from_lytro = set(pitch) <= set(_LYTRO_PITCHES) and (
            header.has_alpha or _has_illum_size(header.shape)
        )
        linear = from_lytro and not (header.profile or header.gamma) and looks_linear(samples)
        lf = unpack_views(file, samples, linear, full_range=header.is_full_range)
        return ReadResult(lf, ESLF_FORMAT + ", linear" * (linear or header.gamma == 1))
    raise FileError(
        str(file), "is an ordinary picture: it is no mosaic or ESLF, and no views lie beside it"
    )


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


def _split_quilt(picture: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """One row of views. A quilt starts at its bottom left tile and runs right, then up."""
    tiles = split_mosaic(picture, grid)[::-1]
    return tiles.reshape(1, -1, *tiles.shape[2:])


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
