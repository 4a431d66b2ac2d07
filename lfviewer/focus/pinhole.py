"""The sharp picture from any viewpoint, between views too."""

import cv2
import numpy as np

from lfviewer.focus.aperture import pinhole_weights
from lfviewer.focus.surfaces import Surfaces
from lfviewer.geometry.visibility import view_disparity
from lfviewer.geometry.warping import Offset, displacement, positions
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float

_HIDDEN_WEIGHT = 0.02
_OUT_OF_FRAME_WEIGHT = 1e-8
_CENTRE_WEIGHT = 1e-4


def seen_disparity(surfaces: Surfaces, viewpoint: Offset, focus: float) -> np.ndarray:
    """The disparity map from `viewpoint`, framed so that points at `focus` have not moved."""
    if not any(viewpoint):
        return surfaces.disparity
    return view_disparity(surfaces.disparity - np.float32(focus), viewpoint) + np.float32(focus)


def pinhole_picture(
    lf: LightField, viewpoint: Offset, focus: float, seen: np.ndarray, surfaces: Surfaces | None
) -> np.ndarray:
    """float32 sRGB blend of the views around `viewpoint`, each warped by the `seen` disparity."""
    weights = pinhole_weights(lf, viewpoint)
    if any(viewpoint):
        # Framing on the focus uncovers a margin, which the centre sees.
        weights[lf.nearest_valid(*lf.centre)] += _CENTRE_WEIGHT
    picture = np.zeros(lf.views.shape[2:], np.float32)
    counted = np.zeros(lf.view_shape, np.float32)
    for row, col in np.argwhere(weights).tolist():
        warped, trust = _warped(lf, (row, col), viewpoint, focus, seen, surfaces)
        # blendLinear adds 1e-5 to its divisor, which must stay negligible.
        trust *= weights[row, col] / _OUT_OF_FRAME_WEIGHT**1.5
        cv2.blendLinear(picture, warped, counted, trust, dst=picture)
        counted += trust
    return picture.clip(0, 1, out=picture)


def _warped(
    lf: LightField,
    view: ViewIndex,
    viewpoint: Offset,
    focus: float,
    seen: np.ndarray,
    surfaces: Surfaces | None,
) -> tuple[np.ndarray, np.ndarray]:
    """One view as the viewpoint would see it, and how far to trust each of its pixels."""
    offset = lf.offset(view)
    apart = offset[0] - viewpoint[0], offset[1] - viewpoint[1]
    y, x = positions(seen, apart)
    framing = displacement(focus, viewpoint)
    y += framing[0]
    x += framing[1]
    warped = cv2.remap(lf.views[view], x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    height, width = lf.view_shape
    trust = np.ones(lf.view_shape, np.float32)
    if surfaces:
        wanted = np.zeros(lf.grid, bool)
        wanted[view] = True
        cells = (x + 0.5) / surfaces.scale - 0.5, (y + 0.5) / surfaces.scale - 0.5
        level = cv2.remap(
            surfaces.levels(wanted)[view], *cells, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE
        )
        front = np.float32(surfaces.far) + np.float32(surfaces.step) * level
        trust[(front - seen) * float(np.hypot(*apart)) > 1] = _HIDDEN_WEIGHT
    trust[(y < -1) | (y > height) | (x < -1) | (x > width)] = _OUT_OF_FRAME_WEIGHT
    return to_float(warped), trust
