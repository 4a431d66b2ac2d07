"""The default stylisation of a whole light field, against the thesis's schedule."""

from collections.abc import Iterator
from time import perf_counter

import numpy as np
import torch

from lfviewer.bench.figures import Figure, seconds
from lfviewer.depth.estimate import depth_job
from lfviewer.devices import pick_device
from lfviewer.jobs import Progress, finish
from lfviewer.lightfield import LightField
from lfviewer.style import losses, stylize_job
from lfviewer.style.download import download_job
from lfviewer.style.evaluation import evaluate_job
from lfviewer.style.options import StyleOptions
from lfviewer.style.progress import StyleProgress
from lfviewer.style.vgg import VggFeatures

PAINTING = "nocturne"

_THESIS_EVALUATIONS = (1000, 900)  # for the centre, and for each other view


def measure(lf: LightField, device: str | None) -> Iterator[Figure]:
    finish(download_job())
    for_centre, for_others = _THESIS_EVALUATIONS
    thesis = (for_centre + for_others * (lf.valid.sum() - 1)) * _plain_evaluation_seconds(
        lf, device
    )
    start = perf_counter()
    disparity = finish(depth_job(lf, device=device, cached=False)).disparity
    depth_seconds = perf_counter() - start
    for quality in ("draft", "standard"):
        painted, all_styled, done = timed_stylisation(
            lf, PAINTING, StyleOptions(quality=quality), disparity, device
        )
        yield Figure(
            f"{quality} quality, with depth",
            depth_seconds + done,
            "s",
            "the thesis's schedule",
            thesis,
        )
    yield Figure("every view shows the style", all_styled, "s")

    scores = finish(evaluate_job(lf, painted, disparity, device))
    yield Figure("LFEC", scores.edited.lfec, "dB")
    yield Figure("median deviation across views", scores.edited.median_deviation, "/255")
    yield Figure("least detail of any view", 100 * float(np.nanmin(scores.edited.detail)), "%")
    if scores.hidden:
        yield Figure("detail of hidden surfaces", 100 * scores.hidden.detail, "%")
        yield Figure("agreement on hidden surfaces", scores.hidden.agreement, "dB")
    yield Figure(
        "bad pixels in the result's depth",
        (scores.depth_error or scores.depth_change).bad_percent,
        "%",
    )


def timed_stylisation(
    lf: LightField,
    style: str,
    options: StyleOptions,
    disparity: np.ndarray | None,
    device: str | None,
) -> tuple[LightField, float, float]:
    """The result, and the seconds until every view had changed and until the end."""
    first_changes: dict[tuple[int, int], float] = {}
    start = perf_counter()

    def note(progress: Progress) -> None:
        for view in progress.changed if isinstance(progress, StyleProgress) else ():
            first_changes.setdefault(view, perf_counter() - start)

    painted = finish(stylize_job(lf, style, options, disparity, device), note)
    return painted, max(first_changes.values()), perf_counter() - start


def _plain_evaluation_seconds(lf: LightField, device: str | None) -> float:
    """One full-size evaluation of the style loss through VGG-16, in float32."""
    chosen = pick_device(device)
    vgg = VggFeatures("vgg16", chosen, torch.float32)
    image = torch.rand(1, 3, *lf.view_shape, device=chosen, requires_grad=True)

    def evaluate() -> None:
        responses = vgg(image, losses.style_layers())
        loss = torch.stack(
            [losses.gram(features).square().mean() for features in responses.values()]
        ).sum()
        torch.autograd.grad(loss, image)[0].sum().item()

    return seconds(evaluate)
