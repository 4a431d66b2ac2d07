"""How long a stylisation will take on this machine, before it starts."""

from functools import cache
from time import perf_counter

import torch

from lfviewer.devices import pick_device
from lfviewer.lightfield import LightField
from lfviewer.style import losses
from lfviewer.style.options import StyleOptions
from lfviewer.style.schedule import SECONDS_PER_DRAWN_PIXEL, evaluation_cost, planned_work
from lfviewer.style.vgg import VggFeatures

_CPU_TRIAL_SIDE, _GPU_TRIAL_SIDE = 160, 384
_TRIALS = 3
_OVERHEAD = 1.2  # the targets, the optimiser's own work and the widened frame


def estimate_seconds(
    lf: LightField, options: StyleOptions, device: torch.device | str | None = None
) -> float:
    """Without the time for depth or a download. The first call times VGG, for about a second."""
    work = planned_work(lf, options)
    optimising = work.multiply_adds * _seconds_per_multiply_add(pick_device(device))
    return _OVERHEAD * optimising + work.drawn_pixels * SECONDS_PER_DRAWN_PIXEL


@cache
def _seconds_per_multiply_add(device: torch.device) -> float:
    side = _CPU_TRIAL_SIDE if device.type == "cpu" else _GPU_TRIAL_SIDE
    vgg = VggFeatures("vgg16", device)
    image = torch.full((1, 3, side, side), 0.5, device=device, requires_grad=True)

    def evaluate() -> float:
        start = perf_counter()
        with torch.enable_grad():
            responses = vgg(image, losses.style_layers())
            loss = torch.stack(
                [losses.gram(features).norm() for features in responses.values()]
            ).sum()
        torch.autograd.grad(loss, image)[0].sum().item()  # reading it waits for a GPU
        return perf_counter() - start

    return min(evaluate() for _ in range(_TRIALS)) / evaluation_cost(side**2, 5, StyleOptions())
