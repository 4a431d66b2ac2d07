"""All style methods on one small piece of a light field. It takes some minutes."""

from collections.abc import Iterator
from statistics import fmean

import cv2
import numpy as np

from lfviewer.api import estimate_depth
from lfviewer.bench.figures import Figure
from lfviewer.bench.style import PAINTING, timed_stylisation
from lfviewer.devices import pick_device
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from lfviewer.style.download import download_job
from lfviewer.style.evaluation import evaluate_job
from lfviewer.style.objective import Grams, measure_grams
from lfviewer.style.options import METHODS, Method, StyleOptions
from lfviewer.style.paintings import load_painting
from lfviewer.style.preprocessing import scaled_to_area, to_tensor
from lfviewer.style.vgg import vgg_job

_SIDE = 128
_SHIFTS = ((0, 0), (1, 2), (2, 5), (3, 3))


def measure(lf: LightField, device: str | None) -> Iterator[Figure]:
    finish(download_job())  # or the first method's time would include it
    piece = small_piece(lf, device)
    for method in METHODS:
        yield from measure_method(piece, PAINTING, method, device)


def measure_method(
    piece: LightField, style: str, method: Method, device: str | None
) -> Iterator[Figure]:
    painted, _, done = timed_stylisation(piece, style, StyleOptions(method), None, device)
    scores = finish(evaluate_job(piece, painted, device=device))
    yield Figure(f"{method}: time", done, "s")
    yield Figure(f"{method}: LFEC", scores.edited.lfec, "dB")
    if scores.edited.lfac is not None:
        yield Figure(f"{method}: LFAC", scores.edited.lfac, "dB")
    loss = mean_style_loss(painted, load_painting(style), device)
    yield Figure(f"{method}: style loss", loss, "")
    bad_percent = (scores.depth_error or scores.depth_change).bad_percent
    yield Figure(f"{method}: bad pixels in its depth", bad_percent, "%")


def small_piece(lf: LightField, device: str | None) -> LightField:
    """Every second view, cropped to where the depth varies most."""
    disparity = estimate_depth(lf, device=device) if lf.ground_truth is None else lf.ground_truth
    height, width = (min(side, _SIDE) for side in lf.view_shape)
    mean, square = (
        cv2.blur(np.nan_to_num(disparity) ** power, (width, height), anchor=(0, 0))
        for power in (1, 2)
    )
    variance = (square - mean**2)[: len(mean) - height + 1, : mean.shape[1] - width + 1]
    top, left = np.unravel_index(variance.argmax(), variance.shape)
    crop = np.s_[top : top + height, left : left + width]
    reaches = [
        min(middle, size - 1 - middle) // 2 * 2
        for middle, size in zip(lf.centre, lf.grid, strict=True)
    ]
    grid = tuple(
        slice(middle - reach, middle + reach + 1, 2)
        for middle, reach in zip(lf.centre, reaches, strict=True)
    )
    truth = None if lf.ground_truth is None else 2 * lf.ground_truth[crop]
    return LightField(lf.views[*grid, *crop].copy(), lf.valid[grid], ground_truth=truth)


def mean_style_loss(lf: LightField, painting: np.ndarray, device: str | None) -> float:
    """The style loss of Egan (2020), over the views and a few shifts off VGG's pooling grid."""
    vgg = finish(vgg_job("vgg16", None, pick_device(device)))
    height, width = lf.view_shape

    def grams(picture: np.ndarray) -> Grams:
        return finish(measure_grams(vgg, to_tensor(picture, vgg.device), blocks=5))

    wanted = grams(scaled_to_area(painting, height * width))
    return fmean(
        (gram - wanted[layer]).square().mean().item()
        for view in lf.valid_views()
        for down, right in _SHIFTS
        for layer, gram in grams(lf.views[view][down:, right:]).items()
    )
