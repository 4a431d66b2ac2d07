"""Reading a folder with one picture for each view."""

from collections import Counter

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats import hci
from lfviewer.formats.convert import unpack_views
from lfviewer.formats.files import Entry, child_named, parent, read_bytes, size_of
from lfviewer.formats.grid_layout import (
    GridLayout,
    counter_layouts,
    empty_stack,
    fold,
    given_layouts,
    stated_layout,
)
from lfviewer.formats.images import Header, read_capture, read_header, read_pixels, to_srgb
from lfviewer.formats.levels import rescale, white_level
from lfviewer.formats.limits import check_expansion, check_size
from lfviewer.formats.naming import ViewSet
from lfviewer.formats.read_result import CentreView, ReadResult
from lfviewer.formats.record import FILE_NAME, Record, parse_record
from lfviewer.formats.scene_check import ALBUM, refusal, shows_several_scenes
from lfviewer.formats.tracks import Tracker
from lfviewer.jobs import Job, in_threads
from lfviewer.lightfield import LightField, Orientation
from lfviewer.pixels import to_integer

FORMAT = "view folder"

_HARMLESS_BYTES = 2**31  # plain rendered views shrink a long way
_MANY_PICTURES = 30
_MAX_ODD_SIZES = 0.2
_STAGE = "Reading views"


def read_folder_record(folder: Entry) -> Record | None:
    file = child_named(folder, FILE_NAME)
    return None if file is None else parse_record(read_bytes(file), file)


def read_folder(views: ViewSet, grid: tuple[int, int] | None = None) -> Job[ReadResult]:
    folder = parent(views.files[0])
    parameters = hci.read_parameters(folder)
    layouts, stated = _layouts(views, parameters.grid, grid)
    headers = [read_header(file) for file in views.files]
    full_range = bool(views.record) or any(header.is_full_range for header in headers)
    stack = yield from _read_stack(views, headers, layouts, full_range, bool(stated or grid))
    shape = stack.shape[1:3]
    truth = hci.read_truth(folder, shape)
    if views.record and layouts[0] is views.layout:
        return views.record.read_result(fold(stack, layouts[0]), truth, layouts[0].indices() >= 0)
    unpacked = unpack_views(folder, stack[None], full_range=full_range)
    lf = LightField(unpacked.views, unpacked.valid, parameters.calibration(shape), truth)
    convention = Orientation() if grid and grid[0] != grid[1] else views.convention
    middle = _middle(views, layouts)
    capture = read_capture(views.files[middle], headers[middle])
    return ReadResult(lf, FORMAT, convention, layouts=layouts, stated=stated, capture=capture)


def _middle(views: ViewSet, layouts: list[GridLayout]) -> int:
    return int(layouts[0].from_middle(np.arange(len(views.files)))[0])


def _read_stack(
    views: ViewSet,
    headers: list[Header],
    layouts: list[GridLayout],
    full_range: bool,
    is_grid: bool,
) -> Job[np.ndarray]:
    files = views.files
    dtype = _check_headers(files, headers, layouts[0])
    middle = _middle(views, layouts)
    centre = read_pixels(files[middle], headers[middle])
    # Floats take their scale from the centre view, so that no stack of them is held.
    white = white_level(centre)
    centre = to_srgb(centre, headers[middle], white)
    float_white = white if headers[middle].wide_bytes else None
    yield CentreView(_STAGE, 0, centre if full_range or white == 65535 else rescale(centre, white))
    # The shape is that of the decoded view, which EXIF may have turned.
    stack = empty_stack(layouts, centre.shape[:2], dtype)
    stack[middle] = to_integer(centre, dtype)
    del centre

    def read(index: int) -> None:
        view = to_srgb(read_pixels(files[index], headers[index]), headers[index], float_white)
        if view.shape != stack.shape[1:]:
            raise _size_error(files[index], view.shape, stack.shape[1:])
        stack[index] = to_integer(view, dtype)

    # A large album is refused after a few pictures.
    first = [middle]
    if not is_grid and len(files) > _MANY_PICTURES:
        tracker = Tracker(stack, middle)
        for index in (n % len(files) for n in (middle + 1, middle - 1, middle + 2, middle - 2)):
            read(index)
            first.append(index)
            tracker.track([index])
            if tracker.related[index]:
                break
        else:
            if shows_several_scenes(tracker):
                raise refusal(str(files[0].parent), len(files), ALBUM, layouts[0].grid)
    yield from in_threads(_STAGE, read, [i for i in range(len(files)) if i not in first])
    return stack


def _layouts(
    views: ViewSet, from_parameters: tuple[int, int] | None, grid: tuple[int, int] | None
) -> tuple[list[GridLayout], bool]:
    """The layouts to choose from, and whether the folder states that it holds a grid."""
    check_size(str(views.files[0].parent), (1, len(views.files)), (1, 1))
    stated = views.names_a_grid
    if views.layout:
        layouts = [views.layout] if views.record else [views.layout, views.layout.serpentine()]
        if grid and views.convention.swap_axes and grid[0] != grid[1]:
            layouts = [layout.transposed() for layout in layouts]
    elif layout := stated_layout(views.counter, from_parameters):
        layouts, stated = [layout], True
    else:
        layouts = counter_layouts(views.counter)
    if grid and views.counter and stated and (layout := stated_layout(views.counter, grid)):
        layouts = [layout, *layouts]
    return given_layouts(grid, layouts) if grid else layouts, stated


def _check_headers(files: list[Entry], headers: list[Header], layout: GridLayout) -> np.dtype:
    """Refuse mixed sizes and too much. Returns the depth that holds every view."""
    [(shape, usual)] = Counter(header.shape for header in headers).most_common(1)
    if len(files) - usual > max(1, _MAX_ODD_SIZES * len(files)):
        cause = f"holds no light field: its {len(files)} pictures differ in size, like an album"
        raise FileError(str(files[0].parent), cause)
    for file, header in zip(files, headers, strict=True):
        if header.shape != shape:
            raise _size_error(file, header.shape, shape)
    dtype = max((header.dtype for header in headers), key=lambda dtype: dtype.itemsize)
    check_size(str(files[0].parent), layout.grid, shape, dtype.itemsize)
    decoded_bytes = sum(header.decoded_bytes for header in headers)
    check_expansion(str(files[0].parent), sum(map(size_of, files)), decoded_bytes, _HARMLESS_BYTES)
    return dtype


def _size_error(file: Entry, shape: tuple[int, ...], usual: tuple[int, ...]) -> FileError:
    return FileError(
        str(file), f"is {shape[1]}×{shape[0]} pixels, but the other views are {usual[1]}×{usual[0]}"
    )
