"""Where the views of a numbered sequence lie in the grid, and moving them there."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lfviewer.formats.thumbnails import lit_views, reduction, shrink, signatures

_MIN_FILL = 0.8
_CLEARLY_BETTER = 0.8
_MAX_PAIRS = 256

_SAME_TONES = 0.07


@dataclass(frozen=True, eq=False)
class GridLayout:
    """`slots` has each picture's place in the grid, counted row by row, or −1 if it has none."""

    grid: tuple[int, int]
    slots: np.ndarray

    @property
    def size(self) -> int:
        return self.grid[0] * self.grid[1]

    def places(self, pictures: np.ndarray) -> np.ndarray:
        """(pictures, 2): the row and column of each."""
        return np.column_stack(np.divmod(self.slots[pictures], self.grid[1]))

    def without_repeats(self) -> "GridLayout":
        """Of pictures in the same place the last is kept, since a retake is the better one."""
        repeated = np.triu(self.slots[:, None] == self.slots, 1).any(axis=1)
        return GridLayout(self.grid, np.where(repeated, -1, self.slots))

    def serpentine(self) -> "GridLayout":
        """The same, scanned with every second row backwards."""
        rows, cols = np.divmod(self.slots, self.grid[1])
        cols = np.where(rows % 2, self.grid[1] - 1 - cols, cols)
        return GridLayout(self.grid, rows * self.grid[1] + cols)

    def indices(self) -> np.ndarray:
        """(rows, cols): the view in each place, or −1."""
        indices = np.full(self.size, -1)
        placed = np.flatnonzero(self.slots >= 0)
        indices[self.slots[placed]] = placed
        return indices.reshape(self.grid)


def counter_layouts(counter: list[int], stated: tuple[int, int] | None = None) -> list[GridLayout]:
    """The layouts that rising numbers allow, likeliest first, given any `stated` grid."""
    count, first, last = len(counter), counter[0], counter[-1]
    offsets = np.array([number - first for number in counter])
    regular = len(set(np.diff(offsets))) == 1
    if stated and count == stated[0] * stated[1]:
        return [GridLayout(stated, np.arange(count))]
    for base in () if regular or last > 10**6 else (0, 1):
        # A star or a rhombus cut from a square grid keeps its numbers, which mirror each other.
        side = math.isqrt(total := first + last - 2 * base + 1)
        mirrored = side * side == total and (offsets + offsets[::-1] == last - first).all()
        grid = stated or (side, side)
        if (stated or mirrored) and base <= first and last - base < grid[0] * grid[1]:
            return [GridLayout(grid, offsets + first - base)]
    starts = [start for start in {first, min(first, 1), 0} if last - start < count / _MIN_FILL]
    numberings = [offsets + first - start for start in sorted(starts, reverse=True)]
    if last - first >= count:
        numberings.append(np.arange(count))
    grids = [layout for slots in numberings for layout in _grids(slots)]
    grids.sort(key=lambda layout: (layout.size, abs(layout.grid[0] - layout.grid[1])))
    row = GridLayout((1, int(numberings[0][-1]) + 1), numberings[0])
    return [*grids, *(layout.serpentine() for layout in grids), row]


def _best_layout(layouts: list[GridLayout], signatures: np.ndarray, lit: np.ndarray) -> GridLayout:
    """The layout whose neighbours look most alike, or the first unless that is clearly worse.

    `signatures` has a row of pixels for each view. Only the views that are `lit` count.
    """
    grids = [layout for layout in layouts if layout.grid[0] > 1]
    if len(layouts) == 1 or not grids:
        return layouts[0]

    def distances(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.square(signatures[one] - signatures[other]).mean(axis=1)

    def roughness(layout: GridLayout) -> float:
        pairs = [_neighbours(indices, lit) for indices in (layout.indices(), layout.indices().T)]
        return sum(distances(*pair).mean() if pair.size else np.inf for pair in pairs) + 1e-6

    scores = [roughness(layout) for layout in grids]
    best = grids[np.argmin(scores) if min(scores) < _CLEARLY_BETTER * scores[0] else 0]
    # In a single row, a view between two others resembles each more than they do each other.
    above, below = _neighbours(best.indices(), lit)
    above, below = above[below - above > 1], below[below - above > 1]
    between = (above + below) // 2
    halves = np.maximum(distances(above, between), distances(between, below))
    in_line = distances(above, below) > 1.05 * halves + 1e-6
    return layouts[-1] if layouts[-1].grid[0] == 1 and in_line.sum() > 0.7 * len(in_line) else best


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


def _neighbours(indices: np.ndarray, lit: np.ndarray) -> np.ndarray:
    """(2, pairs): views that lie one above the other."""
    pairs = np.stack([indices[:-1].ravel(), indices[1:].ravel()])
    pairs = pairs[:, ((pairs >= 0) & lit[pairs]).all(axis=0)]
    if pairs.shape[1] > _MAX_PAIRS:
        return np.random.default_rng(0).choice(pairs, _MAX_PAIRS, replace=False, axis=1)
    return pairs


def empty_stack(
    layouts: list[GridLayout], view_shape: tuple[int, ...], dtype: np.dtype
) -> np.ndarray:
    """Room for the largest of `layouts`. Places that stay unused are never given memory."""
    return np.zeros((max(layout.size for layout in layouts), *view_shape, 3), dtype)


def fold(stack: np.ndarray, layouts: list[GridLayout]) -> tuple[np.ndarray, np.ndarray]:
    """(views, present) from a stack that starts with the views read, which are moved in place."""
    layout = layouts[0]
    if len(layouts) > 1:
        read = stack[: len(layout.slots)]
        rows = signatures(read).reshape(len(read), -1)
        rows /= rows.mean(axis=1, keepdims=True) + 1e-6
        layout = _best_layout(layouts, rows, lit_views(read))
    rearrange(stack[: layout.size], layout.slots)
    return stack[: layout.size].reshape(*layout.grid, *stack.shape[1:]), layout.indices() >= 0


def are_unrelated(views: np.ndarray) -> bool:
    """Whether a stack holds photographs of different things, as a camera numbers them."""
    pictures = signatures([shrink(view, reduction(view.shape, 100**2)) for view in views])
    # However far a camera moves between views, their tones stay much the same.
    tones = np.sort(pictures.reshape(len(pictures), -1))
    if np.median(abs(np.diff(tones, axis=0)).mean(axis=1)) < _SAME_TONES:
        return False
    pictures -= pictures.mean(axis=(1, 2), keepdims=True)
    pictures /= np.linalg.norm(pictures, axis=(1, 2), keepdims=True) + 1e-6
    like_the_next = np.median((pictures[1:] * pictures[:-1]).sum(axis=(1, 2)))
    # The reference shift is a twelfth of the width, which is further than neighbouring views move.
    # Pictures with no large shapes give none.
    like_itself_moved = np.median((pictures[:, :, 4:] * pictures[:, :, :-4]).sum(axis=(1, 2)))
    return bool(like_itself_moved > 0.35 and like_the_next < 0.7 * like_itself_moved)
