"""What a drag on the picture does. A gesture is called with each new place of the pointer."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lfviewer.focus.aperture import viewpoint_limits
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.model.viewport import Placement, Point

Gesture = Callable[[Point], None]

GRIP = 10
"""How near, in screen pixels, the pointer must be to take hold of a line."""

_DRAG_ACROSS_GRID = 320


def pan(state: State, placement: Placement, start: Point) -> Gesture:
    held = placement.to_picture(*start)
    return lambda now: state.canvas.viewport.set(
        state.canvas.viewport().holding(placement.size, held, now)
    )


def move_divider(state: State, placement: Placement) -> Gesture:
    return lambda now: state.canvas.divider.set(_fractions(placement, now)[0])


def look_around(state: State, start: Point) -> Gesture:
    """Near things follow the pointer, so the camera moves against it."""
    lf, origin = state.work.shown(), np.array(state.canvas.viewpoint)

    def move(now: Point) -> None:
        steps = np.subtract(now, start)[::-1] * (max(lf.grid) - 1) / _DRAG_ACROSS_GRID
        offset = np.clip(origin - steps, *viewpoint_limits(lf))
        if state.canvas.mode() is Mode.REFOCUS:
            state.work.camera.set(replace(state.work.camera(), viewpoint=tuple(offset.round(2))))
        elif (view := lf.nearest_valid(*(offset + lf.centre))) != state.canvas.view():
            state.canvas.view.set(view)

    return move


def _fractions(placement: Placement, point: Point) -> list[float]:
    return np.clip(np.divide(placement.to_picture(*point), placement.size), 0, 1).tolist()
