"""How long a stylisation will take on this machine, before it starts."""

from functools import cache
from timeit import repeat

import torch
from torch.linalg import vector_norm

from lfviewer.devices import pick_device
from lfviewer.gpu_lock import exclusive
from lfviewer.lightfield import LightField
from lfviewer.style.objective import gram, style_layers
from lfviewer.style.options import StyleOptions
from lfviewer.style.schedule import SECONDS_PER_DRAWN_PIXEL, Shape, evaluation_cost, planned_work
from lfviewer.style.vgg import VggFeatures

_CPU_TRIAL_SIDE, _GPU_TRIAL_SIDE = 160, 384
_TRIALS = 3
_OVERHEAD = 1.2  # the targets, the optimiser's own work and the layers' margin


def estimate_seconds(
    lf: LightField, options: StyleOptions, device: torch.device | str | None = None
) -> float:
    """Without the time for depth or a download. The first call times VGG, for about a second."""
    work = planned_work(lf, options)
    optimising = work.multiply_adds * _seconds_per_multiply_add(pick_device(device))
    return _OVERHEAD * optimising + work.drawn_pixels * SECONDS_PER_DRAWN_PIXEL


def evaluate_once(vgg: VggFeatures, shape: Shape) -> None:
    """The work of one evaluation of the style loss and its gradient, for timing."""
    # CUDA's random generator fails while another thread captures a graph.
    image = torch.rand(1, 3, *shape).to(vgg.device).requires_grad_()
    with torch.enable_grad():
        responses = vgg(image, style_layers())
        loss = torch.stack([vector_norm(gram(features)) for features in responses.values()]).sum()
    torch.autograd.grad(loss, image)[0].sum().item()  # reading it waits for a GPU


@cache
def _seconds_per_multiply_add(device: torch.device) -> float:
    side = _CPU_TRIAL_SIDE if device.type == "cpu" else _GPU_TRIAL_SIDE
    with exclusive(device):
        vgg = VggFeatures("vgg16", device)
        times = repeat(lambda: evaluate_once(vgg, (side, side)), repeat=_TRIALS, number=1)
    return min(times) / evaluation_cost(side**2, 5, StyleOptions())
