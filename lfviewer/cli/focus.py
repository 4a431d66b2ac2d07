"""`refocus`, `stack`, `pull` and `look-around`: what the camera sees."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from lfviewer.cli.camera import with_camera
from lfviewer.cli.common import Device, Force, OrientationOption, Output, Source, Weights, load, run
from lfviewer.errors import InputError
from lfviewer.focus.camera import Camera

if TYPE_CHECKING:
    from lfviewer.lightfield import LightField

Focus = Annotated[
    float | None,
    Option(help="The disparity that comes out sharp.  [default: the middle of the picture's]"),
]
At = Annotated[tuple[int, int] | None, Option(metavar="X Y", help="Focus on this pixel.")]
Span = Annotated[
    tuple[float, float] | None,
    Option(metavar="FROM TO", help="The first and last focus.  [default: far to near]"),
]
Frames = Annotated[int, Option(help="The length of the loop.")]
Fps = Annotated[float, Option(help="Frames a second.")]


@with_camera()
def refocus(
    path: Source,
    output: Output,
    camera: Camera,
    focus: Focus = None,
    at: At = None,
    peaking: Annotated[bool, Option("--peaking", help="Colour the sharp edges.")] = False,
    weights: Weights = None,
    orientation: OrientationOption = None,
    device: Device = None,
    force: Force = False,
) -> None:
    """Write one refocused picture."""
    from lfviewer.export.refocused import picture_job
    from lfviewer.export.targets import check_file
    from lfviewer.formats.images import SUFFIXES

    check_file(output, SUFFIXES, force, path)
    lf = load(path, orientation)
    camera = _focused(lf, camera, focus, at, device)
    run(
        picture_job(
            lf, output, camera, peaking=peaking, weights=weights, device=device, overwrite=force
        )
    )
    typer.echo(f"{output}: focus {camera.focus:.3g}, {_engine_used(lf, camera)}")


@with_camera("all_in_focus")
def stack(
    path: Source,
    output: Output,
    camera: Camera,
    span: Span = None,
    count: Annotated[int, Option(help="The number of pictures.")] = 12,
    orientation: OrientationOption = None,
    device: Device = None,
    force: Force = False,
) -> None:
    """Write a focal stack: a folder, an MP4 or a GIF."""
    from lfviewer.export.refocused import check_stack, focal_stack_job

    check_stack(output, force, path)
    lf = load(path, orientation)
    run(focal_stack_job(lf, output, camera, span=span, count=count, device=device, overwrite=force))
    typer.echo(f"{output}: {count} pictures, {_engine_used(lf, camera)}")


@with_camera("all_in_focus")
def pull(
    path: Source,
    output: Output,
    camera: Camera,
    span: Span = None,
    frames: Frames = 100,
    fps: Fps = 25,
    orientation: OrientationOption = None,
    device: Device = None,
    force: Force = False,
) -> None:
    """Film the focus moving through the scene and back."""
    from lfviewer.export.refocused import focus_pull_job
    from lfviewer.export.targets import check_file
    from lfviewer.export.video import VIDEO_SUFFIXES

    check_file(output, VIDEO_SUFFIXES, force, path)
    lf = load(path, orientation)
    run(
        focus_pull_job(
            lf, output, camera, span=span, frames=frames, fps=fps, device=device, overwrite=force
        )
    )
    typer.echo(f"{output}: {frames} frames, {_engine_used(lf, camera)}")


@with_camera("engine", "viewpoint", "all_in_focus", aperture=0.0)
def look_around(
    path: Source,
    output: Output,
    camera: Camera,
    focus: Focus = None,
    at: At = None,
    frames: Frames = 75,
    fps: Fps = 25,
    orientation: OrientationOption = None,
    device: Device = None,
    force: Force = False,
) -> None:
    """Film the viewpoint circling what is in focus."""
    from lfviewer.export.refocused import look_around_job
    from lfviewer.export.targets import check_file
    from lfviewer.export.video import VIDEO_SUFFIXES

    check_file(output, VIDEO_SUFFIXES, force, path)
    lf = load(path, orientation)
    camera = _focused(lf, camera, focus, at, device)
    run(look_around_job(lf, output, camera, frames=frames, fps=fps, device=device, overwrite=force))
    typer.echo(f"{output}: {frames} frames around focus {camera.focus:.3g}")


def _focused(
    lf: "LightField",
    camera: Camera,
    focus: float | None,
    at: tuple[int, int] | None,
    device: str | None,
) -> Camera:
    from lfviewer.focus.autofocus import autofocus_job

    if focus is not None and at is not None:
        raise InputError("give either --focus or --at")
    if focus is None and camera.all_in_focus and not any(camera.viewpoint):
        return camera
    return replace(camera, focus=run(autofocus_job(lf, at, device)) if focus is None else focus)


def _engine_used(lf: "LightField", camera: Camera) -> str:
    from lfviewer.focus.renderer import choose_engine

    engine, reason = choose_engine(lf, camera)
    return f"{engine} ({reason})" if reason else engine
