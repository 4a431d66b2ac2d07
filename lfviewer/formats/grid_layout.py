"""Where the views of a numbered sequence lie in the grid, and moving them there."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_MIN_FILL = 0.8
_MAX_SPARSE_SIDE = 33


@dataclass(frozen=True, eq=False)
class GridLayout:
    """`slots` has each picture's place in the grid, counted row by row, or −1 if it has none.

    A layout that only one file format uses names that `format`.
    """

    grid: tuple[int, int]
    slots: np.ndarray
    format: str = ""

    @staticmethod
    def raster(grid: tuple[int, int]) -> "GridLayout":
        return GridLayout(grid, np.arange(grid[0] * grid[1]))

    @property
    def size(self) -> int:
        return self.grid[0] * self.grid[1]

    def places(self, pictures: np.ndarray) -> np.ndarray:
        """(pictures, 2): the row and column of each."""
        return np.column_stack(np.divmod(self.slots[pictures], self.grid[1]))

    def from_middle(self, pictures: np.ndarray) -> np.ndarray:
        """`pictures` in the order of their distance from the centre view."""
        offsets = self.places(pictures) - np.array(self.grid) // 2
        return pictures[np.argsort(np.square(offsets).sum(axis=1), kind="stable")]

    def without_repeats(self) -> "GridLayout":
        """Of pictures in the same place the last is kept, since a retake is the better one."""
        repeated = np.triu(self.slots[:, None] == self.slots, 1).any(axis=1)
        return GridLayout(self.grid, np.where(repeated, -1, self.slots))

    def serpentine(self) -> "GridLayout":
        """The same, scanned with every second row backwards."""
        rows, cols = np.divmod(self.slots, self.grid[1])
        cols = np.where(rows % 2, self.grid[1] - 1 - cols, cols)
        return GridLayout(self.grid, rows * self.grid[1] + cols)

    def transposed(self) -> "GridLayout":
        rows, cols = np.divmod(self.slots, self.grid[1])
        return GridLayout((self.grid[1], self.grid[0]), cols * self.grid[0] + rows)

    def indices(self) -> np.ndarray:
        """(rows, cols): the view in each place, or −1."""
        indices = np.full(self.size, -1)
        placed = np.flatnonzero(self.slots >= 0)
        indices[self.slots[placed]] = placed
        return indices.reshape(self.grid)


def stated_layout(counter: list[int], grid: tuple[int, int] | None) -> GridLayout | None:
    """The layout that rising numbers settle, by themselves or with a `grid` stated beside them."""
    first, last = counter[0], counter[-1]
    offsets = np.array([number - first for number in counter])
    if grid and len(counter) == grid[0] * grid[1]:
        return GridLayout.raster(grid)
    for base in () if len(set(np.diff(offsets))) == 1 else (0, 1):
        # A star or a rhombus cut from a square grid keeps its numbers, which mirror each other.
        side = math.isqrt(max(total := first + last - 2 * base + 1, 0))
        mirrored = side * side == total and (offsets + offsets[::-1] == last - first).all()
        rows, cols = grid or (side, side)
        is_known = grid or (mirrored and side <= _MAX_SPARSE_SIDE)
        if is_known and base <= first and last - base < rows * cols:
            return GridLayout((rows, cols), offsets + first - base)
    return None


def counter_layouts(counter: list[int]) -> list[GridLayout]:
    """The layouts that rising numbers allow, likeliest first."""
    count, first, last = len(counter), counter[0], counter[-1]
    offsets = np.array([number - first for number in counter])
    starts = [start for start in {first, min(first, 1), 0} if last - start < count / _MIN_FILL]
    numberings = [offsets + first - start for start in sorted(starts, reverse=True)]
    if last - first >= count:
        numberings.append(np.arange(count))
    grids = [layout for slots in numberings for layout in _grids(slots)]
    grids.sort(key=lambda layout: (layout.size, abs(layout.grid[0] - layout.grid[1])))
    row = GridLayout((1, int(numberings[0][-1]) + 1), numberings[0])
    scans = [*grids, *(layout.serpentine() for layout in grids)]
    # Five or seven views are likelier a row than a grid with a gap.
    return [row, *scans] if row.size in (5, 7) else [*scans, row]


def given_layouts(grid: tuple[int, int], found: list[GridLayout]) -> list[GridLayout]:
    """The ways to fill `grid`: those among the layouts `found`, then any scan of all the pictures.

    If there is none, `found` is returned.
    """
    layouts = [layout for layout in found if layout.grid == grid]
    turned = [layout for layout in found if layout.grid == grid[::-1] != grid]
    if len(found[0].slots) == grid[0] * grid[1]:
        scan = GridLayout(grid, np.argsort(np.argsort(found[0].slots)))
        layouts += [scan, scan.serpentine()]
    return layouts + [layout.transposed() for layout in turned] or found


def rearrange(views: np.ndarray, destinations: np.ndarray) -> None:
    """Move each `views[i]` to `views[destinations[i]]` in place; the rest fill the places left."""
    spare = np.setdiff1d(np.arange(len(views)), destinations)
    sources = np.argsort(np.concatenate([destinations, spare]))
    for start in range(len(views)):
        if sources[start] == start or (
            start >= len(destinations) and sources[start] >= len(destinations)
        ):
            continue
        held, place = views[start].copy(), start
        while sources[place] != start:
            views[place] = views[source := sources[place]]
            sources[place], place = place, source
        views[place], sources[place] = held, place


def _grids(slots: np.ndarray) -> Iterator[GridLayout]:
    span = int(slots[-1]) + 1
    for cols in range(span // 2 + 1, 1, -1):
        rows = -(-span // cols)
        plausible = rows * cols == span or max(rows, cols) <= 2 * min(rows, cols)
        if rows > 1 and plausible and len(slots) >= _MIN_FILL * rows * cols:
            yield GridLayout((rows, cols), slots)


def empty_stack(
    layouts: list[GridLayout], view_shape: tuple[int, ...], dtype: np.dtype
) -> np.ndarray:
    """Room for the largest of `layouts`. Places that stay unused are never given memory."""
    return np.zeros((max(layout.size for layout in layouts), *view_shape, 3), dtype)


def fold(stack: np.ndarray, layout: GridLayout) -> np.ndarray:
    """The grid from a stack that starts with the pictures, which are moved in place if they fit."""
    if len(stack) < layout.size:
        spare = np.zeros((layout.size - len(stack), *stack.shape[1:]), stack.dtype)
        stack = np.concatenate([stack, spare])
    slots, dropped = layout.slots.copy(), np.flatnonzero(layout.slots < 0)
    size = max(layout.size, len(slots))
    stack[dropped] = 0
    slots[dropped] = np.setdiff1d(np.arange(size), slots)[: len(dropped)]
    rearrange(stack[:size], slots)
    return stack[: layout.size].reshape(*layout.grid, *stack.shape[1:])
