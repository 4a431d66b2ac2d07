"""A user's own depth map: reading it, and fitting it to a light field's centre view."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lfviewer.errors import FileError, InputError
from lfviewer.formats.files import Entry, contents, parent, suffix
from lfviewer.formats.images import read_header, read_pixels
from lfviewer.formats.limits import check_size
from lfviewer.formats.naming import SIDECAR, name_pattern, view_sets
from lfviewer.formats.pfm import read_pfm
from lfviewer.formats.single_picture import declares_light_field
from lfviewer.formats.variables import Variable, open_variables, read_checked
from lfviewer.geometry.depth_map import disparity_span
from lfviewer.geometry.resampling import resize_map
from lfviewer.geometry.warping import warp_view
from lfviewer.lightfield import Calibration, LightField
from lfviewer.pixels import to_grey

SUFFIXES = (".pfm", ".npy", ".png")
SCALE_KEYS = ("disparity_black", "disparity_white")
"""The PNG text chunks that give the disparities of black and of white."""

_NO_DATA = 9999  # the least of the usual markers, and more than any disparity
_MIN_SIDE = 8
_SMALL_BORDER, _MAX_BORDER = 0.1, 0.25  # shares of a view's side
_MAX_PHOTO_ERROR = 0.05  # greater differences are occlusions, under any reading
_NEAR_TIE, _CLEARLY_BETTER = 0.98, 0.8  # ratios of photometric errors
_SAME_SURFACE = 0.05  # of a map's range
_SAMPLES, _TRIALS = 4000, 300
_MAX_UNEXPLAINED = 0.7


@dataclass(frozen=True, eq=False)
class StoredDisparity:
    """float32 (height, width) with NaN for holes. Without `has_scale`, these are grey levels."""

    values: np.ndarray
    has_scale: bool


def read_disparity(path: str | Path) -> StoredDisparity:
    """Read a PFM, a .npy or a grey PNG. In a PNG that states no scale, black is a hole."""
    file, has_scale = Path(path).expanduser(), True
    if suffix(file) == ".pfm":
        values = _one_channel(file, read_pfm(file))
    elif suffix(file) == ".npy":
        values = _read_npy(file)
    elif suffix(file) == ".png":
        values, has_scale = _read_png(file)
    else:
        raise FileError(file, f"is not a depth map, which is one of {', '.join(SUFFIXES)}")
    values = _with_holes(values, has_scale)
    if np.isnan(values).all():
        raise FileError(file, "holds no depth: all its pixels are holes")
    return StoredDisparity(values, has_scale)


def declares_depth(file: Entry) -> bool:
    """Whether a file's name or header leaves no doubt that it is a depth map."""
    with suppress(FileError):
        if suffix(file) == ".npy":
            with open_variables(file) as (_, variables):
                return "array" in variables and _is_map(variables["array"])
        if suffix(file) == ".png":
            return read_header(file).text.keys() >= set(SCALE_KEYS)
    return suffix(file) == ".pfm"


def is_depth_file(path: str | Path, view_shape: tuple[int, int]) -> bool:
    """Whether a file is a depth map for such views, not another light field. Reads only headers."""
    file = Path(path)
    if declares_depth(file):
        return True
    with suppress(FileError):
        if suffix(file) == ".png" and not declares_light_field(file):
            header = read_header(file)
            is_small = np.less(header.shape, np.multiply(2, view_shape)).all()
            return bool(header.is_grey and header.white > 255 and is_small) and not _is_view(file)
    return False


def fit_disparity(
    values: np.ndarray, lf: LightField, *, has_scale: bool = True, from_file: bool = False
) -> np.ndarray:
    """A finite float32 map of `lf.view_shape`, from one that has holes, a crop or another size.

    Where the size allows several readings, photo-consistency decides. A map `from_file` may also
    be in metres. One without `has_scale` keeps its levels, for `scale_to`.
    """
    values, (height, width) = np.asarray(values), lf.view_shape
    misfit = f"a depth map of shape {values.shape} does not fit views of {width}×{height} pixels"
    if values.ndim != 2 or values.dtype.kind not in "uif":
        raise InputError(f"{misfit}: it must be a (height, width) array of numbers")
    misfit = misfit.replace(f"shape {values.shape}", f"{values.shape[1]}×{values.shape[0]}")
    values = _with_holes(values, has_scale)
    if values.shape == lf.view_shape and not (from_file or np.isnan(values).any()):
        return values
    if np.isnan(values).all():
        raise InputError(f"{misfit}: all its pixels are holes")
    readings = _readings(values, lf.view_shape, has_scale)
    if not readings:
        raise InputError(f"{misfit}: it needs their aspect ratio, or a border cropped evenly")
    handicaps = [1.0] + [1 / _NEAR_TIE] * (len(readings) - 1)
    if has_scale and from_file and lf.calibration and np.nanmin(values) >= 0 < np.nanmax(values):
        readings += _readings(_from_metres(values, lf.calibration), lf.view_shape, in_pixels=False)
        handicaps += [1 / _CLEARLY_BETTER] * (len(readings) - len(handicaps))
    best = readings[0]
    if has_scale and len(readings) > 1:
        best = readings[np.argmin(photo_errors(readings, lf) * handicaps)]
    if np.isnan(best).all():
        raise InputError(f"{misfit}: at their size all its pixels are holes")
    return np.pad(_filled(best), _borders(best.shape, lf.view_shape), "edge")


def scale_to(values: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """The fitted map `values` under the affine map, of either sign, that best gives `estimate`."""
    if values.shape != estimate.shape:
        raise InputError(f"maps of shapes {values.shape} and {estimate.shape} cannot be compared")
    rng = np.random.default_rng(0)
    picked = rng.integers(values.size, size=_SAMPLES)
    x, y = (one.ravel()[picked].astype(np.float64) for one in (values, estimate))
    tolerance = max(_SAME_SURFACE * np.ptp(np.percentile(y, (2, 98))), 1e-3)

    def losses(slope: np.ndarray, offset: np.ndarray) -> np.ndarray:
        residuals = np.multiply.outer(slope, x) + offset[:, None] - y
        return np.minimum(abs(residuals) / tolerance, 2).mean(axis=1)

    # RANSAC, since an estimate may be wrong over large areas; then reweighted least squares.
    first, second = rng.integers(_SAMPLES, size=(2, _TRIALS))
    rise, run = y[first] - y[second], x[first] - x[second]
    slopes = np.divide(rise, run, out=np.zeros(_TRIALS), where=run != 0)
    offsets = y[first] - slopes * x[first]
    line_losses = losses(slopes, offsets)
    if line_losses.min() >= _MAX_UNEXPLAINED * losses(0 * slopes, y[first]).min():
        raise InputError(
            "the depth map states no scale, and does not resemble this light field's depth: "
            "check that it shows the centre view, or give disparities as .pfm or .npy"
        )
    line = np.array([slopes, offsets])[:, line_losses.argmin()]
    for _ in range(10):
        weights = 1 / (1 + np.square((np.polyval(line, x) - y) / tolerance))
        line = np.polyfit(x, y, 1, w=weights)
    return np.polyval(line, values).astype(np.float32)


def _is_map(variable: Variable) -> bool:
    return variable.dtype.kind in "uif" and sum(side > 1 for side in variable.shape) == 2


def _is_view(file: Path) -> bool:
    files, _ = contents(parent(file))
    if SIDECAR.search(file.stem):
        return any(file in views.files and views.is_convincing for views in view_sets(files))
    alike = [other for other in files if name_pattern(other.stem) == name_pattern(file.stem)]
    return any(file in views.files for views in view_sets(alike))


def _read_npy(file: Path) -> np.ndarray:
    with open_variables(file) as (_, variables):
        array = variables.get("array")
        if array is None or not _is_map(array):
            held = f"{array.dtype} of shape {array.shape}" if array else "several arrays"
            raise FileError(file, f"holds {held}, but a depth map is (height, width) numbers")
        return read_checked(file, array).squeeze()


def _read_png(file: Path) -> tuple[np.ndarray, bool]:
    header = read_header(file)
    check_size(file, (1, 1), header.shape, 4)
    levels = _one_channel(file, read_pixels(file, header))
    if not header.text.keys() >= set(SCALE_KEYS):
        return np.where(levels > 0, levels, np.float32(np.nan)), False
    try:
        black, white = np.asarray_chkfinite([float(header.text[key]) for key in SCALE_KEYS])
    except ValueError as error:
        raise FileError(file, "is damaged: its scale of disparities is not two numbers") from error
    return black + levels * ((white - black) / header.white), True


def _one_channel(file: Path, pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        return pixels
    if not np.array_equal(pixels[..., :2], pixels[..., 1:], equal_nan=True):
        raise FileError(file, "is a colour picture, but a depth map is grey")
    return pixels[..., 0]


def _with_holes(values: np.ndarray, has_scale: bool) -> np.ndarray:
    """A float32 copy with NaN in place of infinities and no-data markers."""
    with np.errstate(over="ignore", invalid="ignore"):
        values = values.astype(np.float32, order="C")
    values[abs(values) >= (_NO_DATA if has_scale else 1e9)] = np.nan
    return values


def _from_metres(metres: np.ndarray, camera: Calibration) -> np.ndarray:
    inverse = 1 / np.where(metres > 1e-6, metres, np.nan) - 1 / camera.focus_distance_m
    return _with_holes(inverse * (camera.baseline_m * camera.focal_length_px), has_scale=True)


def _readings(values: np.ndarray, shape: tuple[int, int], in_pixels: bool) -> list[np.ndarray]:
    """What a map may stand for, likeliest first. A crop is left at its own size."""
    if values.shape == shape:
        return [values]
    (rows, cols), (height, width) = values.shape, shape
    readings: list[np.ndarray] = []
    same_aspect = abs(rows * width - cols * height) < max(rows, cols, height, width)
    if same_aspect and min(rows, cols) >= _MIN_SIDE:
        resized = resize_map(values, shape)
        readings = [resized * (max(shape) / max(rows, cols)), resized] if in_pixels else [resized]
    borders = np.subtract(shape, values.shape) / 2
    share, equal = (borders / shape).max(), borders[0] == borders[1]
    is_centred = borders.min() >= 0 and not (borders % 1).any()
    if is_centred and share < (_MAX_BORDER if equal else _SMALL_BORDER):
        readings.insert(0 if equal and share < _SMALL_BORDER else len(readings), values)
    return readings


def _borders(cropped: tuple[int, ...], shape: tuple[int, int]) -> list[tuple[int, int]]:
    return [(int(border), int(border)) for border in np.subtract(shape, cropped) // 2]


def photo_errors(readings: list[np.ndarray], lf: LightField) -> np.ndarray:
    """How much the outer views differ once each map aligns them, where all the maps are known."""
    maps = [np.pad(m, _borders(m.shape, lf.view_shape), constant_values=np.nan) for m in readings]
    known = np.isfinite(maps).all(axis=0)
    (row, col), (rows, cols) = lf.centre, lf.grid
    ends = (row, 0), (row, cols - 1), (0, col), (rows - 1, col)
    views = [lf.reference_view, *({lf.nearest_valid(*end) for end in ends} - {lf.reference_view})]
    errors = np.full(len(maps), 1e-6)
    if not known.any():
        return errors
    # The blur keeps noise from favouring whichever map interpolates most.
    greys = {lf.offset(v): cv2.GaussianBlur(to_grey(lf.views[v]), (0, 0), 0.8) for v in views}
    for index, disparity in enumerate(map(np.nan_to_num, maps)):
        reference, *others = (warp_view(grey, at, disparity)[known] for at, grey in greys.items())
        errors[index] += sum(abs(o - reference).clip(max=_MAX_PHOTO_ERROR).mean() for o in others)
    return errors


def _filled(values: np.ndarray) -> np.ndarray:
    """Bridge each hole the short way: along its row or its column."""
    holes = np.isnan(values)
    if not holes.any():
        return values
    far, near = disparity_span(values[~holes])
    filled = values
    while np.isnan(filled).any():  # a second pass reaches pixels with no value in row or column
        across, width = _bridged(filled, near - far)
        down, height = (one.T for one in _bridged(filled.T, near - far))
        filled = np.fmin(
            np.where(width <= 2 * height, across, np.nan),
            np.where(height <= 2 * width, down, np.nan),
        )
    return np.where(holes, cv2.medianBlur(np.ascontiguousarray(filled), 5), values)


def _bridged(values: np.ndarray, span: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows with their gaps closed, and the length of each pixel's gap.

    A gap within one surface is interpolated. One between two surfaces takes the farther, since
    holes are mostly background that some view could not see.
    """
    width = values.shape[1]
    x, holes = np.arange(width, dtype=np.int32), np.isnan(values)
    before = np.maximum.accumulate(np.where(holes, 0, x), axis=1)
    after = np.minimum.accumulate(np.where(holes, width - 1, x)[:, ::-1], axis=1)[:, ::-1]
    left, right = (np.take_along_axis(values, ends, axis=1) for ends in (before, after))
    length = (after - before).astype(np.float32)
    one_surface = abs(right - left) <= span * (_SAME_SURFACE + length / width)
    slope = left + (right - left) * ((x - before).astype(np.float32) / np.maximum(length, 1))
    bridged = np.where(one_surface, slope, np.fmin(left, right))
    return bridged, np.where(np.isnan(bridged), np.inf, length)
