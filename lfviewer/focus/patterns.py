"""Which views RefocusNet reads from a light field."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from lfviewer.lightfield import LightField, ViewIndex

_RHOMBUS = ((0, -1), (-1, 0), (0, 1), (1, 0))
_SQUARE = ((-1, -1), (-1, 1), (1, -1), (1, 1))

PATTERNS = {
    "3x3": (*_RHOMBUS, *_SQUARE, (0, 0)),
    "eight": (*_RHOMBUS, *_SQUARE),
    "rhombus": _RHOMBUS,
    "square": _SQUARE,
    "pair": ((0, -1), (0, 1)),
}
"""Each network's views, in its input order and in units of half the aperture's radius."""


@dataclass(frozen=True)
class ViewPattern:
    """`views` lie `spacing` steps from their middle, and imitate an aperture of `radius` steps."""

    name: str
    views: tuple[ViewIndex, ...]
    spacing: float
    radius: float


def choose_pattern(lf: LightField) -> ViewPattern | None:
    """The rhombus on a dense grid; on a sparse one, the fullest pattern that it holds, if any."""
    radius = lf.aperture_radius
    if radius >= 2:
        return _fit(lf, "rhombus", lf.centre, math.ceil(radius / 2), radius)
    valid = np.argwhere(lf.valid)
    middle = tuple(((valid.min(0) + valid.max(0)) / 2).tolist())
    down, across = (np.ptp(valid, axis=0) / 2).tolist()
    for name in PATTERNS:
        reach = across if name == "pair" else min(down, across)
        spacings = sorted(np.arange(0.5, reach + 0.5, 0.5), key=lambda s: abs(s - reach / 2))
        for spacing, centre in product(spacings, (lf.centre, middle)):
            if pattern := _fit(lf, name, centre, float(spacing), 2 * float(spacing)):
                return pattern
    return None


def _fit(
    lf: LightField, name: str, centre: tuple[float, ...], spacing: float, radius: float
) -> ViewPattern | None:
    places = [(centre[0] + row * spacing, centre[1] + col * spacing) for row, col in PATTERNS[name]]
    if not set(places) <= set(lf.valid_views()):
        return None
    return ViewPattern(name, tuple((int(row), int(col)) for row, col in places), spacing, radius)
