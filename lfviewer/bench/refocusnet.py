"""RefocusNet's speed against the published configuration, and its fidelity."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import torch

from lfviewer.bench.figures import Figure, seconds
from lfviewer.focus.network import NetworkRenderer
from lfviewer.focus.patterns import choose_pattern
from lfviewer.focus.reference import reference_refocus
from lfviewer.focus.refocusnet import RefocusNet
from lfviewer.geometry.range import disparity_range
from lfviewer.geometry.warping import shift_view
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_float
from lfviewer.scores import psnr, ssim

_BORDER = 6


def measure(lf: LightField, device: str | None) -> Iterator[Figure]:
    if choose_pattern(lf) is None:
        return
    renderer = NetworkRenderer(lf, device)
    depths = np.linspace(*disparity_range(lf), 7).tolist()
    focuses = cycle(depths)
    published = RefocusNet(len(renderer.views), published=True).to(renderer.device)

    @torch.inference_mode()
    def run_published() -> None:
        focus = next(focuses)
        shifted = [shift_view(to_float(lf.views[v]), lf.offset(v), focus) for v in renderer.views]
        views = torch.from_numpy(np.stack(shifted)).to(renderer.device).permute(0, 3, 1, 2)
        published(views[None], views.new_empty(0)).cpu()

    baseline = 1000 * seconds(run_published, budget=3)
    for name, half in (("RefocusNet frame", False), ("RefocusNet half-size frame", True)):
        ours = 1000 * seconds(lambda: renderer.render(next(focuses), half))  # noqa: B023
        yield Figure(name, ours, "ms", "published network, full size, float32", baseline)

    if lf.aperture_radius < 2:
        return  # a sparse capture holds no reference
    scores = []
    for focus in depths:
        reference = reference_refocus(lf, focus)
        pictures = renderer.render(focus), reference_refocus(lf, focus, renderer.views)
        scores.append([[score(p, reference, _BORDER) for p in pictures] for score in (psnr, ssim)])
    for unit, (ours, plain) in zip(("dB", "SSIM"), np.mean(scores, 0).tolist(), strict=True):
        yield Figure("RefocusNet over the depth range", ours, unit, "mean of its views", plain)
