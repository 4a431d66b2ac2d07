"""Which axes of an array are the grid's, the picture's and the colours'."""

from dataclasses import dataclass

import numpy as np

from lfviewer.formats.parallax import fit_parallax
from lfviewer.formats.tracks import Tracker

CHANNELS = (3, 4, 1)

_MAX_GRID_SIDE = 16
_CERTAIN_PICTURE_SIDE = 18
_INTERLEAVED = [(1, 3), (0, 2)]  # the picture's axes in a reshaped mosaic, and in an ESLF

# Standard errors of the parallax.
_SURE_PARALLAX = 4.5
_RARER = 2  # what counts against a fourth channel


@dataclass(frozen=True)
class Axes:
    """Where row, column, y, x and channel lie. An array of four axes has a fifth added at its end.

    With `is_stack` the views are a plain sequence, in one row.
    """

    order: tuple[int, ...]
    is_stack: bool = False

    def shape(self, stored: tuple[int, ...]) -> tuple[int, ...]:
        return tuple((*stored, 1)[axis] for axis in self.order)

    def apply(self, array: np.ndarray) -> np.ndarray:
        return array.reshape((*array.shape, 1)[:5]).transpose(self.order)


def possible_axes(shape: tuple[int, ...]) -> list[Axes]:
    """The readings that a shape of four or five axes allows, likeliest first."""
    picture = _picture_axes(shape)
    others = [axis for axis in range(len(shape)) if axis not in picture]
    last, after, before = len(shape) - 1, picture[1] + 1, picture[0] - 1
    colours = [axis for axis in others if shape[axis] in CHANNELS]
    colours.sort(key=lambda a: (shape[a] != 3 and a != last, a != after, a != last, a != before))
    if colours[:1] == [after] == [last]:
        colours = [last]
    elif usual := [axis for axis in colours if axis in (after, last, before, 0)]:
        colours = usual
    if len(shape) == 5:
        if not colours:
            raise ValueError(f"no axis of an array of shape {shape} holds colours")
        return [Axes((*(a for a in others if a != c), *picture, c)) for c in colours]
    colours = [axis for axis in colours if shape[axis] == 3 or axis == after == last]
    stacks = [Axes((4, *(a for a in others if a != c), *picture, c), True) for c in colours]
    return stacks if colours == [after] == [last] else [*stacks, Axes((*others, *picture, 4))]


def choose_axes(array: np.ndarray, readings: list[Axes]) -> Axes:
    """The reading with the least parallax between its colours."""
    if len(readings) == 1:
        return readings[0]
    found = [_parallax_between_channels(axes.apply(array)) for axes in readings]
    # A single channel shows nothing either way, so it is chosen only if the others show parallax.
    found = [_SURE_PARALLAX if one is None else one for one in found]
    with_alpha = [axes.shape(array.shape)[4] == 4 for axes in readings]
    return readings[np.argmin(found + _RARER * np.array(with_alpha))]


def _picture_axes(shape: tuple[int, ...]) -> tuple[int, int]:
    """The two long axes; in a tiny field, the usual two."""
    if len(shape) == 4 and shape[3] in CHANNELS and shape[2] > _MAX_GRID_SIDE:
        return 1, 2

    def rank(pair: tuple[int, int]) -> tuple[int, bool, int, bool]:
        side = min(shape[axis] for axis in pair)
        return min(side, _CERTAIN_PICTURE_SIDE), pair not in _INTERLEAVED, side, pair[0] == 2

    pair = max([(axis, axis + 1) for axis in range(len(shape) - 1)] + _INTERLEAVED, key=rank)
    is_tiny = rank(pair)[0] <= _MAX_GRID_SIDE
    return (2, 3) if is_tiny and (*shape, 1)[4] in CHANNELS else pair


def _parallax_between_channels(samples: np.ndarray) -> float | None:
    """Its significance, from the first channel of the middle view to the third."""
    if samples.shape[4] == 1:
        return None
    view = samples[samples.shape[0] // 2, samples.shape[1] // 2]
    planes = np.nan_to_num(np.array([view[..., 0], view[..., 2]], np.float32), posinf=0, neginf=0)
    planes *= 65535 / max(2 * float(np.percentile(planes[:, ::4, ::4], 99)), 1e-9)
    tracker = Tracker(planes.clip(0, 65535).astype(np.uint16), 0)
    tracker.track([1])
    tracks = tracker.tracks
    parallax = fit_parallax(tracks, np.column_stack([0 * tracks.views, tracks.views]))
    return parallax.significance if parallax else 0.0
