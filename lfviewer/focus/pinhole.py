"""The sharp picture from any viewpoint, between views too."""

from typing import NamedTuple

import cv2
import numpy as np

from lfviewer.focus.aperture import pinhole_weights
from lfviewer.focus.camera import Camera
from lfviewer.focus.surfaces import Surfaces
from lfviewer.geometry.visibility import view_disparity
from lfviewer.geometry.warping import displacement, positions
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float

# How far to trust a view's pixel. All stay well above the 1e-5 that blendLinear adds to them.
_SEEN, _HIDDEN, _OUT_OF_FRAME = 1e18, 2e16, 1e12
_CENTRE_WEIGHT = 1e-4


class Sharp(NamedTuple):
    picture: np.ndarray
    """float32 sRGB."""
    disparity: np.ndarray


def pinhole(
    lf: LightField, camera: Camera, surfaces: Surfaces | None, shape: tuple[int, int]
) -> Sharp:
    """Blend the views around the viewpoint into a picture of `shape`, each warped by depth.

    It is framed so that points at the focus lie where the centre view has them.
    """
    seen = _seen_disparity(lf, camera, surfaces, shape)
    if not any(camera.viewpoint) and lf.valid[lf.centre]:
        centre = cv2.resize(lf.views[lf.centre], shape[::-1], interpolation=cv2.INTER_AREA)
        return Sharp(to_float(centre), seen)
    weights = pinhole_weights(lf, camera.viewpoint)
    # That framing uncovers a margin, which the centre may see.
    weights[lf.reference_view] += _CENTRE_WEIGHT
    picture, counted = np.zeros((*shape, 3), np.float32), np.zeros(shape, np.float32)
    for row, col in np.argwhere(weights).tolist():
        warped, trust = _warped(lf, (row, col), weights[row, col], camera, seen, surfaces)
        cv2.blendLinear(picture, warped, counted, trust, dst=picture)
        counted += trust
    return Sharp(picture, seen)


def _seen_disparity(
    lf: LightField, camera: Camera, surfaces: Surfaces | None, shape: tuple[int, int]
) -> np.ndarray:
    if surfaces is None:
        return np.full(shape, camera.focus, np.float32)
    disparity = cv2.resize(surfaces.disparity, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    if not any(camera.viewpoint):
        return disparity
    focus, shrink = np.float32(camera.focus), lf.view_shape[1] / shape[1]
    return view_disparity((disparity - focus) / shrink, camera.viewpoint) * shrink + focus


def _warped(
    lf: LightField,
    view: ViewIndex,
    weight: float,
    camera: Camera,
    seen: np.ndarray,
    surfaces: Surfaces | None,
) -> tuple[np.ndarray, np.ndarray]:
    """One view as the viewpoint would see it, and how far to trust each of its pixels."""
    (height, width), offset = lf.view_shape, lf.offset(view)
    apart = offset[0] - camera.viewpoint[0], offset[1] - camera.viewpoint[1]
    shrink_y, shrink_x = height / seen.shape[0], width / seen.shape[1]
    y, x = positions(seen, (apart[0] / shrink_y, apart[1] / shrink_x))
    down, across = displacement(camera.focus, camera.viewpoint)
    y, x = y * shrink_y + (down + (shrink_y - 1) / 2), x * shrink_x + (across + (shrink_x - 1) / 2)
    warped = cv2.remap(lf.views[view], x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    trust = np.full(seen.shape, weight * _SEEN, np.float32)
    if surfaces:
        trust[(surfaces.met(view, y, x) - seen) * float(np.hypot(*apart)) > 1] = weight * _HIDDEN
    # Where no view reaches, the one that comes closest is mirrored outwards.
    overshoot = np.maximum(abs(y - height / 2) - height / 2, abs(x - width / 2) - width / 2)
    outside = overshoot > 1
    trust[outside] = _OUT_OF_FRAME / overshoot[outside] ** 3
    return to_float(warped), trust
