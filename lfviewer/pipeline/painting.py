"""Running a style method for one painting of a project."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from lfviewer.editing.compositing import Compositor
from lfviewer.editing.edits import Edits
from lfviewer.editing.framing import Framing
from lfviewer.editing.layers import Asset, Layer, Paint
from lfviewer.editing.project import Project
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.jobs import Job, Progress, relay, with_cpu_fallback
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_float, to_integer
from lfviewer.style import methods
from lfviewer.style.progress import StyleProgress
from lfviewer.style.run import StyleRun


def paint_job(
    lf: LightField,
    paint: Paint,
    find_depth: Callable[[], Job[DepthMap]],
    device: torch.device | str | None,
) -> Job[tuple[Paint, StyleRun]]:
    """Paint the rest of `paint` on `lf`. Any look in its options is mixed into the new views."""
    look = Layer.of_paint(replace(paint, made_with=Edits(), orientation=None))
    resume = None
    if paint.views:
        resume = _unmixed(paint.views.array, lf, look.opacity), paint.finished_mask(lf.grid)
    run = StyleRun(lf, paint.options, find_depth, resume)
    style = paint.style if isinstance(paint.style, str) else paint.style.array
    job, result = with_cpu_fallback(partial(methods.paint_job, run, style), device), run.field
    if look.paint and not look.is_opaque:
        result = lf.with_views((paint.views.array if paint.views else lf.views).copy())
        layer = replace(look, effect=replace(look.paint, views=Asset(run.field.views, "running")))
        depth = (yield from run.depth()) if look.mask else None
        compositor = Compositor(Framing(lf, Edits()), Project(None, layers=(layer,)), depth)

        def mixed(progress: Progress) -> list[Progress]:
            if not isinstance(progress, StyleProgress):
                return [progress]
            for view in set(progress.changed) - paint.finished:
                result.views[view] = compositor.view(view)
            return [replace(progress, field=result)]

        job = relay(job, mixed)
    yield from job
    return paint.with_views(Asset.of(result.views), run.finished, lf.valid), run


def _unmixed(views: np.ndarray, lf: LightField, opacity: float) -> np.ndarray:
    if opacity == 1:
        return views
    pure = np.empty_like(views)
    for view in np.ndindex(lf.grid):
        below = to_float(lf.views[view])
        change = (to_float(views[view]) - below) / max(opacity, 1e-3)
        pure[view] = to_integer(below + change, views.dtype)
    return pure
