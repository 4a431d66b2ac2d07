"""Reading the light field among the arrays of a MATLAB, HDF5 or NumPy file."""

import math
from dataclasses import replace

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats.array_axes import CHANNELS, choose_axes, possible_axes
from lfviewer.formats.convert import looks_linear, sample_weights, unpack_views
from lfviewer.formats.files import Entry
from lfviewer.formats.grid_layout import GridLayout, counter_layouts, given_layouts
from lfviewer.formats.limits import check_size
from lfviewer.formats.mosaics import find_tiles, split_mosaic
from lfviewer.formats.naming import SIDECAR
from lfviewer.formats.read_result import ReadResult
from lfviewer.formats.record import KEY, parse_record
from lfviewer.formats.single_picture import check_fit
from lfviewer.formats.variables import Variables, open_variables, read_checked, read_text
from lfviewer.lightfield import LightField, Orientation

VIEWS_NAME = "LF"
TRUTH_NAME = "disparity"

_MAX_F01_ROWS = 11
_MAX_NEGATIVE = 0.25
_VIGNETTED = 0.8  # the least mean weight of a view, over the greatest
_TOOLBOX_OPTIONS = "DecodeOptions/"
_LUMA_MOSAIC = "Hr_SAI_y"  # BasicLFSR's training files
_OLD_HCI = ("GT_DEPTH", "dH", "focalLength", "shift")


def read_arrays(file: Entry, grid: tuple[int, int] | None = None) -> ReadResult:
    with open_variables(file) as (kind, variables):
        name = _views_name(variables)
        if name is None:
            return _read_luma_mosaic(file, kind, variables, grid)
        if KEY in variables:
            recorded = _read_recorded(file, variables, name)
            if grid in (None, recorded.lf.grid):
                return recorded
        shape = variables[name].shape
        readings = possible_axes(shape)
        readings = [axes for axes in readings if axes.shape(shape)[:2] == grid] or readings
        rows, cols, height, width, _ = readings[0].shape(shape)
        check_size(str(file), (rows, cols), (height, width))
        array = read_checked(file, variables[name])
        axes = choose_axes(array, readings)
        samples = axes.apply(array)
        if samples.dtype.kind != "u" and (samples[..., ::4, ::4, :] < 0).mean() > _MAX_NEGATIVE:
            raise FileError(str(file), f"holds no light field: many values of {name} are negative")
        linear = kind == "MATLAB file" and _is_linear(file, variables, samples)
        lf = unpack_views(file, samples, linear)
        layouts, count = [GridLayout.raster(lf.grid)], lf.valid.size
        if axes.is_stack:
            layouts = [one for one in counter_layouts(list(range(count))) if one.size == count]
        return ReadResult(
            replace(lf, ground_truth=_truth(file, variables, lf)),
            kind + ", linear" * linear,
            Orientation(reverse_columns="dH" in variables),
            layouts=given_layouts(grid, layouts) if grid else layouts,
            stated=not axes.is_stack,
        )


def _views_name(variables: Variables) -> str | None:
    """The largest array with the axes of a light field, unless it is named as depth or a mask."""
    names = [
        name
        for name, variable in variables.items()
        if len(variable.shape) in (4, 5) and variable.dtype.kind in "uif" and variable.nbytes
        if len(variable.shape) == 4 or set(variable.shape) & set(CHANNELS)
    ]
    return max(
        names,
        key=lambda name: (not SIDECAR.search(name), math.prod(variables[name].shape)),
        default=None,
    )


def _is_linear(file: Entry, variables: Variables, samples: np.ndarray) -> bool:
    """LFToolbox gives a curve to corrected F01 files only, unless its options name sRGB."""
    if samples.shape[4] != 4 or samples.dtype == np.uint8:
        return False
    gamma = variables.get(_TOOLBOX_OPTIONS + "Gamma")
    if gamma and read_text(file, gamma).lower() == "srgb":
        return False
    from_toolbox = any(name.startswith(_TOOLBOX_OPTIONS) for name in variables)
    if not from_toolbox:
        # Weight falls off towards the outer views. Alpha is much the same in all.
        weights = sample_weights(samples)
        means = weights.mean(axis=(2, 3))
        if means.min() >= _VIGNETTED * means.max():
            return False
        from_toolbox = not np.isin(weights, (0, weights.max())).all()
    return (from_toolbox and samples.shape[0] > _MAX_F01_ROWS) or looks_linear(samples)


def _truth(file: Entry, variables: Variables, lf: LightField) -> np.ndarray | None:
    """The centre view's disparity in the files of the old and the new HCI benchmark."""
    truth = None
    if "LF/disp_lowres" in variables:
        truth = read_checked(file, variables["LF/disp_lowres"])
    elif all(name in variables for name in _OLD_HCI):
        depth, baseline, focal_length, shift = (read_checked(file, variables[n]) for n in _OLD_HCI)
        if depth.shape == lf.views.shape[:4] and depth[lf.centre].all():
            truth = baseline * focal_length / depth[lf.centre] - shift
    return truth.astype(np.float32) if truth is not None and truth.shape == lf.view_shape else None


def _read_recorded(file: Entry, variables: Variables, name: str) -> ReadResult:
    record = parse_record(str(read_checked(file, variables[KEY]).item()), file)
    if variables[name].shape != (*record.grid, *record.view_shape, 3):
        raise FileError(str(file), "its views do not have the size that its record gives")
    views = unpack_views(file, read_checked(file, variables[name]), full_range=True).views
    truth = read_checked(file, variables[TRUTH_NAME]) if TRUTH_NAME in variables else None
    return record.read_result(views, truth if truth is None else truth.copy(order="C"))


def _read_luma_mosaic(
    file: Entry, kind: str, variables: Variables, grid: tuple[int, int] | None
) -> ReadResult:
    if _LUMA_MOSAIC in variables:
        picture = np.dstack([read_checked(file, variables[_LUMA_MOSAIC]).T] * 3)
        if tiles := grid or find_tiles(picture):
            check_fit(file, picture, tiles)
            return ReadResult(unpack_views(file, split_mosaic(picture, tiles)), kind)
    found = ", ".join(f"{name} {one.shape}" for name, one in list(variables.items())[:4])
    raise FileError(
        str(file),
        "holds no light field: no array of numbers has the axes (rows, cols, height, width, 3). "
        f"It holds {found or 'nothing'}",
    )
