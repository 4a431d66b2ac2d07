"""Orders in which a flicker check visits the views."""

from collections.abc import Callable
from itertools import groupby, pairwise
from math import cos, sin, tau

import numpy as np

from lfviewer.errors import InputError
from lfviewer.export import Route
from lfviewer.focus.aperture import viewpoint_limits
from lfviewer.geometry.orders import snake, spiral
from lfviewer.lightfield import LightField, ViewIndex


def route_views(lf: LightField, route: Route) -> list[ViewIndex]:
    """The valid views along `route`, as a loop that moves one view at a time where it can."""
    if route not in _ROUTES:
        raise InputError(f"the route must be one of {', '.join(_ROUTES)}, not {route!r}")
    stops = _ROUTES[route](lf)
    legs = pairwise([*stops, stops[0]])
    return [view for start, stop in legs for view in _walk(start, stop) if lf.valid[view]]


def _walk(start: ViewIndex, stop: ViewIndex) -> list[ViewIndex]:
    """`start`, and the views on the straight line from it to `stop`."""
    steps = max(abs(stop[0] - start[0]), abs(stop[1] - start[1]), 1)
    line = np.floor(np.linspace(start, stop, steps, endpoint=False) + 0.5).astype(int)
    return [(row, col) for row, col in line.tolist()]


def _double_snake(lf: LightField) -> list[ViewIndex]:
    """Along the rows, then back along the columns, which exposes one-way consistency."""
    return snake(lf) + snake(lf, back=True)


def _spiral(lf: LightField) -> list[ViewIndex]:
    return spiral(lf) + spiral(lf, back=True)[1:-1]


def _circle(lf: LightField) -> list[ViewIndex]:
    steps = 8 * max(lf.grid)
    places = (np.add(lf.centre, viewpoint) for viewpoint in orbit(lf, steps))
    views = [view for view, _ in groupby(lf.nearest_valid(*place) for place in places)]
    return views[:-1] if len(views) > 1 and views[0] == views[-1] else views


def orbit(lf: LightField, steps: int) -> list[tuple[float, float]]:
    """Viewpoints around the widest ellipse that the valid views hold."""
    low, high = np.array(viewpoint_limits(lf))
    (row, col), (tall, wide) = ((high + low) / 2).tolist(), ((high - low) / 2).tolist()
    angles = (tau * step / steps for step in range(steps))
    return [(row + tall * sin(angle), col + wide * cos(angle)) for angle in angles]


_ROUTES: dict[Route, Callable[[LightField], list[ViewIndex]]] = {
    "double-snake": _double_snake,
    "spiral": _spiral,
    "circle": _circle,
}
