"""`lfviewer train style`."""

from pathlib import Path
from typing import Annotated

import typer

from lfviewer.cli.common import Device, Force, Output, run
from lfviewer.cli.stylize import StyleName, VggFile
from lfviewer.cli.train import Steps
from lfviewer.style.options import NETWORK_DEPTH_WEIGHT, NETWORK_STEPS


def train_style(
    style: StyleName,
    output: Output = Path("style.safetensors"),
    steps: Steps = NETWORK_STEPS,
    depth_weight: Annotated[
        float, typer.Option(help="Weight of the depth loss; 0 leaves it out.")
    ] = NETWORK_DEPTH_WEIGHT,
    vgg_file: VggFile = None,
    device: Device = None,
    force: Force = False,
) -> None:
    """Train a network that paints like one picture, for `stylize --method network`."""
    from lfviewer.training.style import train_style_job

    run(
        train_style_job(
            style, output, steps, force, depth_weight=depth_weight, vgg_file=vgg_file, device=device
        )
    )
