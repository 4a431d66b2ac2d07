"""Painting a run by the method that its options name."""

import torch

from lfviewer.devices import pick_device
from lfviewer.gpu_lock import exclusive_job
from lfviewer.jobs import Job, portion
from lfviewer.style.centre_out import paint_centre_out
from lfviewer.style.network import load_network, paint_with_network
from lfviewer.style.painter import Painter
from lfviewer.style.paintings import Style, load_painting
from lfviewer.style.run import StyleRun
from lfviewer.style.vgg import vgg_job
from lfviewer.style.view_by_view import paint_view_by_view


def paint_job(run: StyleRun, style: Style, device: torch.device | str | None = None) -> Job[None]:
    """Fill `run.field`, yielding `StyleProgress`. Invalid views stay as they are.

    A download of VGG yields plain `Progress` first, and a `Remark` of the depth job passes through.
    After a failure it may be called again, on any device, and keeps the work that was finished.
    """
    options, chosen = run.options, pick_device(device)
    run.reset_eta()
    if options.method == "network":
        yield from exclusive_job(paint_with_network(run, load_network(style), chosen), chosen)
        return
    painting = load_painting(style)
    vgg = yield from portion(vgg_job(options.vgg, options.vgg_file, chosen), 0, 0)
    method = paint_centre_out if options.method == "centre-out" else paint_view_by_view
    yield from exclusive_job(method(Painter(run, painting, vgg)), chosen)
