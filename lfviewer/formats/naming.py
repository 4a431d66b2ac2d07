"""Which pictures of a folder are views, and what their names say about the grid."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from lfviewer.formats.files import Entry, suffix
from lfviewer.formats.grid_layout import GridLayout
from lfviewer.formats.images import SUFFIXES
from lfviewer.formats.record import Record
from lfviewer.lightfield import Orientation

Column = list[float]
"""One of the numbers in a name, for each file."""

SIDECAR = re.compile(
    r"mask|depth|disp(?!lay)|thumb|preview|normal(?!i[sz])|alpha(?!bet)|confidence|label|segm|object_?id"
    r"|flow(?!er)|weight|refo_|(?<![a-z])(gt|epi|seg|conf)(?![a-z])",
    re.IGNORECASE,
)
"""Words in the names of pictures and folders that accompany views."""

_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?", re.ASCII)
_INTEGER = re.compile(r"[-+]?\d+", re.ASCII)
_COLUMN_FIRST = re.compile(r"(?<![a-z])(x|c|col|column)[_ =]?#.*(?<![a-z])(y|r|row)[_ =]?#")
_JPEG_PLENO = re.compile(r"\d{3}_\d{3}\.p[pg]m", re.IGNORECASE)
_MAX_RHOMBUS_ARM = 8
_MIN_PERIOD = 1000
_HCI_NAME = "input_cam#"
_LOSSY = (".jpg", ".jpeg", ".webp")


@dataclass(frozen=True)
class ViewSet:
    """The views of one scene. Their names give a `layout`, or else only a rising `counter`."""

    files: list[Entry]
    layout: GridLayout | None = None
    counter: list[int] = field(default_factory=list)
    convention: Orientation = field(default_factory=Orientation)
    record: Record | None = None

    @property
    def is_convincing(self) -> bool:
        """A few numbered pictures may be anything."""
        return self.layout is not None or len(self.files) >= 9

    @property
    def names_a_grid(self) -> bool:
        return self.layout is not None or name_pattern(self.files[0].stem) == _HCI_NAME


def view_sets(files: list[Entry]) -> list[ViewSet]:
    """The scenes among the files of one folder, which come in natural order."""
    families: dict[str, dict[str, Entry]] = defaultdict(dict)
    pictures = [file for file in files if suffix(file) in SUFFIXES]
    for file in sorted(pictures, key=lambda file: suffix(file) in _LOSSY):
        stem = file.stem.lower()
        families[name_pattern(stem)].setdefault(stem, file)
    sizes = {pattern: len(family) for pattern, family in families.items() if len(family) > 1}
    # A scene may itself be called "mask": such words count only against names with fewer of them.
    many = [pattern for pattern in sizes if sizes[pattern] >= min(4, max(sizes.values()))]
    fewest = min((len(SIDECAR.findall(pattern)) for pattern in many), default=0)
    kept = [pattern for pattern in many if len(SIDECAR.findall(pattern)) == fewest]
    largest = max((sizes[pattern] for pattern in kept), default=0)
    order = {file.name: index for index, file in enumerate(pictures)}
    return [
        found
        for pattern in kept
        if sizes[pattern] > largest / 4 and (fewest == 0 or sizes[pattern] >= 4)
        for found in _scenes(sorted(families[pattern].values(), key=lambda f: order[f.name]))
    ]


def name_pattern(stem: str) -> str:
    """What the names of one scene's views share: all but their numbers."""
    return re.sub(r"#[-+]+(?=#)", "#", _NUMBER.sub("#", stem.lower()))


def _scenes(files: list[Entry]) -> Iterator[ViewSet]:
    """Read one family of names. A leading number may tell scenes apart."""
    columns = _columns(files, _NUMBER)
    layout = _indexed(columns) or _indexed(_columns(files, _INTEGER))
    counter = next((column for column in columns if len(set(column)) == len(files)), None)
    if layout and not _is_scenes_and_counter(layout):
        column_first = _JPEG_PLENO.fullmatch(files[0].name) or _COLUMN_FIRST.search(
            name_pattern(files[0].stem)
        )
        yield ViewSet(files, layout, convention=Orientation(swap_axes=bool(column_first)))
    elif counter and not layout:
        yield _counted(files, counter)
    elif len(columns) > 1:
        for scene in sorted(set(columns[0])):
            members = [file for file, n in zip(files, columns[0], strict=True) if n == scene]
            if len(members) > 1:
                yield from _scenes(members)


def _columns(files: list[Entry], number: re.Pattern[str]) -> list[Column]:
    """The numbers that differ between the names."""
    found = [number.findall(file.stem) for file in files]
    if len({len(numbers) for numbers in found}) > 1:
        return []
    # A minus that stands before the number in every name is a hyphen.
    columns = (
        [abs(float(n)) if all_signed else float(n) for n in texts]
        for texts in zip(*found, strict=True)
        for all_signed in [all(text.startswith("-") for text in texts)]
    )
    return [column for column in columns if len(set(column)) > 1]


def _indexed(columns: list[Column]) -> GridLayout | None:
    """The fullest grid that two of the numbers span."""
    layouts = []
    for first, second in combinations(columns, 2):
        count = len(first)
        # Dates and times of day, in the names of photographs, hardly ever repeat both.
        repeats = 1.3 * max(len(set(first)), len(set(second))) <= count
        if repeats and len(set(zip(first, second, strict=True))) == count:
            (rows, height), (cols, width) = _places(first), _places(second)
            layouts.append(
                _rhombus(first, second) or GridLayout((height, width), rows * width + cols)
            )
    return min(layouts, key=lambda layout: layout.size, default=None)


def _places(column: Column) -> tuple[np.ndarray, int]:
    """Each file's place along an axis, and the axis's length. Gaps are missing views."""
    values, ranks = np.unique(column, return_inverse=True)
    if all(value.is_integer() for value in values):
        stride = math.gcd(*(int(value - values[0]) for value in values))
        steps = (values - values[0]) // stride
        if steps[-1] < 2 * len(values):
            return steps.astype(int)[ranks], int(steps[-1]) + 1
    return ranks, len(values)


def _rhombus(first: Column, second: Column) -> GridLayout | None:
    """Four views cut from a larger grid keep its view step, and lie at half its radius."""
    middle, arm = (max(first) + min(first)) / 2, (max(first) - min(first)) / 2
    offsets = np.column_stack([first, second]) - middle
    corners = [[-arm, 0], [0, -arm], [0, arm], [arm, 0]]
    if sorted(offsets.tolist()) != corners or not arm.is_integer() or arm > _MAX_RHOMBUS_ARM:
        return None
    radius = int(2 * arm if min(first) >= max(arm, 2) else arm)
    rows, cols = (offsets + radius).astype(int).T
    return GridLayout((2 * radius + 1,) * 2, rows * (2 * radius + 1) + cols)


def _is_scenes_and_counter(layout: GridLayout) -> bool:
    scenes, views = layout.grid
    is_square = math.isqrt(views) ** 2 == views
    return is_square and scenes != views and views >= min(49, max(25, 4 * scenes))


def _counted(files: list[Entry], column: Column) -> ViewSet:
    order = np.argsort(column)
    files = [files[index] for index in order]
    if not all(number.is_integer() for number in column):
        return ViewSet(files, counter=list(range(len(files))))
    counter = [int(column[index]) for index in order]
    if restart := _restart(counter):
        # Cameras go on from 9999 with 0001.
        period = 10 ** len(str(counter[-1])) - (counter[0] > 0)
        unwrapped = counter[restart:] + [number + period for number in counter[:restart]]
        return ViewSet(files[restart:] + files[:restart], counter=unwrapped)
    # Two indices written without a separator, as in 0304 or 34, leave regular gaps.
    for base in (1000, 100, 10) if counter[-1] - counter[0] >= len(counter) else ():
        layout = _indexed([[float(n // base) for n in counter], [float(n % base) for n in counter]])
        if layout and min(layout.grid) > 1 and len(files) > 0.8 * layout.size:
            gaps = counter[-1] - counter[0] + 1 - len(files)
            if layout.grid[1] < base and gaps >= layout.grid[0] - 1 > layout.size - len(files):
                return ViewSet(files, layout)
    return ViewSet(files, counter=counter)


def _restart(counter: list[int]) -> int:
    """Where the sequence starts among its sorted numbers: after the gap, if it wraps round."""
    period = 10 ** len(str(counter[-1]))
    after = int(np.argmax(np.diff(counter))) + 1
    span = counter[after - 1] + period - counter[after]
    wraps = period >= _MIN_PERIOD and counter[0] >= 0 and span < min(2 * len(counter), period / 2)
    return after if wraps else 0
