"""Edits applied to a light field, a picture or a depth map, with no project at hand."""

import numpy as np

from lfviewer.editing.edits import Edits
from lfviewer.geometry.warping import Offset
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from lfviewer.pipeline import Pipeline


def apply_edits(
    source: LightField, edits: Edits, disparity: np.ndarray | None = None
) -> LightField:
    """The edited light field. `disparity` is the source's, estimated if the edits need it."""
    if edits == Edits():
        return source
    return finish(Pipeline.of(source, disparity).changed(edits=edits).light_field_job())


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
    return (
        Pipeline.of(source, disparity).changed(edits=edits).compositor.picture(picture, viewpoint)
    )


def edit_disparity(disparity: np.ndarray, source: LightField, edits: Edits) -> np.ndarray:
    """The edited light field's disparity map from the source's, with no new estimate."""
    return finish(Pipeline.of(source, disparity).changed(edits=edits).disparity_job()).disparity
