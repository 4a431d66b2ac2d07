"""Reading a folder with one picture for each view."""

from collections import Counter

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats import hci
from lfviewer.formats.convert import unpack_views
from lfviewer.formats.files import Entry, child_named, parent, read_bytes, size_of
from lfviewer.formats.grid_layout import (
    GridLayout,
    are_unrelated,
    counter_layouts,
    empty_stack,
    fold,
)
from lfviewer.formats.images import Header, read_header, read_pixels, to_srgb
from lfviewer.formats.levels import rescale, white_level
from lfviewer.formats.limits import check_expansion, check_size
from lfviewer.formats.naming import ViewSet
from lfviewer.formats.read_result import CentreView, ReadResult
from lfviewer.formats.record import FILE_NAME, Record, parse_record
from lfviewer.jobs import Job, in_threads
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_integer

FORMAT = "view folder"

_HARMLESS_BYTES = 2**31  # plain rendered views shrink a long way
_STAGE = "Reading views"


def read_folder_record(folder: Entry) -> Record | None:
    file = child_named(folder, FILE_NAME)
    return None if file is None else parse_record(read_bytes(file), file)


def read_folder(views: ViewSet) -> Job[ReadResult]:
    folder = parent(views.files[0])
    parameters = hci.read_parameters(folder)
    layouts = _layouts(views, parameters)
    headers = [read_header(file) for file in views.files]
    full_range = bool(views.record) or any(header.is_full_range for header in headers)
    stack = yield from _read_stack(views, headers, layouts, full_range)
    shape = stack.shape[1:3]
    grid, present = fold(stack, layouts)
    truth = hci.read_truth(folder, shape)
    if views.record:
        return views.record.read_result(grid, truth, present)
    unpacked = unpack_views(folder, grid, full_range=full_range)
    lf = LightField(unpacked.views, present & unpacked.valid, parameters.calibration(shape), truth)
    return ReadResult(lf, FORMAT, views.convention)


def _read_stack(
    views: ViewSet, headers: list[Header], layouts: list[GridLayout], full_range: bool
) -> Job[np.ndarray]:
    files = views.files
    dtype = _check_headers(files, headers, layouts[0])
    middle = _middle(layouts[0])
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

    # A photo album is refused after a few pictures.
    first = range(max(middle - 2, 0), min(middle + 3, len(files))) if views.counter else [middle]
    for index in set(first) - {middle}:
        read(index)
    if views.counter and are_unrelated(stack[first[0] : first[-1] + 1]):
        cause = f"holds no light field: pictures like {files[0].name} show different scenes"
        raise FileError(str(files[0].parent), cause)
    yield from in_threads(_STAGE, read, [i for i in range(len(files)) if i not in first])
    return stack


def _layouts(views: ViewSet, parameters: hci.Parameters) -> list[GridLayout]:
    check_size(str(views.files[0].parent), (1, len(views.files)), (1, 1))
    if views.layout is None:
        return counter_layouts(views.counter, parameters.grid)
    return [views.layout] if views.record else [views.layout, views.layout.serpentine()]


def _middle(layout: GridLayout) -> int:
    rows, cols = np.divmod(layout.slots, layout.grid[1])
    return int(np.hypot(rows - layout.grid[0] // 2, cols - layout.grid[1] // 2).argmin())


def _check_headers(files: list[Entry], headers: list[Header], layout: GridLayout) -> np.dtype:
    """Refuse mixed sizes and too much. Returns the depth that holds every view."""
    [(shape, _)] = Counter(header.shape for header in headers).most_common(1)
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
