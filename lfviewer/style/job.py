"""Stylising a light field by any of the methods."""

from typing import Any

import numpy as np
import torch

from lfviewer.devices import pick_device
from lfviewer.jobs import Job, finish, portion
from lfviewer.lightfield import LightField
from lfviewer.scores.consistency import check_disparity
from lfviewer.style.centre_out import paint_centre_out
from lfviewer.style.easel import Easel, Resume
from lfviewer.style.network import load_network, paint_with_network
from lfviewer.style.options import Method, Quality, StyleOptions
from lfviewer.style.painter import Painter
from lfviewer.style.paintings import Style, load_painting
from lfviewer.style.vgg import vgg_job
from lfviewer.style.view_by_view import paint_view_by_view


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
    resume: Resume | None = None,
) -> Job[LightField]:
    """Yields `StyleProgress`, after plain `Progress` if VGG has to be downloaded.

    Run again with the same inputs, a job that was closed or killed carries on from its finished
    views, which it finds in the cache or takes from `resume`. Invalid views stay as they are.
    """
    if disparity is not None:
        check_disparity(lf, disparity)
        disparity = disparity.astype(np.float32)
    easel = Easel(lf, options, disparity, resume)
    chosen = pick_device(device)
    try:
        yield from _paint(easel, style, chosen)
    except torch.OutOfMemoryError:
        if chosen.type == "cpu":
            raise
    else:
        return easel.field
    easel.start_again(" (on the CPU: the GPU ran out of memory)")
    yield from _paint(easel, style, torch.device("cpu"))
    return easel.field


def _paint(easel: Easel, style: Style, device: torch.device) -> Job[None]:
    options = easel.options
    if options.method == "network":
        yield from paint_with_network(easel, load_network(style), device)
        return
    painting = load_painting(style)
    vgg = yield from portion(vgg_job(options.vgg, options.vgg_file, device), 0, 0)
    method = paint_centre_out if options.method == "centre-out" else paint_view_by_view
    yield from method(Painter(easel, painting, vgg))
