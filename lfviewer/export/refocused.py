"""What the camera sees: one picture, a focal stack, a focus pull or a look around.

Each job takes the `disparity` that the caller already has, and otherwise estimates it if needed.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lfviewer.errors import FileError, InputError
from lfviewer.export.margins import covered_window
from lfviewer.export.routes import orbit
from lfviewer.export.targets import check_file, checked_target
from lfviewer.export.video import VIDEO_SUFFIXES, check_timing, video_job
from lfviewer.focus.camera import Camera
from lfviewer.focus.peaking import with_peaking
from lfviewer.focus.renderer import renderer_job, scene_range
from lfviewer.formats.images import SUFFIXES, encode_image, write_image
from lfviewer.jobs import Job, Progress, portion
from lfviewer.lightfield import LightField
from lfviewer.outputs import atomic_output, check_output
from lfviewer.pixels import to_integer

Span = tuple[float, float]

_SLICE_NAME = re.compile(r"\d{3,}_focus[-+]\d+\.\d{3}\.png")
_STACK_FPS = 4
_DEPTH_SHARE = 0.2


def picture_job(
    lf: LightField,
    path: str | Path,
    camera: Camera,
    *,
    peaking: bool = False,
    weights: str | Path | None = None,
    disparity: np.ndarray | None = None,
    device: str | None = None,
    overwrite: bool = False,
) -> Job[Path]:
    """One picture, with as many bits as the views have where the format allows."""
    path = checked_target(path, SUFFIXES, overwrite, lf)
    renderer = yield from portion(renderer_job(lf, [camera], disparity, device, weights), 0, 0.9)
    yield Progress("Refocusing", 0.9)
    picture = renderer.render(camera).image
    write_image(
        path, to_integer(with_peaking(picture) if peaking else picture, lf.views.dtype), overwrite
    )
    return path


def focal_stack_job(
    lf: LightField,
    path: str | Path,
    camera: Camera,
    *,
    span: Span | None = None,
    count: int = 12,
    disparity: np.ndarray | None = None,
    device: str | None = None,
    overwrite: bool = False,
) -> Job[Path]:
    """`count` even steps of focus across `span`, by default the scene from far to near.

    `path` is a folder for one PNG each, or a video.
    """
    path = Path(path).expanduser()
    check_stack(path, overwrite, lf.origin.path if lf.origin else None)
    check_timing(count, _STACK_FPS)
    cameras = _focused_along(lf, camera, span, np.linspace(0, 1, count))
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return (yield from _film_job(lf, path, cameras, _STACK_FPS, disparity, device, overwrite))
    renderer = yield from portion(renderer_job(lf, cameras, disparity, device), 0, _DEPTH_SHARE)
    with atomic_output(path, overwrite=overwrite, folder=True) as draft:
        for number, shot in enumerate(cameras):
            yield Progress("Refocusing", _DEPTH_SHARE + (1 - _DEPTH_SHARE) * number / count)
            file = draft / f"{number:03}_focus{shot.focus:+.3f}.png"
            pixels = to_integer(renderer.render(shot).image, lf.views.dtype)
            file.write_bytes(encode_image(file, pixels))
    return path


def check_stack(path: Path, overwrite: bool, source: Path | None) -> None:
    """Refuse a name that `focal_stack_job` would. Only an earlier stack's folder is replaced."""
    if path.suffix.lower() in VIDEO_SUFFIXES:
        check_file(path, VIDEO_SUFFIXES, overwrite, *filter(None, [source]))
        return
    if path.suffix.lower() in SUFFIXES or path.is_file():
        raise FileError(path, "a focal stack is a folder of pictures, an .mp4 or a .gif")
    check_output(path, overwrite=True, source=source)
    if path.is_dir() and not all(_SLICE_NAME.fullmatch(file.name) for file in path.iterdir()):
        raise FileError(path, "holds other files than a focal stack; name a new or empty folder")
    check_output(path, overwrite=overwrite)


def focus_pull_job(
    lf: LightField,
    path: str | Path,
    camera: Camera,
    *,
    span: Span | None = None,
    frames: int = 100,
    fps: float = 25,
    disparity: np.ndarray | None = None,
    device: str | None = None,
    overwrite: bool = False,
) -> Job[Path]:
    """A loop in which the focus eases across `span`, by default far to near, and back."""
    check_timing(frames, fps)
    eased = (1 - np.cos(2 * np.pi * np.arange(frames) / frames)) / 2
    cameras = _focused_along(lf, camera, span, eased)
    return (yield from _film_job(lf, path, cameras, fps, disparity, device, overwrite))


def look_around_job(
    lf: LightField,
    path: str | Path,
    camera: Camera,
    *,
    frames: int = 75,
    fps: float = 25,
    disparity: np.ndarray | None = None,
    device: str | None = None,
    overwrite: bool = False,
) -> Job[Path]:
    """A loop in which the viewpoint circles the grid, while what is in focus stands still.

    The margin that no view covers is cut off.
    """
    check_timing(frames, fps)
    viewpoints = orbit(lf, frames)
    cameras = [replace(camera, engine="all-views", viewpoint=at) for at in viewpoints]
    window = covered_window(lf, camera.focus, viewpoints)
    return (yield from _film_job(lf, path, cameras, fps, disparity, device, overwrite, window))


def _focused_along(
    lf: LightField, camera: Camera, span: Span | None, fractions: np.ndarray
) -> list[Camera]:
    if camera.all_in_focus or camera.aperture == 0:
        raise InputError("with everything in focus, moving the focus shows nothing")
    start, stop = span or scene_range(lf)
    return [replace(camera, focus=start + (stop - start) * part) for part in fractions.tolist()]


def _film_job(
    lf: LightField,
    path: str | Path,
    cameras: Sequence[Camera],
    fps: float,
    disparity: np.ndarray | None,
    device: str | None,
    overwrite: bool,
    window: tuple[slice, ...] = (),
) -> Job[Path]:
    path = checked_target(path, VIDEO_SUFFIXES, overwrite, lf)
    renderer = yield from portion(renderer_job(lf, cameras, disparity, device), 0, _DEPTH_SHARE)
    job = video_job(path, cameras, lambda shot: renderer.render(shot).image[window], fps, overwrite)
    return (yield from portion(job, _DEPTH_SHARE, 1))
