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
_SMALLEST_CROP = 0.03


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


def reshape_crop(state: State, placement: Placement, start: Point) -> Gesture:
    """Drag the edges that are near the pointer, else move the crop, or draw one outside it."""
    crop, origin = np.array(state.work.edits().crop), np.tile(_fractions(placement, start), 2)
    reach = np.tile(GRIP / (np.array(placement.size) * placement.scale), 2)
    gripped = abs(crop - origin) < reach
    inside = (crop[:2] < origin[:2]).all() and (origin[2:] < crop[2:]).all()
    if not gripped.any() and not (inside and (crop[2:] - crop[:2]).min() < 1):
        crop, gripped = origin, np.array([False, False, True, True])

    def move(now: Point) -> None:
        pointer = np.tile(_fractions(placement, now), 2)
        if gripped.any():
            edges = np.sort(np.where(gripped, pointer, crop).reshape(2, 2), axis=0).ravel()
        else:
            edges = crop + np.tile(np.clip((pointer - origin)[:2], -crop[:2], 1 - crop[2:]), 2)
        if (edges[2:] - edges[:2]).min() >= _SMALLEST_CROP:
            state.work.edits.set(replace(state.work.edits(), crop=tuple(edges.round(4).tolist())))

    return move


def _fractions(placement: Placement, point: Point) -> list[float]:
    return np.clip(np.divide(placement.to_picture(*point), placement.size), 0, 1).tolist()
