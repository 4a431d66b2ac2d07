"""The all-views engine against a loop of `cv2.warpAffine`, the cost of each control, and
how true a widened aperture is.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from lfviewer.bench.figures import Figure, seconds
from lfviewer.focus.allviews import AllViews
from lfviewer.focus.aperture import full_aperture
from lfviewer.focus.camera import Camera
from lfviewer.focus.reference import reference_refocus
from lfviewer.focus.renderer import FocusRenderer
from lfviewer.geometry.warping import shift_view
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from lfviewer.pipeline import Pipeline
from lfviewer.scores import psnr

_BUDGET = 0.3
_BORDER = 6


def measure(lf: LightField, device: str | None = None) -> Iterator[Figure]:
    renderer = FocusRenderer(lf)
    far, near = renderer.span
    # Off the middle, so that no view is shifted by whole pixels.
    plain = Camera(far + 0.43 * (near - far) + 0.01, "all-views")

    def milliseconds(camera: Camera, preview: bool = False) -> float:
        return 1000 * seconds(partial(renderer.render, camera, preview), _BUDGET)

    loop = 1000 * seconds(partial(_warp_affine_loop, lf, plain.focus), _BUDGET)
    name = f"Mean of {full_aperture(lf).sum()} views"
    yield Figure(name, milliseconds(plain), "ms", "a cv2.warpAffine loop", loop)
    reference = reference_refocus(lf, plain.focus)
    border = min(int(abs(plain.focus) * max(lf.grid) / 2) + 2, min(lf.view_shape) // 3)
    agreement = psnr(renderer.render(plain).image, reference, border)
    yield Figure("Its agreement with the bilinear reference", agreement, "dB")

    depth = finish(Pipeline.of(lf, lf.ground_truth, device).disparity_job())
    renderer.set_disparity(depth)
    wide = replace(plain, aperture=3)
    controls = {
        "Linear light": replace(plain, linear_light=True),
        "Strong defocus, filled in from depth": replace(plain, focus=near + 3),
        "Tilted focus plane": replace(plain, tilt=((near - far) / 2 + 0.01, 0)),
        "Widened depth of field": replace(plain, depth_of_field=(near - far) / 3 + 0.01),
        "Pinhole between views": replace(plain, aperture=0, viewpoint=(-0.5, -0.5)),
        "Aperture 3": wide,
    }
    for name, camera in controls.items():
        yield Figure(name, milliseconds(camera), "ms")
        yield Figure("  while a slider moves", milliseconds(camera, preview=True), "ms")
    first = seconds(lambda: AllViews(lf, replace(depth)).render(wide, preview=True), 0, False)
    yield Figure("  its first frame on a new depth map", 1000 * first, "ms")
    if lf.aperture_radius >= 4 and min(lf.view_shape) > 2 * _BORDER:
        yield widening_figure(lf, device)


def widening_figure(lf: LightField, device: str | None) -> Figure:
    """Aperture 2 of the central 5×5 views, with their own depth, against the disc of the 9×9."""
    row, col = lf.centre
    central = LightField(lf.views[row - 2 : row + 3, col - 2 : col + 3].copy())
    depth = finish(Pipeline.of(central, device=device).disparity_job())
    engine, scores = AllViews(central, depth), []
    for focus in np.percentile(depth.disparity, [10, 90]).tolist():
        truth = reference_refocus(lf, focus, [(r, c) for r, c in np.argwhere(lf.disc(4)).tolist()])
        pictures = (engine.render(Camera(focus, aperture=aperture)) for aperture in (2, 1))
        scores.append([psnr(picture, truth, _BORDER) for picture in pictures])
    widened, own = np.mean(scores, 0).tolist()
    return Figure("The 9×9 aperture from the 5×5", widened, "dB", "the 5×5's own", own)


def _warp_affine_loop(lf: LightField, focus: float) -> np.ndarray:
    """The loop at its fastest: it shifts the stored integers, and only adds in floats."""
    views = np.argwhere(full_aperture(lf)).tolist()
    total = np.zeros(lf.views.shape[2:], np.float32)
    for row, col in views:
        cv2.accumulate(shift_view(lf.views[row, col], lf.offset((row, col)), focus), total)
    return total / (len(views) * np.iinfo(lf.views.dtype).max)
