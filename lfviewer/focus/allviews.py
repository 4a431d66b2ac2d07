"""The all-views engine."""

import numpy as np

from lfviewer.focus.camera import Camera
from lfviewer.focus.reference import reference_refocus
from lfviewer.lightfield import LightField


class AllViews:
    def __init__(self, lf: LightField, disparity: np.ndarray | None = None) -> None:
        self.lf = lf

    def render(self, camera: Camera, preview: bool = False) -> np.ndarray:
        return reference_refocus(self.lf, camera.focus)
