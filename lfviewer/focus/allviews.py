"""The all-views engine: every camera control, on any grid."""

from dataclasses import replace
from math import ceil, prod, sqrt

import cv2
import numpy as np

from lfviewer.focus.aperture import (
    aperture_reach,
    aperture_weights,
    full_aperture,
    pinhole_weights,
    view_pitch,
    viewpoint_limits,
)
from lfviewer.focus.camera import Camera
from lfviewer.focus.infill import compose
from lfviewer.focus.pinhole import pinhole_picture, seen_disparity
from lfviewer.focus.rays import BANDING_STARTS, trace_layers
from lfviewer.focus.shift_sum import shifted_mean
from lfviewer.focus.surfaces import Surfaces
from lfviewer.lightfield import LightField
from lfviewer.pixels import linear_to_srgb, srgb_to_linear

# Samples (pixels times views) that two cores get through in about 20 ms.
_PREVIEW_SHIFTED_SAMPLES = 70e6
_PREVIEW_TRACED_SAMPLES = 4.2e6
_MOST_PREVIEW_VIEWS = 100
_BANDING_SHOWS = BANDING_STARTS + 0.15


class AllViews:
    """Renders on the CPU. With no `disparity`, the scene counts as lying at the focus."""

    def __init__(self, lf: LightField, disparity: np.ndarray | None = None) -> None:
        self.lf = lf
        self._surfaces = None if disparity is None else Surfaces(lf, disparity)
        self._reach = aperture_reach(lf)
        self._pitch = view_pitch(full_aperture(lf))

    def render(self, camera: Camera, preview: bool = False) -> np.ndarray:
        """float32 (height, width, 3) sRGB in 0..1. A `preview` may be smaller."""
        camera = self._within_grid(camera)
        openness = self._openness(camera)
        if openness == 0:
            return self._pinhole(camera)[0]
        picture = self._through_aperture(camera, preview)
        if openness < 1:
            sharp = cv2.resize(
                self._pinhole(camera)[0], picture.shape[1::-1], None, 0, 0, cv2.INTER_AREA
            )
            picture = cv2.addWeighted(picture, openness, sharp, 1 - openness, 0)
        return picture.clip(0, 1, out=picture)

    def views_used(self, camera: Camera) -> np.ndarray:
        """(rows, cols) mask of the views that show in the picture."""
        camera = self._within_grid(camera)
        if self._openness(camera):
            return self._aperture(camera) > 0
        return pinhole_weights(self.lf, camera.viewpoint) > 0

    def always_uses_depth(self, camera: Camera) -> bool:
        """Whether `camera` needs depth on any scene: to widen the focus, or to be between views."""
        camera = self._within_grid(camera)
        row, col = np.add(self.lf.centre, camera.viewpoint)
        on_a_view = row % 1 == 0 and col % 1 == 0 and self.lf.valid[int(row), int(col)]
        openness = self._openness(camera)
        return (openness < 1 and not on_a_view) or (openness > 0 and camera.depth_of_field > 0)

    def would_band(self, camera: Camera, far: float, near: float) -> bool:
        """Whether a scene between two disparities is defocused enough to need filling in."""
        tilt = abs(camera.tilt[0]) + abs(camera.tilt[1])
        defocus = max(near - camera.focus, camera.focus - far) + tilt
        return self._openness(camera) > 0 and defocus * self._pitch > _BANDING_SHOWS

    def _within_grid(self, camera: Camera) -> Camera:
        row, col = np.clip(camera.viewpoint, *viewpoint_limits(self.lf)).tolist()
        return replace(camera, viewpoint=(row, col))

    def _openness(self, camera: Camera) -> float:
        """An opening narrower than the views' pitch is a blend of that one and a pinhole."""
        if camera.all_in_focus or not self._reach:
            return 0.0
        return min(1.0, camera.aperture * max(1.0, self._reach / self._pitch))

    def _pinhole(self, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
        if self._surfaces:
            seen = seen_disparity(self._surfaces, camera.viewpoint, camera.focus)
        else:
            seen = np.full(self.lf.view_shape, camera.focus, np.float32)
        return pinhole_picture(self.lf, camera.viewpoint, camera.focus, seen, self._surfaces), seen

    def _aperture(self, camera: Camera) -> np.ndarray:
        radius = max(camera.aperture * self._reach, min(self._pitch, self._reach))
        return aperture_weights(self.lf, radius, camera.blades, camera.viewpoint)

    def _through_aperture(self, camera: Camera, preview: bool) -> np.ndarray:
        weights, pitch, surfaces = self._aperture(camera), self._pitch, self._surfaces
        widened = surfaces is not None and camera.depth_of_field > 0
        banded = surfaces is not None and self.would_band(camera, surfaces.far, surfaces.near)
        traced = widened or banded or any(camera.tilt)
        stride = 1
        if preview:
            budget = _PREVIEW_TRACED_SAMPLES if traced else _PREVIEW_SHIFTED_SAMPLES
            affordable_views = budget / prod(self.lf.view_shape)
            if np.count_nonzero(weights) > max(_MOST_PREVIEW_VIEWS, affordable_views):
                weights, pitch = self._every_second_view(weights), 2 * pitch
            stride = ceil(sqrt(np.count_nonzero(weights) / affordable_views))
        if traced or stride > 1:
            sharp = self._pinhole(camera) if widened else None
            if sharp and camera.linear_light:
                sharp = srgb_to_linear(sharp[0]), sharp[1]
            layers = trace_layers(self.lf, camera, weights, pitch, stride, surfaces, sharp)
            rows, cols = np.nonzero(weights)
            picture = compose(layers, stride, (np.ptp(rows) > 0, np.ptp(cols) > 0))
        else:
            picture = shifted_mean(self.lf, weights, camera.focus, camera.linear_light)
        return linear_to_srgb(picture) if camera.linear_light else picture

    def _every_second_view(self, weights: np.ndarray) -> np.ndarray:
        kept = np.s_[self.lf.centre[0] % 2 :: 2, self.lf.centre[1] % 2 :: 2]
        thinned = np.zeros_like(weights)
        thinned[kept] = weights[kept]
        return thinned / thinned.sum() if thinned.any() else weights
