"""Quilts for Looking Glass displays: a sweep of viewpoints from left to right, as tiles."""

from pathlib import Path

import numpy as np

from lfviewer.errors import InputError
from lfviewer.export import DISPLAYS, DisplayName, quilt_path
from lfviewer.export.refocused import covered_window_job
from lfviewer.export.targets import Exportable, checked_target
from lfviewer.focus.camera import Camera
from lfviewer.formats.images import write_image
from lfviewer.geometry.resampling import resize
from lfviewer.jobs import Job, Progress, portion
from lfviewer.lightfield import LightField
from lfviewer.pipeline import Pipeline
from lfviewer.pixels import to_integer

_SUFFIXES = (".png", ".jpg", ".jpeg")
_DEPTH_SHARE = 0.3


def quilt_job(
    lf: Exportable,
    path: str | Path,
    display: DisplayName = "portrait",
    *,
    focus: float | None = None,
    disparity: np.ndarray | None = None,
    overwrite: bool = False,
) -> Job[Path]:
    """Write `quilt_path(path, display)`. Views are cropped about their middle to fill the screen.

    Disparity `focus` lies on the screen's plane: by default a pipeline's focus, or that of the
    middle of a bare light field.
    """
    pipeline = Pipeline.of(lf, disparity)
    path = checked_target(quilt_path(path, display), _SUFFIXES, overwrite, pipeline)
    layout = DISPLAYS[display]
    sweep = [(0.0, across) for across in _sweep(pipeline.outline, layout.columns * layout.rows)]
    depth = yield from portion(pipeline.disparity_job(), 0, _DEPTH_SHARE)
    if focus is None:
        focus = pipeline.camera.focus if isinstance(lf, Pipeline) else depth.subject()
    cameras = [Camera(focus, "all-views", viewpoint=at, all_in_focus=True) for at in sweep]
    render = yield from portion(pipeline.camera_job(cameras), _DEPTH_SHARE, _DEPTH_SHARE)
    window = yield from covered_window_job(pipeline, focus, sweep)
    height, width = layout.side // layout.rows, layout.side // layout.columns
    tiles = np.empty((layout.rows, height, layout.columns, width, 3), np.uint8)
    for number, camera in enumerate(cameras):
        yield Progress("Rendering views", _DEPTH_SHARE + (1 - _DEPTH_SHARE) * number / len(sweep))
        picture = _cropped(to_integer(render(camera).image[window]), layout.aspect)
        from_bottom, column = divmod(number, layout.columns)
        tiles[-1 - from_bottom, :, column] = resize(picture, (height, width))
    write_image(path, tiles.reshape(layout.side, layout.side, 3), overwrite)
    return path


def _sweep(lf: LightField, count: int) -> list[float]:
    """Even steps from the leftmost valid column to the rightmost."""
    columns = np.flatnonzero(lf.valid.any(axis=0)) - lf.centre[1]
    if len(columns) < 2:
        raise InputError("a quilt needs views that lie side by side, and these form one column")
    return np.linspace(columns[0], columns[-1], count).tolist()


def _cropped(picture: np.ndarray, aspect: float) -> np.ndarray:
    height, width = picture.shape[:2]
    top, left = max(0, int(height - width / aspect) // 2), max(0, int(width - height * aspect) // 2)
    return picture[top : height - top, left : width - left]
