"""The views that depth is estimated from."""

import cv2
import numpy as np

from lfviewer.depth.exposure import gain_map, with_gain
from lfviewer.depth.stacks import Star, choose_stars
from lfviewer.geometry.range import steps_from
from lfviewer.geometry.warping import Step
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_float, to_grey


class ReferenceViews:
    """A light field as seen from its reference: the centre, or the valid view nearest to it."""

    def __init__(self, lf: LightField) -> None:
        self.lf = lf
        self.reference = lf.reference_view
        self.stars = choose_stars(steps_from(lf, self.reference))
        self._resized: dict[tuple[Step, tuple[int, ...]], np.ndarray] = {}

    def _view(self, step: Step) -> np.ndarray:
        return self.lf.views[self.reference[0] + step[0], self.reference[1] + step[1]]

    def _at(self, step: Step, shape: tuple[int, ...]) -> np.ndarray:
        view = self._view(step)
        if shape == self.lf.view_shape:
            return view
        if (step, shape) not in self._resized:
            self._resized[step, shape] = cv2.resize(view, shape[::-1], interpolation=cv2.INTER_AREA)
        return self._resized[step, shape]

    def fingerprint(self) -> list[np.ndarray]:
        """Every view that a star may read."""
        steps = {(0, 0)}.union(*(star.steps for star in self.stars))
        return [self._view(step) for step in sorted(steps)]

    def colour(self, shape: tuple[int, int]) -> np.ndarray:
        return to_float(self._at((0, 0), shape)).transpose(2, 0, 1).copy()

    def grey(self, star: Star, shape: tuple[int, ...] | None = None) -> dict[Step, np.ndarray]:
        """The star's views and the reference, by default at full size."""
        shape = shape or self.lf.view_shape
        return {step: to_grey(self._at(step, shape)) for step in {(0, 0), *star.steps}}

    def evened(
        self, star: Star, shape: tuple[int, int], rough: np.ndarray
    ) -> dict[Step, np.ndarray]:
        """Those grey views, evened out in brightness with the help of a small, rough map."""
        small, planes = self.grey(star, rough.shape), self.grey(star, shape)
        disparity = rough * (rough.shape[1] / self.lf.view_shape[1])
        for step in set(star.steps):
            planes[step] = with_gain(
                planes[step], gain_map(small[step], step, small[0, 0], disparity)
            )
        return planes
