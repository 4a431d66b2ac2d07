"""Edits applied to a light field, a picture or a depth map, with no project at hand."""

import numpy as np

from lfviewer.editing.compositing import Compositor, rounded
from lfviewer.editing.edits import Edits, Tone
from lfviewer.editing.framing import Framing
from lfviewer.editing.project import Project
from lfviewer.formats import fit_disparity
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.warping import Offset
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from lfviewer.pipeline import Pipeline, white_balance_job
from lfviewer.pixels import to_float


def apply_edits(
    source: LightField, edits: Edits, disparity: np.ndarray | None = None
) -> LightField:
    """The edited light field. `disparity` is the source's, estimated if the edits need it."""
    if edits == Edits():
        return source
    pipeline = Pipeline.of(source).changed(edits=edits)
    if disparity is not None and pipeline.views_need_depth:
        pipeline = Pipeline.of(source, disparity).changed(edits=edits)
    elif disparity is not None and np.shape(disparity) != source.view_shape:
        fit_disparity(disparity, source)  # only checked: adopting it would slow the quick edits
    edited = finish(pipeline.light_field_job())
    return edited.with_views(source.views.copy()) if edited.views is source.views else edited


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
    is_float = picture.dtype.kind == "f"
    depth = None if disparity is None else DepthMap(fit_disparity(disparity, source))
    compositor = Compositor(Framing(source, edits), Project(None, edits=edits), depth)
    pixels = rounded(picture, np.uint16) if is_float else picture
    edited = compositor.picture(pixels, (viewpoint[0], viewpoint[1]))
    return to_float(edited) if is_float else edited


def white_balance(lf: LightField, x: int, y: int) -> Tone:
    """The temperature and tint that make the centre view grey around a pixel."""
    return finish(white_balance_job(Pipeline.of(lf), (x, y)))


def edit_disparity(disparity: np.ndarray, source: LightField, edits: Edits) -> np.ndarray:
    """The edited light field's disparity map from the source's, with no new estimate."""
    return finish(Pipeline.of(source, disparity).changed(edits=edits).disparity_job()).disparity
