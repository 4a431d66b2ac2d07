"""Near told from far by what hides what.

Reversing both axes of the grid negates every disparity and leaves all matches as good as before.
Only where two surfaces meet in an outer view do the readings differ: the nearer must be seen.
"""

from itertools import pairwise, product

import cv2
import numpy as np

from lfviewer.formats.thumbnails import normalised_thumbnail
from lfviewer.geometry.resampling import resize
from lfviewer.geometry.warping import Step, displacement, shift_view
from lfviewer.lightfield import LightField

Arms = dict[Step, list[Step]]
"""For each direction that has an opposite, the offsets of the views used, outermost last."""

# Lengths are in pixels of the reduced outer views.
_WANTED_SPREAD = 16.0  # between the nearest and the farthest surface
_MIN_SPREAD = 1.0
_MARGIN = 1.4
_PLANE_SPACING = 0.5
_MAX_PLANES = 28
_MIN_GAP = 2  # planes between two surfaces; fewer may be one slope
_BLUR = 0.6
_TILE = 160
_BLOCK = 10
_MIN_VOTES = 0.6
_DECISIVE = 25

# Multiples of a pixel's best cost.
_UNIQUE = 1.3
_SEEN = 1.6
_HIDDEN = 2.2


def occlusion_votes(lf: LightField, disparities: np.ndarray, factor: int) -> tuple[int, int]:
    """How many patches of the picture show the larger disparity in front, and how many behind.

    The axes of `lf` must agree. `disparities` samples the scene, and views are reduced by `factor`.
    """
    far, near = np.percentile(disparities / factor, (2, 98))
    arms = _arms(lf, _WANTED_SPREAD / max(near - far, 1e-3))
    reach = max((max(arm[-1]) for arm in arms.values()), default=0)
    if (near - far) * reach < _MIN_SPREAD:
        return 0, 0
    margin = 0.15 * (near - far) + _MARGIN / reach
    count = min(int((near - far + 2 * margin) * reach / _PLANE_SPACING) + 1, _MAX_PLANES)
    planes = np.linspace(far - margin, near + margin, count)
    offsets = [(0, 0), *(offset for arm in arms.values() for offset in arm)]
    views = {
        o: normalised_thumbnail(lf.views[tuple(np.add(lf.centre, o))], factor, _BLUR)
        for o in offsets
    }
    in_front = behind = 0
    # Tiles keep the cost volumes small beside the light field itself.
    for tile in product(*map(_spans, views[0, 0].shape[:2])):
        blocks = _block_votes({o: view[tile] for o, view in views.items()}, arms, planes)
        in_front += int((blocks > _MIN_VOTES).sum())
        behind += int((blocks < -_MIN_VOTES).sum())
        if abs(in_front - behind) > _DECISIVE + 4 * min(in_front, behind):
            break
    return in_front, behind


def _spans(length: int) -> list[slice]:
    edges = np.linspace(0, length, -(-length // _TILE) + 1).astype(int)
    return [slice(start, stop) for start, stop in pairwise(edges)]


def _block_votes(views: dict[Step, np.ndarray], arms: Arms, planes: np.ndarray) -> np.ndarray:
    """The votes of a tile, summed over blocks because neighbouring pixels err together."""
    costs = {way: _sweep(views, arm, planes) for way, arm in arms.items()}
    # Of two opposite arms, one sees past the edge of whatever stands in front.
    axes = [np.minimum(costs[way], costs[-way[0], -way[1]]) for way in costs if sum(way) > 0]
    plane, best, sure = _match(sum(axes[1:], axes[0]))
    typical = (best + 0.5 * np.median(best)) / len(axes) + 1
    votes = np.zeros(plane.shape, np.float32)
    for way, arm in arms.items():
        misfit = np.take_along_axis(costs[way], plane[None], 0)[0] / typical
        moves = displacement(planes[plane], arm[-1])
        votes += _votes(plane, moves, sure & (misfit < _SEEN), sure & (misfit > _HIDDEN))
    height, width = np.maximum(np.array(votes.shape) // _BLOCK, 1).tolist()
    return resize(votes, (height, width)) * _BLOCK**2


def _arms(lf: LightField, wanted_reach: float) -> Arms:
    valid = {lf.offset(view) for view in lf.valid_views()}
    arms = {}
    for row, col in ((0, 1), (1, 0)) if (0, 0) in valid else ():
        reaches = [
            step
            for step in range(1, max(lf.grid))
            if {(row * step, col * step), (-row * step, -col * step)} <= valid
        ]
        if reaches:
            outer = min(reaches, key=lambda step: abs(step - wanted_reach))
            steps = sorted({min(reaches, key=lambda step: abs(step - outer / 2)), outer})
            arms[row, col] = [(row * step, col * step) for step in steps]
            arms[-row, -col] = [(-row * step, -col * step) for step in steps]
    return arms


def _sweep(views: dict[Step, np.ndarray], arm: list[Step], planes: np.ndarray) -> np.ndarray:
    """(planes, height, width): how much the views of one arm differ from the centre view."""
    costs = np.zeros((len(planes), *views[0, 0].shape[:2]), np.uint16)
    for offset, (cost, disparity) in product(arm, zip(costs, planes, strict=True)):
        difference = cv2.absdiff(shift_view(views[offset], offset, disparity), views[0, 0])
        grey = cv2.cvtColor(difference, cv2.COLOR_RGB2GRAY)
        cost += cv2.boxFilter(grey, cv2.CV_16U, (3, 3), normalize=False)
    return costs


def _match(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's best plane, its cost, and whether it can be trusted."""
    best = costs.min(axis=0)
    plane = np.zeros(best.shape, np.uint8)
    for index, cost in enumerate(costs):
        np.copyto(plane, index, where=cost == best)
    rival = np.full_like(best, np.iinfo(best.dtype).max)
    for index, cost in enumerate(costs):
        np.minimum(rival, cost, out=rival, where=cv2.absdiff(plane, index) > _MIN_GAP)
    unique = rival > _UNIQUE * best + 4
    smooth = cv2.absdiff(plane, cv2.medianBlur(plane, 5)) <= 1
    inside = (plane > 0) & (plane < len(costs) - 1)
    return plane.astype(np.intp), best, unique & smooth & inside


def _votes(
    plane: np.ndarray, moves: tuple[np.ndarray, np.ndarray], seen: np.ndarray, hidden: np.ndarray
) -> np.ndarray:
    """+1 where a nearer pixel takes a hidden one's place in the outer view, −1 for a farther."""
    height, width = plane.shape
    y, x = np.indices(plane.shape) + np.rint(moves).astype(np.intp)
    in_frame = (y >= 0) & (y < height) & (x >= 0) & (x < width)
    seen, hidden = seen & in_frame, hidden & in_frame
    shown = np.full(plane.shape, np.nan, np.float32)
    shown[y[seen], x[seen]] = plane[seen]
    gap = shown[y[hidden], x[hidden]] - plane[hidden]
    votes = np.zeros(plane.shape, np.float32)
    votes[hidden] = np.where(abs(gap) > _MIN_GAP, np.sign(gap), 0)
    return votes
