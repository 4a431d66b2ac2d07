"""Quilts for Looking Glass displays: a sweep of viewpoints from left to right, as tiles."""

import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lfviewer.errors import InputError
from lfviewer.export import DisplayName
from lfviewer.export.margins import covered_window
from lfviewer.export.targets import checked_target
from lfviewer.focus.autofocus import subject_disparity
from lfviewer.focus.camera import Camera
from lfviewer.focus.renderer import FocusRenderer, disparity_job
from lfviewer.formats.images import write_image
from lfviewer.jobs import Job, Progress, portion
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_integer

QUILT_SUFFIXES = (".png", ".jpg", ".jpeg")
_DEPTH_SHARE = 0.3


@dataclass(frozen=True)
class Display:
    """`aspect` is the screen's width over its height, and `side` that of the square quilt."""

    columns: int
    rows: int
    side: int
    aspect: float


DISPLAYS: dict[DisplayName, Display] = {
    "portrait": Display(8, 6, 3360, 0.75),
    "go": Display(11, 6, 4092, 0.5625),
    "landscape": Display(7, 7, 5999, 1.777),
}


def quilt_path(path: str | Path, display: DisplayName = "portrait") -> Path:
    """`path` with the ending, such as `_qs8x6a0.75`, from which players learn the layout."""
    if display not in DISPLAYS:
        raise InputError(f"the display must be one of {', '.join(DISPLAYS)}, not {display!r}")
    path, layout = Path(path), DISPLAYS[display]
    stem = re.sub(r"_qs\d+x\d+a[\d.]+$", "", path.stem)
    return path.parent / f"{stem}_qs{layout.columns}x{layout.rows}a{layout.aspect}{path.suffix}"


def quilt_job(
    lf: LightField,
    path: str | Path,
    display: DisplayName = "portrait",
    *,
    focus: float | None = None,
    disparity: np.ndarray | None = None,
    overwrite: bool = False,
) -> Job[Path]:
    """Write `quilt_path(path, display)`. Views are cropped about their middle to fill the screen.

    Disparity `focus` lies on the screen's plane; by default, that of the middle of the picture.
    """
    path = checked_target(quilt_path(path, display), QUILT_SUFFIXES, overwrite, lf)
    layout = DISPLAYS[display]
    sweep = _sweep(lf, layout.columns * layout.rows)
    disparity = yield from portion(disparity_job(lf, disparity), 0, _DEPTH_SHARE)
    focus = subject_disparity(disparity) if focus is None else focus
    window = covered_window(lf, focus, [(0, across) for across in sweep])
    renderer = FocusRenderer(lf)
    renderer.set_disparity(disparity)
    height, width = layout.side // layout.rows, layout.side // layout.columns
    tiles = np.empty((layout.rows, height, layout.columns, width, 3), np.uint8)
    for number, across in enumerate(sweep):
        yield Progress("Rendering views", _DEPTH_SHARE + (1 - _DEPTH_SHARE) * number / len(sweep))
        camera = Camera(focus, "all-views", viewpoint=(0, across), all_in_focus=True)
        picture = _cropped(to_integer(renderer.render(camera).image[window]), layout.aspect)
        method = cv2.INTER_AREA if len(picture) > height else cv2.INTER_CUBIC
        from_bottom, column = divmod(number, layout.columns)
        tiles[-1 - from_bottom, :, column] = cv2.resize(
            picture, (width, height), None, 0, 0, method
        )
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
