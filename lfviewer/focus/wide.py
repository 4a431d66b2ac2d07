"""Apertures wider than the captured one: a model of the scene, corrected by the real views."""

from functools import lru_cache

import cv2
import numpy as np

from lfviewer.focus.aperture import lens_radius
from lfviewer.focus.bokeh import Opening
from lfviewer.focus.camera import Camera
from lfviewer.focus.defocus import Quality, defocused
from lfviewer.focus.points import PointScene
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.lightfield import LightField

_FINAL = Quality(widest=12, ratio=1.1, in_quadrants=True)
_DRAFT = Quality(widest=6, ratio=1.2, in_quadrants=False)
# The deviation by which the model's errors are blurred, as a share of the blur's radius.
_ERROR_SPREAD = 0.25


class WideLens:
    """Its pictures are float32, and in linear light if the camera averages that.

    `usable` is the mask of the views that may be averaged.
    """

    def __init__(self, lf: LightField, depth: DepthMap, usable: np.ndarray) -> None:
        self._lf = lf
        # One list for previews, and one for the picture at rest.
        self._points = lru_cache(2)(PointScene(lf, depth, usable).points)

    def draft(self, camera: Camera, shape: tuple[int, int]) -> np.ndarray:
        """The model alone, at any size."""
        points = self._points(shape, camera.linear_light)
        return defocused(points, camera, self._opening(camera), _DRAFT).picture

    def render(self, camera: Camera, weights: np.ndarray, captured: np.ndarray) -> np.ndarray:
        """`captured` is the camera's plain mean of the real views, by their `weights`.

        What the model misses of that, such as hair, gloss and a wrong outline, is put back: as it
        is where the picture is sharp, and blurred elsewhere.
        """
        points = self._points(self._lf.view_shape, camera.linear_light)
        wide = defocused(points, camera, self._opening(camera), _FINAL)
        views = Opening.of_views(weights, np.add(self._lf.centre, camera.viewpoint))
        error = captured - defocused(points, camera, views, _FINAL).picture
        # An outline in focus keeps its correction, though the depth map may be a pixel off.
        return wide.picture + _blurred(error, _ERROR_SPREAD * cv2.erode(wide.radius, None))

    def _opening(self, camera: Camera) -> Opening:
        return Opening.of_lens(lens_radius(self._lf, camera), camera.blades)


def _blurred(picture: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """Each pixel blurred by its own deviation, from a stack of ever wider box blurs."""
    wanted, stack, variance, side = deviations**2, picture, 0.0, 3
    while variance < wanted.max():
        added = (side**2 - 1) / 12
        share = ((wanted - variance) / added).clip(0, 1)
        stack = cv2.blur(stack, (side, side))
        picture = cv2.blendLinear(picture, stack, 1 - share, share)
        variance, side = variance + added, 2 * side - 1
    return picture
