"""The detail engine's times, and its gains on reduced and on noisy views."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image

from lfviewer.bench.figures import Figure, seconds
from lfviewer.focus.camera import Camera
from lfviewer.focus.renderer import FocusRenderer
from lfviewer.geometry.resampling import reduced
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from lfviewer.pipeline import Pipeline
from lfviewer.pixels import to_float, to_grey, to_integer
from lfviewer.scores import psnr

_BORDER, _NOISE_BORDER = 12, 6
_NOISE = 20 / 255


def measure(lf: LightField, device: str | None = None) -> Iterator[Figure]:
    depth = finish(Pipeline.of(lf, device=device).disparity_job())

    def renderer(scale: int) -> FocusRenderer:
        fresh = FocusRenderer(lf, device)
        fresh.set_disparity(depth)
        fresh.render(Camera(depth.subject(), scale=scale))
        return fresh

    for scale in (2, 4):
        yield Figure(f"A {scale}× picture, depth known", seconds(partial(renderer, scale), 2), "s")
        other = partial(renderer(scale).render, Camera(depth.subject() + 0.1, scale=scale))
        yield Figure("  another focus", seconds(other, 0.3), "s")
    if min(lf.view_shape) > 4 * _BORDER:
        for radius, scale in ((2, 2), (4, 2), (2, 4)):
            if lf.aperture_radius >= radius:
                yield enlargement_figure(lf, radius, scale, device)
        if lf.aperture_radius >= 4:
            yield denoising_figure(lf, device)


def enlargement_figure(lf: LightField, radius: int, scale: int, device: str | None) -> Figure:
    """The central views are reduced and rounded to 8 bits. The score is the luma's PSNR."""
    height, width = (side // scale * scale for side in lf.view_shape)
    views = _central(lf, radius)[:, :, :height, :width]
    small = np.array([[to_integer(reduced(to_float(v), scale)) for v in row] for row in views])
    truth = to_grey(views[radius, radius])
    centre = Image.fromarray(to_grey(small[radius, radius]))
    bicubic = np.asarray(centre.resize((width, height), Image.Resampling.BICUBIC))
    ours = to_grey(_restored(small, scale, device))
    name = f"{scale}× from {len(views)}×{len(views)} reduced views"
    return Figure(name, psnr(ours, truth, _BORDER), "dB", "bicubic", psnr(bicubic, truth, _BORDER))


def denoising_figure(lf: LightField, device: str | None) -> Figure:
    views, rng = _central(lf, 4), np.random.default_rng(0)
    noisy = np.array(
        [to_integer(to_float(r) + _NOISE * rng.standard_normal(r.shape, np.float32)) for r in views]
    )
    ours, one = (
        psnr(p, views[4, 4], _NOISE_BORDER) for p in (_restored(noisy, 1, device), noisy[4, 4])
    )
    return Figure("9×9 views with noise of 20 levels", ours, "dB", "one view", one)


def _central(lf: LightField, radius: int) -> np.ndarray:
    row, col = lf.centre
    return lf.views[row - radius : row + radius + 1, col - radius : col + radius + 1]


def _restored(views: np.ndarray, scale: int, device: str | None) -> np.ndarray:
    camera = Camera(engine="detail", all_in_focus=True, scale=scale)
    return finish(Pipeline.of(LightField(views), None, device, camera).picture_job()).image
