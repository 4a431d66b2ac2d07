"""Applying edits to a whole light field, to one picture or to a disparity map."""

import cv2
import numpy as np

from lfviewer.editing.edits import Edits
from lfviewer.editing.evening import Evener
from lfviewer.editing.framing import Framing
from lfviewer.editing.tone import apply_tone, apply_zone
from lfviewer.errors import InputError
from lfviewer.focus.renderer import disparity_job
from lfviewer.formats.limits import check_size
from lfviewer.geometry.resampling import rescale
from lfviewer.geometry.warping import Offset, displacement
from lfviewer.jobs import Job, finish, in_threads, portion
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float


def apply_edits(
    source: LightField, edits: Edits, disparity: np.ndarray | None = None
) -> LightField:
    """The edited light field. `disparity` is the source's, estimated if the edits need it."""
    return finish(apply_edits_job(source, edits, disparity))


def apply_edits_job(
    source: LightField, edits: Edits, disparity: np.ndarray | None = None, device: str | None = None
) -> Job[LightField]:
    if edits == Edits():
        return source
    framing = Framing(source, edits)
    if disparity is not None and not (
        disparity.shape == source.view_shape and np.isfinite(disparity).all()
    ):
        raise InputError(f"disparity must be finite and have one view's shape {source.view_shape}")
    name = source.origin.path if source.origin else "the light field"
    check_size(f"{name}, as edited", framing.grid, framing.view_shape, source.views.itemsize)
    start = 0.7 if edits.needs_depth and disparity is None else 0.0
    if start:
        disparity = yield from portion(disparity_job(source, device=device), 0, start)
    return (yield from portion(_edit_views(_ViewEditor(framing, disparity)), start, 1))


def edit_picture(
    picture: np.ndarray,
    source: LightField,
    edits: Edits,
    disparity: np.ndarray | None = None,
    viewpoint: Offset = (0, 0),
) -> np.ndarray:
    """A preview: one view or refocused picture of `source`, seen from `viewpoint`, as edited.

    `picture` may be of reduced size, and keeps its type. Evening out does not show here, and
    zones only once the source's `disparity` is given.
    """
    if picture.dtype.kind == "f":
        pixels = cv2.multiply(picture, (65535,) * 3, dtype=cv2.CV_16U)
        return to_float(edit_picture(pixels, source, edits, disparity, viewpoint))
    if picture.shape[:2] != source.view_shape:
        picture = cv2.resize(picture, source.view_shape[::-1], interpolation=cv2.INTER_LINEAR)
    framing = Framing(source, edits)
    depth = None
    if disparity is not None and edits.active_zones:
        depth = framing.cut_disparity(disparity, viewpoint)
    return np.ascontiguousarray(_develop(framing.cut(picture, viewpoint), edits, depth))


def edit_disparity(disparity: np.ndarray, source: LightField, edits: Edits) -> np.ndarray:
    """The edited light field's disparity map from the source's, with no new estimate."""
    return Framing(source, edits).disparity(disparity)


def edit_map(values: np.ndarray, source: LightField, edits: Edits) -> np.ndarray:
    """Any other float map of the centre view, such as confidence, framed like the pictures."""
    framing = Framing(source, edits)
    return rescale(framing.cut(values, framing.centre_camera), edits.scale).copy()


class _ViewEditor:
    def __init__(self, framing: Framing, disparity: np.ndarray | None) -> None:
        self.framing, self._disparity = framing, disparity
        self._evener = None
        if disparity is not None and framing.edits.even_out:
            self._evener = Evener(framing.source, disparity)

    def view(self, view: ViewIndex) -> np.ndarray:
        framing, edits = self.framing, self.framing.edits
        camera, nearest = framing.camera(view), framing.source_view(view)
        picture = self._evener.view(nearest) if self._evener else framing.source.views[nearest]
        depth = parallax = None
        if self._disparity is not None and (edits.straighten or edits.active_zones):
            depth = framing.cut_disparity(self._disparity, camera)
        if depth is not None and edits.straighten:
            # The straightened camera stands between the real ones: depth bridges the gap.
            d_row, d_col = framing.source.offset(nearest)
            parallax = displacement(depth, (d_row - camera[0], d_col - camera[1]))
        return _develop(framing.cut(picture, camera, parallax), edits, depth)


def _edit_views(editor: _ViewEditor) -> Job[LightField]:
    framing, source = editor.framing, editor.framing.source
    views = np.empty((*framing.grid, *framing.view_shape, 3), source.views.dtype)

    def fill(view: ViewIndex) -> None:
        views[view] = editor.view(view)

    yield from in_threads("Applying edits", fill, list(np.ndindex(framing.grid)))
    return framing.light_field(views)


def _develop(picture: np.ndarray, edits: Edits, disparity: np.ndarray | None) -> np.ndarray:
    picture = apply_tone(rescale(picture, edits.scale), edits.tone)
    if disparity is not None and edits.active_zones:
        disparity = rescale(disparity, edits.scale)
        for zone in edits.active_zones:
            picture = apply_zone(picture, zone, disparity)
    return picture
