"""Orders in which to go through the views. Each holds the valid views only."""

import math
from itertools import groupby

from lfviewer.lightfield import LightField, ViewIndex


def rings(lf: LightField) -> list[list[ViewIndex]]:
    """Square rings from the centre outwards, each with its nearest views first."""
    views = sorted(lf.valid_views(), key=lambda v: (_ring(lf, v), math.hypot(*lf.offset(v))))
    return [list(ring) for _, ring in groupby(views, lambda view: _ring(lf, view))]


def snake(lf: LightField, back: bool = False) -> list[ViewIndex]:
    """Row by row from the top left, or `back` column by column from the bottom right."""

    def place(view: ViewIndex) -> tuple[int, int]:
        line, along = view[::-1] if back else view
        return line, -along if line % 2 else along

    return sorted(lf.valid_views(), key=place, reverse=back)


def spiral(lf: LightField, back: bool = False) -> list[ViewIndex]:
    """Clockwise from the centre outwards, or `back` inwards."""

    def place(view: ViewIndex) -> tuple[int, float]:
        down, right = lf.offset(view)
        # Each turn ends at its top right corner, beside the first view of the next.
        return _ring(lf, view), math.atan2(-down - right, down - right)

    return sorted(lf.valid_views(), key=place, reverse=back)


def _ring(lf: LightField, view: ViewIndex) -> int:
    return max(map(abs, lf.offset(view)))
