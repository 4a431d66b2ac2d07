"""The methods of Egan (2020), which optimise every view in full.

They differ only in the order of the views, and in the painted views that guide each.
"""

import math
from collections.abc import Iterator
from itertools import chain

import cv2
import numpy as np

from lfviewer.geometry import orders
from lfviewer.geometry.warping import sample
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float, to_grey, to_integer
from lfviewer.style import schedule
from lfviewer.style.objective import PixelTarget
from lfviewer.style.options import Method
from lfviewer.style.painter import Painter, PyramidAdam
from lfviewer.style.preprocessing import to_pictures

_LEARNING_RATE_FROM_NOISE = 0.04
_LEARNING_RATE_FROM_PAINT = 0.01
_NOISE = 0.2
_PREVIEW_STEPS = 5
_LEAST_FLOW_SIDE = 64  # DIS builds a pyramid, and fails on pictures too small for one

Painted = dict[ViewIndex, np.ndarray]


def paint_view_by_view(painter: Painter) -> Job[None]:
    run = painter.run
    lf, options = run.original, run.options
    checkpoints = run.checkpoints(lf.views, lf.valid, painter.painting)
    level_cost = schedule.level_cost(schedule.slow_level(lf.view_shape, options), options)
    passes, painted = schedule.passes(options), Painted()
    for sweep in range(passes):
        for number, (view, guides) in enumerate(_plan(lf, options.method, back=sweep % 2 == 1)):
            stage = f"Painting view {number + 1} of {lf.valid.sum()}"
            stage += f", pass {sweep + 1} of {passes}" if passes > 1 else ""
            if kept := checkpoints.get(f"{sweep}-{number}"):
                painted[view] = kept["view"]
                run.eta.skip(level_cost)
            elif run.finished[view]:
                painted[view] = run.field.views[view]
                run.eta.skip(level_cost)
            else:
                painted[view] = yield from _paint(painter, view, guides, painted, sweep, stage)
                checkpoints.put(f"{sweep}-{number}", view=painted[view])
            run.show(view, painted[view], final=sweep == passes - 1)
            yield from run.report(stage)


def _plan(
    lf: LightField, method: Method, back: bool
) -> Iterator[tuple[ViewIndex, list[ViewIndex]]]:
    """Each view in its turn, with the views that guide it."""
    if method in ("snake", "spiral"):
        order = (orders.snake if method == "snake" else orders.spiral)(lf, back)
        for number, view in enumerate(order):
            yield view, order[:number][-1:]
        return
    order = list(chain(*orders.rings(lf)))
    for number, view in enumerate(order):
        done = order[:number] if method == "centre-out-full" else []
        by_distance = sorted(done, key=lambda other: math.dist(view, other))
        neighbours = [other for other in by_distance if math.dist(view, other) < 2]
        # Where views are missing, the nearest painted one stands in for a neighbour.
        yield view, neighbours or by_distance[:1]


def _paint(
    painter: Painter,
    view: ViewIndex,
    guides: list[ViewIndex],
    painted: Painted,
    sweep: int,
    stage: str,
) -> Job[np.ndarray]:
    lf = painter.run.original
    level, rng = schedule.slow_level(lf.view_shape, painter.run.options), painter.rng(sweep, *view)
    target, learning_rate = None, _LEARNING_RATE_FROM_PAINT
    if guides:
        start, mean, weight = _guidance(lf, view, guides, painted)
        target = PixelTarget(painter.tensor(mean), painter.mask(weight))
        if view in painted:
            earlier = to_float(painted[view])
            start = earlier + weight[..., None] * (mean - earlier) / 2
    elif view in painted:
        start = painted[view]
    else:
        noise = rng.normal(0.5, _NOISE, (*lf.view_shape, 3)).astype(np.float32)
        # The optimiser cannot change the very highest frequency, so that one is left out.
        start, learning_rate = cv2.GaussianBlur(noise, (3, 3), 0), _LEARNING_RATE_FROM_NOISE

    first, content = painter.tensor(start), painter.tensor(painter.recoloured(lf.views[view]))
    objective = yield from painter.objective(level, first, content, stage)
    optimiser = PyramidAdam(objective, first, level.steps, learning_rate, rng, target)
    while optimiser.steps_left:
        yield from painter.step(optimiser, level, stage)
        if optimiser.steps_left % _PREVIEW_STEPS == 1:
            painter.run.show(view, to_pictures(optimiser.images)[0])
    return to_integer(to_pictures(optimiser.images)[0], lf.views.dtype)


def _guidance(
    lf: LightField, view: ViewIndex, guides: list[ViewIndex], painted: Painted
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The warped initialisation, and the colours and weights of the angular loss.

    A masked sum of squared differences from several guides equals, but for a constant, one
    from their masked mean with the masks summed.
    """
    warped = [
        warp_by_flow(to_float(painted[guide]), lf.views[guide], lf.views[view]) for guide in guides
    ]
    warps, masks = (np.array(parts, np.float32) for parts in zip(*warped, strict=True))
    start = np.average(warps, axis=0, weights=[1 / math.dist(view, guide) for guide in guides])
    weight = masks.sum(axis=0)
    mean = (masks[..., None] * warps).sum(axis=0) / np.maximum(weight, 1)[..., None]
    return start, mean, weight


def warp_by_flow(
    paint: np.ndarray, source: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Warp the `paint` of the view `source` onto `target`, with a mask of where that is valid.

    The mask is the forward-backward check of Sundaram et al.: followed there and back, the flow
    returns to its start unless the point is hidden in `source`.
    """
    there, back = _flow(target, source), _flow(source, target)
    height, width = target.shape[:2]
    y, x = np.indices((height, width), np.float32) + there.transpose(2, 0, 1)[::-1]
    back = sample(back, y, x, cv2.INTER_LINEAR)
    returns = _squared(there + back) <= 0.01 * (_squared(there) + _squared(back)) + 0.5
    in_frame = (y > -0.5) & (y < height - 0.5) & (x > -0.5) & (x < width - 0.5)
    return sample(paint, y, x, cv2.INTER_LANCZOS4, cv2.BORDER_REFLECT), returns & in_frame


def _flow(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """(height, width, 2): the (dx, dy) that takes each pixel of `start` to `end`."""
    height, width = start.shape[:2]
    padding = ((0, max(_LEAST_FLOW_SIDE - height, 0)), (0, max(_LEAST_FLOW_SIDE - width, 0)))
    first, second = (np.pad(to_integer(to_grey(view)), padding, "edge") for view in (start, end))
    dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    dis.setFinestScale(0)
    return dis.calc(first, second, None)[:height, :width]


def _squared(flow: np.ndarray) -> np.ndarray:
    return flow[..., 0] ** 2 + flow[..., 1] ** 2
