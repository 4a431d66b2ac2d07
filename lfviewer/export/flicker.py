"""The flicker check: a video that walks through the views, alone or beside other results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from lfviewer.errors import InputError
from lfviewer.export import Route
from lfviewer.export.routes import route_views
from lfviewer.export.targets import checked_target
from lfviewer.export.video import VIDEO_SUFFIXES, check_timing, video_job
from lfviewer.focus.renderer import disparity_job
from lfviewer.geometry.visibility import visibility
from lfviewer.geometry.warping import warp_view
from lfviewer.jobs import Job, Progress, portion
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_integer

MAX_SIDE_BY_SIDE = 3
_DEPTH_SHARE = 0.3
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def flicker_video_job(
    fields: Sequence[LightField],
    path: str | Path,
    *,
    route: Route = "double-snake",
    labels: Sequence[str] = (),
    compensate: bool = False,
    disparity: np.ndarray | None = None,
    fps: float | None = None,
    overwrite: bool = False,
) -> Job[Path]:
    """One frame a view, with `fields` side by side above their `labels`. The original goes first.

    With `compensate` each view is warped to the centre, so that a perfect result stands still.
    That uses the first field's ground truth, else `disparity`, else an estimate.
    """
    path = checked_target(path, VIDEO_SUFFIXES, overwrite, *fields)
    shared = _shared_views(fields, labels)
    views = route_views(shared, route)
    fps = min(max(2 * max(shared.grid), 6), 30) if fps is None else fps
    check_timing(max(len(views), 2), fps)
    yield Progress("Preparing the video", 0.0)
    steadied, start = None, 0.0
    if compensate:
        known = disparity if shared.ground_truth is None else shared.ground_truth
        disparity = yield from portion(disparity_job(fields[0], known), 0, _DEPTH_SHARE)
        steadied, start = _Steadied(fields, shared, np.nan_to_num(disparity)), _DEPTH_SHARE
    captions = [_captions(labels, *shared.view_shape)] if labels else []

    def draw(view: ViewIndex) -> np.ndarray:
        row = steadied.at(view) if steadied else [lf.views[view] for lf in fields]
        return np.vstack([np.hstack([to_integer(picture) for picture in row]), *captions])

    return (yield from portion(video_job(path, views, draw, fps, overwrite), start, 1))


def _shared_views(fields: Sequence[LightField], labels: Sequence[str]) -> LightField:
    """The first field, keeping only the views that are valid in all."""
    if not 1 <= len(fields) <= MAX_SIDE_BY_SIDE:
        raise InputError(f"a video shows 1 to {MAX_SIDE_BY_SIDE} light fields, not {len(fields)}")
    if labels and len(labels) != len(fields):
        raise InputError(f"{len(fields)} light fields need as many labels, not {len(labels)}")
    for other in fields[1:]:
        if other.views.shape != fields[0].views.shape:
            raise InputError(f"only light fields of one size go side by side: {fields[0]}, {other}")
    return replace(fields[0], valid=np.logical_and.reduce([lf.valid for lf in fields]))


class _Steadied:
    """Views warped to the centre. Where a view cannot see a pixel, the centre's own shows."""

    def __init__(
        self, fields: Sequence[LightField], shared: LightField, disparity: np.ndarray
    ) -> None:
        self._fields, self._disparity = fields, disparity
        self._centres = self._warped(shared.reference_view)

    def at(self, view: ViewIndex) -> list[np.ndarray]:
        hidden = ~visibility(self._disparity, self._fields[0].offset(view))
        pictures = self._warped(view)
        for picture, centre in zip(pictures, self._centres, strict=True):
            picture[hidden] = centre[hidden]
        return pictures

    def _warped(self, view: ViewIndex) -> list[np.ndarray]:
        # A softer kernel would blur each view by its own amount, which looks like flicker.
        return [
            warp_view(lf.views[view], lf.offset(view), self._disparity, cv2.INTER_LANCZOS4)
            for lf in self._fields
        ]


def _captions(labels: Sequence[str], height: int, width: int) -> np.ndarray:
    """A dark strip with one label under each picture."""
    size = max(10, min(height, width) // 28)
    scale = cv2.getFontScaleFromHeight(_FONT, size)
    strips = [np.full((2 * size, width, 3), (24, 25, 28), np.uint8) for _ in labels]
    for strip, label in zip(strips, labels, strict=True):
        # Not all file names are valid Unicode, and OpenCV takes nothing else.
        line = " ".join(label.encode(errors="replace").decode().split())
        left = max(0, width - cv2.getTextSize(line, _FONT, scale, 1)[0][0]) // 2
        baseline = round(1.35 * size)
        cv2.putText(strip, line, (left, baseline), _FONT, scale, (225, 227, 232), 1, cv2.LINE_AA)
    return np.hstack(strips)
