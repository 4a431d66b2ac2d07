"""The detail engine's picture: the lens's, with the restored one wherever the blur is slight."""

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from lfviewer.errors import InputError
from lfviewer.focus.aperture import lens_radius, within_grid
from lfviewer.focus.camera import MOST_PIXELS, Camera
from lfviewer.focus.pinhole import Surfaces, pinhole
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.resampling import resize
from lfviewer.geometry.visibility import view_disparity
from lfviewer.geometry.warping import positions, sample, warp_view
from lfviewer.jobs import Job, finish, with_cpu_fallback
from lfviewer.lightfield import LightField

if TYPE_CHECKING:
    import torch

_MOST_VIEWS = 81
# Radii of the blur circle, in pixels of a view.
_UNSEEN_BLUR, _FULL_BLUR = 0.25, 1.0
_SPREADING_BLUR = 1.5
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Detail:
    """With no `depth`, only the centre view is restored, and the scene lies at the focus."""

    def __init__(
        self,
        lf: LightField,
        depth: DepthMap | None,
        device: "torch.device | str | None" = None,
        weights: str | Path | None = None,
    ) -> None:
        self.depth, self._lf, self._device, self._weights = depth, lf, device, weights
        nearest = sorted(lf.valid_views(), key=lambda view: math.dist(view, lf.centre))
        self._nearest = nearest[: _MOST_VIEWS if depth else 1]
        self.views = np.zeros(lf.grid, bool)
        self.views[*np.transpose(self._nearest)] = True
        self._restored: dict[int, np.ndarray] = {}

    def restored_job(self, scale: int) -> Job[np.ndarray]:
        """The centre's picture, sharp and clean. It is kept, so other cameras come quickly."""
        if scale not in self._restored:
            check_enlargement(self._lf, scale)
            from lfviewer.focus.detailnet import restore_job

            lf, depth = self._lf, self.depth or DepthMap(np.zeros(self._lf.view_shape))
            centre = pinhole(lf, Camera(), Surfaces(lf, depth), lf.view_shape).picture
            others = {lf.offset(v): lf.views[v] for v in self._nearest if v != lf.centre}
            job = partial(restore_job, centre, depth.disparity, others, scale, self._weights)
            self._restored[scale] = yield from with_cpu_fallback(job, self._device)
        return self._restored[scale]

    def added_to(self, picture: np.ndarray, camera: Camera) -> np.ndarray:
        """The all-views engine's `picture` of `camera`, at its scale and with the detail."""
        restored, camera = finish(self.restored_job(camera.scale)), within_grid(self._lf, camera)
        flat = np.full(self._lf.view_shape, camera.focus, np.float32)
        disparity, share = self.depth.disparity if self.depth else flat, np.ones_like(flat)
        if any(camera.viewpoint):
            restored, disparity, share = _moved(restored, disparity, camera)
        if radius := lens_radius(self._lf, camera):
            share *= _sharp_share(disparity, camera, radius)
        if share.min() == 1:
            return restored.copy()
        share = cv2.resize(cv2.GaussianBlur(share, (3, 3), 0.6), restored.shape[1::-1])
        blended = cv2.blendLinear(restored, resize(picture, restored.shape), share, 1 - share)
        return blended.clip(0, 1, out=blended)


def check_enlargement(lf: LightField, scale: int) -> None:
    height, width = (side * scale for side in lf.view_shape)
    if scale > 1 and height * width > MOST_PIXELS:
        most = MOST_PIXELS // 10**6
        raise InputError(f"a picture of {width}×{height} is beyond the limit of {most} megapixels")


def _moved(
    restored: np.ndarray, disparity: np.ndarray, camera: Camera
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both as the viewpoint sees them, and 1 where the centre sees the same."""
    (down, right), scale = camera.viewpoint, len(restored) // len(disparity)
    defocus = disparity - np.float32(camera.focus)
    seen = view_disparity(defocus, (down, right))
    y, x = positions(seen, (-down, -right))
    met = sample(defocus, y, x, cv2.INTER_NEAREST)
    in_frame = (y > -1) & (y < len(seen)) & (x > -1) & (x < seen.shape[1])
    shared = in_frame & (np.abs(met - seen) * np.hypot(down, right) < 1)
    # An outline's pixels hold both surfaces, and would drag one of them along.
    steps = cv2.morphologyEx(seen, cv2.MORPH_GRADIENT, None) * np.hypot(down, right)
    shared = cv2.erode((shared & (steps < 1)).astype(np.float32), None)
    large = cv2.resize(seen * scale, restored.shape[1::-1])
    moved = warp_view(restored, (-down, -right), large, cv2.INTER_CUBIC).clip(0, 1)
    return moved, seen + np.float32(camera.focus), shared


def _sharp_share(disparity: np.ndarray, camera: Camera, radius: float) -> np.ndarray:
    y, x = (np.arange(side, dtype=np.float32) for side in disparity.shape)
    focus, reach = camera.focus_at(y[:, None], x, disparity.shape), camera.depth_of_field / 2

    def blur(surface: np.ndarray) -> np.ndarray:
        defocus = surface - focus
        return (defocus - defocus.clip(-reach, reach)) * np.float32(radius)

    # An outline's pixels hold some of what is behind it, which must not stay sharp as a fringe.
    own = blur(disparity)
    most = np.maximum(np.abs(own), np.abs(blur(cv2.erode(disparity, _CROSS))))
    share = np.exp(-np.square(np.maximum(most - _UNSEEN_BLUR, 0) / _FULL_BLUR))
    # A blurred foreground spreads over what is sharp behind it.
    cover, size, widest = np.zeros_like(own), _SPREADING_BLUR, min(own.max(), max(own.shape))
    while size < widest:
        band = ((own > size) & (own <= 2 * size)).astype(np.float32)
        cover += cv2.blur(band, (2 * round(1.5 * size) + 1,) * 2)
        size *= 2
    return share * (1 - 4 * cover).clip(0)
