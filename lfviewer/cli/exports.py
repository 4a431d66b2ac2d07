"""`depth`, `video` and `quilt`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lfviewer.cli.common import Device, Force, OrientationOption, Output, Source, Weights, load, run
from lfviewer.export import DepthKind, DisplayName, Route


def depth(
    path: Source,
    output: Output,
    kind: Annotated[
        DepthKind | None,
        Option(help="What to write.  [default: by the ending: .pfm, .png, .jpg or .ply]"),
    ] = None,
    weights: Weights = None,
    orientation: OrientationOption = None,
    device: Device = None,
    force: Force = False,
) -> None:
    """Estimate depth; write a map, RGB-D or a point cloud."""
    from lfviewer.export.depthfiles import depth_file_job, depth_suffixes
    from lfviewer.export.targets import check_file
    from lfviewer.geometry.depth_map import disparity_span
    from lfviewer.scores import depth_scores

    check_file(output, depth_suffixes(kind), force, path)
    lf = load(path, orientation)
    from lfviewer.depth.estimate import depth_job  # after the checks, since torch loads slowly

    disparity = run(depth_job(lf, weights, device)).disparity
    run(depth_file_job(lf, output, kind, disparity=disparity, overwrite=force))
    far, near = disparity_span(disparity)
    typer.echo(f"{output}: disparity from {far:.2f} (far) to {near:.2f} (near)")
    if lf.ground_truth is not None:
        mse100, bad_percent = depth_scores(disparity, lf.ground_truth)
        typer.echo(
            f"Against the ground truth: MSE×100 {mse100:.3f}, {bad_percent:.2f} % bad pixels"
        )


def video(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Up to three light fields, the original first."),
    ],
    output: Output,
    route: Annotated[Route, Option(help="The order of the views.")] = "double-snake",
    compensate: Annotated[
        bool, Option("--compensate", help="Cancel parallax, so that only flicker moves.")
    ] = False,
    labels: Annotated[
        list[str] | None,
        Option("--label", help="Once for each PATH.  [default: their names, if several]"),
    ] = None,
    fps: Annotated[float | None, Option(help="Views a second.  [default: by the grid]")] = None,
    orientation: OrientationOption = None,
    force: Force = False,
) -> None:
    """Film a walk through the views, to check for flicker."""
    from lfviewer.export.flicker import flicker_video_job
    from lfviewer.export.targets import check_file
    from lfviewer.export.video import VIDEO_SUFFIXES

    check_file(output, VIDEO_SUFFIXES, force, *paths)
    fields = [load(paths[0], orientation), *map(load, paths[1:])]
    labels = labels or [path.resolve().name for path in paths if len(paths) > 1]
    job = flicker_video_job(
        fields, output, route=route, labels=labels, compensate=compensate, fps=fps, overwrite=force
    )
    typer.echo(run(job))


def quilt(
    path: Source,
    output: Output,
    display: Annotated[DisplayName, Option(help="The Looking Glass model.")] = "portrait",
    focus: Annotated[
        float | None,
        Option(help="The disparity on the screen's plane.  [default: the middle of the picture's]"),
    ] = None,
    orientation: OrientationOption = None,
    force: Force = False,
) -> None:
    """Write a Looking Glass quilt. Its layout is added to the name."""
    from lfviewer.export.quilt import QUILT_SUFFIXES, quilt_job, quilt_path
    from lfviewer.export.targets import check_file

    check_file(quilt_path(output, display), QUILT_SUFFIXES, force, path)
    typer.echo(
        run(quilt_job(load(path, orientation), output, display, focus=focus, overwrite=force))
    )
