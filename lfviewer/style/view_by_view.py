"""The thesis's methods, which optimise every view in full.

They differ only in the order of the views, and in the painted views that guide each.
"""

import math
from collections.abc import Iterator
from itertools import chain

import cv2
import numpy as np

from lfviewer.geometry import orders
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float, to_integer
from lfviewer.style import schedule
from lfviewer.style.descent import Descent
from lfviewer.style.flow import carry
from lfviewer.style.losses import Anchor
from lfviewer.style.options import Method
from lfviewer.style.painter import Painter
from lfviewer.style.pictures import to_pictures

_RATE_FROM_NOISE = 0.04
_RATE_FROM_PAINT = 0.01
_NOISE = 0.2
_GLIMPSE_STEPS = 5

Painted = dict[ViewIndex, np.ndarray]


def paint_view_by_view(painter: Painter) -> Job[None]:
    run = painter.run
    lf, options = run.original, run.options
    checkpoints = run.checkpoints(lf.views, lf.valid, painter.painting)
    level_cost = schedule.level_cost(schedule.slow_level(lf.view_shape, options), options)
    passes, painted = schedule.passes(options), Painted()
    for lap in range(passes):
        for number, (view, guides) in enumerate(_plan(lf, options.method, back=lap % 2 == 1)):
            stage = f"Painting view {number + 1} of {lf.valid.sum()}"
            stage += f", pass {lap + 1} of {passes}" if passes > 1 else ""
            if kept := checkpoints.get(f"{lap}-{number}"):
                painted[view] = kept["view"]
                run.eta.skip(level_cost)
            elif run.finished[view]:
                painted[view] = run.field.views[view]
                run.eta.skip(level_cost)
            else:
                painted[view] = yield from _paint(painter, view, guides, painted, lap, stage)
                checkpoints.put(f"{lap}-{number}", view=painted[view])
            run.show(view, painted[view], final=lap == passes - 1)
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
        # Where views are missing, the nearest painted one stands in for a neighbour.
        yield (
            view,
            [other for other in by_distance if math.dist(view, other) < 2] or by_distance[:1],
        )


def _paint(
    painter: Painter,
    view: ViewIndex,
    guides: list[ViewIndex],
    painted: Painted,
    lap: int,
    stage: str,
) -> Job[np.ndarray]:
    lf = painter.run.original
    level, rng = schedule.slow_level(lf.view_shape, painter.run.options), painter.rng(lap, *view)
    anchor, rate = None, _RATE_FROM_PAINT
    if guides:
        start, agreed, trust = _guidance(lf, view, guides, painted)
        anchor = Anchor(painter.tensor(agreed), painter.mask(trust))
        if view in painted:
            earlier = to_float(painted[view])
            start = earlier + trust[..., None] * (agreed - earlier) / 2
    elif view in painted:
        start = painted[view]
    else:
        noise = rng.normal(0.5, _NOISE, (*lf.view_shape, 3)).astype(np.float32)
        # The optimiser cannot change the very highest frequency, so that one is left out.
        start, rate = cv2.GaussianBlur(noise, (3, 3), 0), _RATE_FROM_NOISE

    first, content = painter.tensor(start), painter.tensor(painter.recoloured(lf.views[view]))
    objective = yield from painter.objective(level, first, content, stage)
    descent = Descent(objective, first, level.steps, rate, rng, anchor)
    while descent.steps_left:
        yield from painter.step(descent, level, stage)
        if descent.steps_left % _GLIMPSE_STEPS == 1:
            painter.run.show(view, to_pictures(descent.images)[0])
    return to_integer(to_pictures(descent.images)[0], lf.views.dtype)


def _guidance(
    lf: LightField, view: ViewIndex, guides: list[ViewIndex], painted: Painted
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The warped initialisation, and the colours and weights of the angular loss.

    A masked sum of squared differences from several guides equals, but for a constant, one
    from their masked mean with the masks summed.
    """
    carried = [carry(to_float(painted[guide]), lf.views[guide], lf.views[view]) for guide in guides]
    warps, masks = (np.array(parts, np.float32) for parts in zip(*carried, strict=True))
    start = np.average(warps, axis=0, weights=[1 / math.dist(view, guide) for guide in guides])
    trust = masks.sum(axis=0)
    agreed = (masks[..., None] * warps).sum(axis=0) / np.maximum(trust, 1)[..., None]
    return start, agreed, trust
