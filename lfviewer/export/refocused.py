"""What the camera sees: one picture, a focal stack, a focus pull or a look around.

`camera` and `disparity` stand in for a pipeline's own. Depth is estimated only if it is needed.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lfviewer.errors import FileError, InputError
from lfviewer.export import Summary
from lfviewer.export.targets import Exportable, checked_target
from lfviewer.export.video import VIDEO_SUFFIXES, check_timing, video_job
from lfviewer.focus.aperture import orbit
from lfviewer.focus.camera import Camera
from lfviewer.focus.peaking import with_peaking
from lfviewer.focus.renderer import choose_engine
from lfviewer.formats.images import SUFFIXES, encode_image, write_image
from lfviewer.formats.saving import names_a_file
from lfviewer.geometry.warping import Offset
from lfviewer.jobs import Job, Progress, portion
from lfviewer.outputs import atomic_output, check_output
from lfviewer.pipeline import Pipeline
from lfviewer.pixels import to_integer

Span = tuple[float, float]

_SLICE_NAME = re.compile(r"\d{3,}_focus[-+]\d+\.\d{3}\.png")
_STACK_FPS = 4
_PREPARING = 0.2


def picture_job(
    lf: Exportable,
    path: str | Path,
    camera: Camera | None = None,
    *,
    peaking: bool = False,
    view: tuple[int, int] | None = None,
    weights: str | Path | None = None,
    disparity: np.ndarray | None = None,
    device: str | None = None,
    overwrite: bool = False,
) -> Job[Path]:
    """One picture, or one `view`, with as many bits as the views have where the format allows."""
    pipeline = Pipeline.of(lf, disparity, device, camera).with_weights(focus=weights)
    path = checked_target(path, SUFFIXES, overwrite, pipeline)
    if view is None:
        picture = (yield from pipeline.picture_job()).image
        yield Summary(f"focus {pipeline.camera.focus:.3g}, {_engine(pipeline)}", 1)
    else:
        view = pipeline.outline.checked_view(view)
        picture = (yield from pipeline.light_field_job()).views[view]
    picture = with_peaking(picture) if peaking else picture
    pixels = to_integer(picture, pipeline.loaded.views.dtype)
    write_image(path, pixels, overwrite, pipeline.loaded.capture)
    return path


def focal_stack_job(
    lf: Exportable,
    path: str | Path,
    camera: Camera | None = None,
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
    pipeline, path = Pipeline.of(lf, disparity, device, camera), Path(path).expanduser()
    if is_video := path.suffix.lower() in VIDEO_SUFFIXES:
        checked_target(path, VIDEO_SUFFIXES, overwrite, pipeline)
    else:
        _check_folder(path, overwrite, pipeline)
    check_timing(count, _STACK_FPS)
    cameras = yield from _focused_along(pipeline, span, np.linspace(0, 1, count))
    yield Summary(f"{count} pictures, {_engine(pipeline)}", 0)
    if is_video:
        return (yield from _film_job(pipeline, path, cameras, _STACK_FPS, overwrite))
    render = yield from portion(pipeline.camera_job(cameras), 0, _PREPARING)
    with atomic_output(path, overwrite=overwrite, folder=True) as draft:
        for number, shot in enumerate(cameras):
            yield Progress("Refocusing", _PREPARING + (1 - _PREPARING) * number / count)
            file = draft / f"{number:03}_focus{shot.focus:+.3f}.png"
            pixels = to_integer(render(shot).image, pipeline.loaded.views.dtype)
            file.write_bytes(encode_image(file, pixels, pipeline.loaded.capture))
    return path


def focus_pull_job(
    lf: Exportable,
    path: str | Path,
    camera: Camera | None = None,
    *,
    span: Span | None = None,
    frames: int = 100,
    fps: float = 25,
    disparity: np.ndarray | None = None,
    device: str | None = None,
    overwrite: bool = False,
) -> Job[Path]:
    """A loop in which the focus eases across `span`, by default far to near, and back."""
    pipeline = Pipeline.of(lf, disparity, device, camera)
    path = checked_target(path, VIDEO_SUFFIXES, overwrite, pipeline)
    check_timing(frames, fps)
    eased = (1 - np.cos(2 * np.pi * np.arange(frames) / frames)) / 2
    cameras = yield from _focused_along(pipeline, span, eased)
    yield Summary(f"{frames} frames, {_engine(pipeline)}", 0)
    return (yield from _film_job(pipeline, path, cameras, fps, overwrite))


def look_around_job(
    lf: Exportable,
    path: str | Path,
    camera: Camera | None = None,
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
    pipeline = Pipeline.of(lf, disparity, device, camera)
    path = checked_target(path, VIDEO_SUFFIXES, overwrite, pipeline)
    check_timing(frames, fps)
    viewpoints = orbit((yield from portion(pipeline.light_field_job(), 0, 0)), frames)
    camera = pipeline.camera
    camera = camera if camera.engine == "detail" else replace(camera, engine="all-views")
    cameras = [replace(camera, viewpoint=at) for at in viewpoints]
    covered = yield from covered_window_job(pipeline, pipeline.camera.focus, viewpoints)
    window = tuple(slice(span.start * camera.scale, span.stop * camera.scale) for span in covered)
    yield Summary(f"{frames} frames around focus {pipeline.camera.focus:.3g}", 0)
    return (yield from _film_job(pipeline, path, cameras, fps, overwrite, window))


def covered_window_job(
    pipeline: Pipeline, focus: float, viewpoints: list[Offset]
) -> Job[tuple[slice, slice]]:
    """The part of the picture, at least half each way, that the views fill from every viewpoint."""
    far, near = yield from portion(pipeline.span_job(), 0, 0)
    # The nearest view runs out by the focus at each step, and the centre view by the defocus.
    per_step = np.clip(focus - far if focus > 0 else near - focus, 0, abs(focus))
    height, width = pipeline.framing.view_shape
    margins = np.minimum(per_step * np.abs(viewpoints).max(axis=0), (height // 4, width // 4))
    top, left = np.rint(margins).astype(int).tolist()
    return slice(top, height - top), slice(left, width - left)


def _check_folder(path: Path, overwrite: bool, pipeline: Pipeline) -> None:
    """Only an earlier stack's folder is replaced."""
    if path.is_file() or (not path.is_dir() and names_a_file(path)):
        raise FileError(path, "a focal stack is a folder of pictures, an .mp4 or a .gif")
    origin = pipeline.loaded.origin
    check_output(path, overwrite=True, source=origin.path if origin else None)
    if path.is_dir() and not all(_SLICE_NAME.fullmatch(file.name) for file in path.iterdir()):
        raise FileError(path, "holds other files than a focal stack; name a new or empty folder")
    check_output(path, overwrite=overwrite)


def _engine(pipeline: Pipeline) -> str:
    engine, reason = choose_engine(pipeline.outline, pipeline.camera)
    return f"{engine} ({reason})" if reason else engine


def _focused_along(pipeline: Pipeline, span: Span | None, parts: np.ndarray) -> Job[list[Camera]]:
    camera = pipeline.camera
    if camera.all_in_focus or camera.aperture == 0:
        raise InputError("with everything in focus, moving the focus shows nothing")
    start, stop = span or (yield from portion(pipeline.span_job(), 0, 0))
    return [replace(camera, focus=start + (stop - start) * part) for part in parts.tolist()]


def _film_job(
    pipeline: Pipeline,
    path: Path,
    cameras: Sequence[Camera],
    fps: float,
    overwrite: bool,
    window: tuple[slice, ...] = (),
) -> Job[Path]:
    render = yield from portion(pipeline.camera_job(cameras), 0, _PREPARING)
    job = video_job(path, cameras, lambda shot: render(shot).image[window], fps, overwrite)
    return (yield from portion(job, _PREPARING, 1))
