"""The all-views engine: every camera control, on any grid."""

from functools import cached_property
from math import ceil, prod, sqrt

import cv2
import numpy as np

from lfviewer.focus.aperture import (
    aperture_reach,
    aperture_weights,
    evenly_bright,
    full_aperture,
    pinhole_weights,
    stand_in_weights,
    view_pitch,
    within_grid,
)
from lfviewer.focus.camera import Camera
from lfviewer.focus.pinhole import PinholeView, Surfaces, pinhole
from lfviewer.focus.rays import BANDING_STARTS, compose, trace_layers
from lfviewer.focus.shift_sum import shifted_mean
from lfviewer.focus.wide import WideLens
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.resampling import resize
from lfviewer.lightfield import LightField
from lfviewer.pixels import linear_to_srgb, srgb_to_linear

# What two cores get through in about 20 ms. A sample is one pixel of one view.
_PREVIEW_SHIFTED_SAMPLES = 70e6
_PREVIEW_TRACED_SAMPLES = 4.2e6
_PREVIEW_PINHOLE_PIXELS = 3e5
_PREVIEW_WIDE_PIXELS = 2e5
_MOST_PREVIEW_VIEWS = 100
_BANDING_SHOWS = BANDING_STARTS + 0.15
# Up to this aperture, the captured one's picture fades into the wide lens's.
_FULLY_WIDE = 1.2


class AllViews:
    """Renders on the CPU. With no `depth`, the scene counts as lying at the focus."""

    def __init__(self, lf: LightField, depth: DepthMap | None = None) -> None:
        self.lf, self.depth = lf, depth
        self._surfaces = None if depth is None else Surfaces(lf, depth)
        self._reach = aperture_reach(lf)
        self._pitch = view_pitch(full_aperture(lf))

    def render(self, camera: Camera, preview: bool = False) -> np.ndarray:
        """float32 (height, width, 3) sRGB in 0..1. A `preview` may be smaller."""
        camera = within_grid(self.lf, camera)
        share = self._aperture_share(camera)
        if share == 0:
            shape = self._shape(_PREVIEW_PINHOLE_PIXELS if preview else np.inf)
            picture = self._sharp(camera, shape).picture
        elif self._is_wide(camera):
            picture = self._through_wide_lens(camera, preview)
        else:
            picture = self._through_aperture(camera, preview)
        if 0 < share < 1:
            sharp = self._sharp(camera, picture.shape[:2]).picture
            picture = cv2.addWeighted(picture, share, sharp, 1 - share, 0)
        return picture.clip(0, 1, out=picture)

    def views_used(self, camera: Camera) -> np.ndarray:
        """(rows, cols) mask of the views that show in the picture."""
        camera = within_grid(self.lf, camera)
        if self._is_wide(camera):
            return stand_in_weights(self.lf, camera, self._evenly_bright) > 0
        if self._aperture_share(camera):
            return self._aperture(camera) > 0
        return pinhole_weights(self.lf, camera.viewpoint) > 0

    def always_uses_depth(self, camera: Camera) -> bool:
        """Whether `camera` needs depth on any scene: to widen lens or focus, or between views."""
        camera = within_grid(self.lf, camera)
        row, col = np.add(self.lf.centre, camera.viewpoint).tolist()
        on_a_view = row % 1 == 0 and col % 1 == 0 and bool(self.lf.valid[int(row), int(col)])
        share = self._aperture_share(camera)
        widened = camera.depth_of_field > 0 or camera.aperture > 1
        return (share < 1 and not on_a_view) or (share > 0 and widened)

    def would_band(self, camera: Camera, far: float, near: float) -> bool:
        """Whether a scene between two disparities is defocused enough to need filling in."""
        tilt = abs(camera.tilt[0]) + abs(camera.tilt[1])
        defocus = max(near - camera.focus, camera.focus - far) + tilt
        return self._aperture_share(camera) > 0 and defocus * self._pitch > _BANDING_SHOWS

    @cached_property
    def _packed(self) -> LightField:
        """The kernels read one block of memory, so views that slice another array are copied."""
        return self.lf.with_views(np.ascontiguousarray(self.lf.views))

    @cached_property
    def _evenly_bright(self) -> np.ndarray:
        return evenly_bright(self.lf)

    @cached_property
    def _wide_lens(self) -> WideLens:
        assert self.depth
        return WideLens(self.lf, self.depth, self._evenly_bright)

    def _is_wide(self, camera: Camera) -> bool:
        return camera.aperture > 1 and self._aperture_share(camera) > 0 and bool(self.depth)

    def _aperture_share(self, camera: Camera) -> float:
        """An aperture narrower than the views' pitch is a blend of that one and a pinhole."""
        if camera.all_in_focus or not self._reach:
            return 0.0
        return min(1.0, camera.aperture * max(1.0, self._reach / self._pitch))

    def _shape(self, most_pixels: float) -> tuple[int, int]:
        """The views' shape, divided by the least whole number that brings it within a budget."""
        height, width = self.lf.view_shape
        shrink = max(1, ceil(sqrt(height * width / most_pixels)))
        return max(1, height // shrink), max(1, width // shrink)

    def _sharp(self, camera: Camera, shape: tuple[int, int]) -> PinholeView:
        return pinhole(self.lf, camera, self._surfaces, shape)

    def _aperture(self, camera: Camera) -> np.ndarray:
        radius = max(min(camera.aperture, 1) * self._reach, min(self._pitch, self._reach))
        return aperture_weights(self.lf, radius, camera.blades, camera.viewpoint)

    def _through_aperture(self, camera: Camera, preview: bool) -> np.ndarray:
        weights, pitch, shape = self._aperture(camera), self._pitch, self.lf.view_shape
        traced = self._needs_tracing(camera)
        if preview:
            slow = traced or camera.linear_light
            samples = _PREVIEW_TRACED_SAMPLES if slow else _PREVIEW_SHIFTED_SAMPLES
            if np.count_nonzero(weights) > max(_MOST_PREVIEW_VIEWS, samples / prod(shape)):
                weights, pitch = self._every_second_view(weights), 2 * pitch
            if np.count_nonzero(weights) * prod(shape) > samples:
                shape = self._shape(_PREVIEW_TRACED_SAMPLES / np.count_nonzero(weights))
        if traced or shape != self.lf.view_shape:
            picture = self._traced(camera, weights, pitch, shape)
        else:
            picture = shifted_mean(self._packed, weights, camera.focus, camera.linear_light)
        return linear_to_srgb(picture) if camera.linear_light else picture

    def _through_wide_lens(self, camera: Camera, preview: bool) -> np.ndarray:
        share = (camera.aperture - 1) / (_FULLY_WIDE - 1)
        if preview:
            picture = self._wide_lens.draft(camera, self._shape(_PREVIEW_WIDE_PIXELS))
        else:
            weights = stand_in_weights(self.lf, camera, self._evenly_bright)
            if any(camera.tilt) or camera.depth_of_field:
                # With no pitch, no gaps are filled, as none are in the model of these views.
                captured = self._traced(camera, weights, 0, self.lf.view_shape)
            else:
                captured = shifted_mean(self._packed, weights, camera.focus, camera.linear_light)
            picture = self._wide_lens.render(camera, weights, captured)
        if camera.linear_light:
            picture = linear_to_srgb(picture)
        if share >= 1:
            return picture
        narrow = self._through_aperture(camera, preview)
        return cv2.addWeighted(resize(picture, narrow.shape), share, narrow, 1 - share, 0)

    def _needs_tracing(self, camera: Camera) -> bool:
        if any(camera.tilt) or self._surfaces is None:
            return any(camera.tilt)
        banded = self.would_band(camera, self._surfaces.far, self._surfaces.near)
        return banded or camera.depth_of_field > 0

    def _traced(
        self, camera: Camera, weights: np.ndarray, pitch: float, shape: tuple[int, int]
    ) -> np.ndarray:
        sharp = self._sharp(camera, shape) if self._surfaces and camera.depth_of_field else None
        if sharp and camera.linear_light:
            sharp = PinholeView(srgb_to_linear(sharp.picture), sharp.disparity)
        layers = trace_layers(self._packed, camera, weights, pitch, shape, self._surfaces, sharp)
        rows, cols = np.nonzero(weights)
        shrink = self.lf.view_shape[1] / shape[1]
        return compose(layers, shrink, (len(set(rows)) > 1, len(set(cols)) > 1))

    def _every_second_view(self, weights: np.ndarray) -> np.ndarray:
        kept = np.s_[self.lf.centre[0] % 2 :: 2, self.lf.centre[1] % 2 :: 2]
        thinned = np.zeros_like(weights)
        thinned[kept] = weights[kept]
        return thinned / thinned.sum() if thinned.any() else weights
