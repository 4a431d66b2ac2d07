"""Stylising a light field by any of the methods."""

from typing import Any

import numpy as np
import torch

from lfviewer.depth.estimate import depth_job
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.jobs import Job, finish
from lfviewer.lightfield import LightField
from lfviewer.style.methods import paint_job
from lfviewer.style.options import Method, Quality, StyleOptions
from lfviewer.style.paintings import Style
from lfviewer.style.run import StyleRun


def stylize(
    lf: LightField,
    style: Style,
    method: Method = StyleOptions.method,
    quality: Quality = StyleOptions.quality,
    *,
    disparity: np.ndarray | None = None,
    device: torch.device | str | None = None,
    **options: Any,
) -> LightField:
    """`lf` in the style of a picture file, a built-in style's name or an array of pixels.

    The method `network` takes a trained network's file or name instead. `options` are the fields
    of `StyleOptions`. The centre view's `disparity` is estimated unless it is given.
    """
    return finish(
        stylize_job(lf, style, StyleOptions(method, quality, **options), disparity, device)
    )


def stylize_job(
    lf: LightField,
    style: Style,
    options: StyleOptions,
    disparity: np.ndarray | None = None,
    device: torch.device | str | None = None,
) -> Job[LightField]:
    def find_depth() -> Job[DepthMap]:
        if disparity is None:
            return (yield from depth_job(lf, device=device))
        return DepthMap(disparity)

    run = StyleRun(lf, options, find_depth)
    yield from paint_job(run, style, device)
    run.discard_checkpoints()
    return run.field
