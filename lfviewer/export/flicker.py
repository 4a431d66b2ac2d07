"""The flicker check: a video that walks through the views, alone or beside other results."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

import cv2
import numpy as np

from lfviewer.errors import InputError
from lfviewer.export import Route
from lfviewer.export.targets import Exportable, checked_target
from lfviewer.export.video import VIDEO_SUFFIXES, check_timing, video_job
from lfviewer.focus.aperture import orbit
from lfviewer.formats import fit_disparity
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.orders import snake, spiral
from lfviewer.jobs import Job, Progress, portion
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pipeline import Pipeline
from lfviewer.pixels import to_integer

MAX_SIDE_BY_SIDE = 3
_DEPTH_SHARE = 0.3
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def flicker_video_job(
    fields: Sequence[Exportable],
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
    That uses the first field's own depth map, else its ground truth, else an estimate.
    """
    pipelines = [Pipeline.of(lf, None if n else disparity) for n, lf in enumerate(fields)]
    path = checked_target(path, VIDEO_SUFFIXES, overwrite, *pipelines)
    shared = _shared_views([pipeline.outline for pipeline in pipelines], labels)
    yield Progress("Preparing the video", 0.0)
    edited = []
    for pipeline in pipelines:
        edited.append((yield from portion(pipeline.light_field_job(), 0, 0)))
    views = route_views(replace(edited[0], valid=shared.valid), route)
    fps = min(max(2 * max(shared.grid), 6), 30) if fps is None else fps
    check_timing(max(len(views), 2), fps)
    depth, start = None, _DEPTH_SHARE * compensate
    if compensate and shared.ground_truth is not None and not pipelines[0].project.has_own_depth:
        depth = DepthMap(fit_disparity(shared.ground_truth, edited[0]))
    elif compensate:
        depth = yield from portion(pipelines[0].disparity_job(), 0, start)
    captions = [_captions(labels, *shared.view_shape)] if labels else []

    def aligned(lf: LightField, view: ViewIndex, depth: DepthMap) -> tuple[np.ndarray, np.ndarray]:
        # A softer kernel would blur each view by its own amount, which looks like flicker.
        return depth.align(lf.views[view], lf.offset(view), cv2.INTER_LANCZOS4)

    centres = [aligned(lf, shared.reference_view, depth)[0] for lf in edited if depth]

    def draw(view: ViewIndex) -> np.ndarray:
        row = [lf.views[view] for lf in edited]
        for number, lf in enumerate(edited if depth else ()):
            row[number], seen = aligned(lf, view, depth)  # type: ignore[arg-type]
            row[number][~seen] = centres[number][~seen]  # what a view cannot see stands still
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


def route_views(lf: LightField, route: Route) -> list[ViewIndex]:
    """The valid views along `route`, as a loop that moves one view at a time where it can."""
    if route not in _ROUTES:
        raise InputError(f"the route must be one of {', '.join(_ROUTES)}, not {route!r}")
    stops = _ROUTES[route](lf)
    legs = pairwise([*stops, stops[0]])
    return [view for start, stop in legs for view in _walk(start, stop) if lf.valid[view]]


def _walk(start: ViewIndex, stop: ViewIndex) -> list[ViewIndex]:
    """`start`, and the views on the straight line from it to `stop`."""
    steps = max(abs(stop[0] - start[0]), abs(stop[1] - start[1]), 1)
    line = np.floor(np.linspace(start, stop, steps, endpoint=False) + 0.5).astype(int)
    return [(row, col) for row, col in line.tolist()]


def _double_snake(lf: LightField) -> list[ViewIndex]:
    """Along the rows, then back along the columns, which exposes one-way consistency."""
    return snake(lf) + snake(lf, back=True)


def _spiral(lf: LightField) -> list[ViewIndex]:
    return spiral(lf) + spiral(lf, back=True)[1:-1]


def _circle(lf: LightField) -> list[ViewIndex]:
    steps = 8 * max(lf.grid)
    places = (np.add(lf.centre, viewpoint) for viewpoint in orbit(lf, steps))
    views = [view for view, _ in groupby(lf.nearest_valid(*place) for place in places)]
    return views[:-1] if len(views) > 1 and views[0] == views[-1] else views


_ROUTES: dict[Route, Callable[[LightField], list[ViewIndex]]] = {
    "double-snake": _double_snake,
    "spiral": _spiral,
    "circle": _circle,
}
