"""`lfviewer stylize`."""

from pathlib import Path
from typing import Annotated

import typer

from lfviewer.cli.common import Device, Force, OrientationOption, Output, Source, load, run
from lfviewer.outputs import check_output
from lfviewer.style.options import Method, Quality, StyleOptions, Vgg

StyleName = Annotated[
    str,
    typer.Option(
        "--style",
        metavar="IMAGE",
        help="A painting, or a built-in style: meadow, nocturne, stained-glass or woodcut.",
    ),
]
VggFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="VGG weights to use in place of the download.")
]


def stylize(
    path: Source,
    style: StyleName,
    output: Output,
    method: Annotated[
        Method, typer.Option(help="With network, --style names a trained network.")
    ] = StyleOptions.method,
    quality: Quality = StyleOptions.quality,
    strength: Annotated[
        float, typer.Option(help="Below 1 the photograph shows through; up to 2 is looser.")
    ] = StyleOptions.strength,
    stroke_size: Annotated[float, typer.Option(help="From 0.25 to 3.")] = StyleOptions.stroke_size,
    keep_colours: Annotated[
        bool, typer.Option("--keep-colours", help="Paint the brightness only.")
    ] = False,
    depth_range: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="FAR NEAR", help="Paint only between these disparities."),
    ] = None,
    seed: int = StyleOptions.seed,
    passes: Annotated[
        int, typer.Option(help="Times that snake and spiral go over the views.")
    ] = StyleOptions.passes,
    evaluations: Annotated[
        int | None, typer.Option(help="Most loss evaluations for a view in the slow methods.")
    ] = None,
    vgg: Vgg = StyleOptions.vgg,
    vgg_file: VggFile = None,
    device: Device = None,
    force: Force = False,
    orientation: OrientationOption = None,
) -> None:
    """Paint every view in the style of a picture.

    Run the same command again to resume one that was stopped.
    """
    from lfviewer.formats import check_destination, save_job
    from lfviewer.style import stylize_job

    options = StyleOptions(
        method=method,
        quality=quality,
        strength=strength,
        stroke_size=stroke_size,
        keep_colours=keep_colours,
        depth_range=depth_range,
        seed=seed,
        passes=passes,
        evaluations=evaluations,
        vgg=vgg,
        vgg_file=str(vgg_file) if vgg_file else None,
    )
    for source in (path, Path(style)):
        check_output(output, overwrite=force, source=source if source.exists() else None)
    lf = load(path, orientation)
    check_destination(lf, output, force)
    run(save_job(run(stylize_job(lf, style, options, device=device)), output, force))
