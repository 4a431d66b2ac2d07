"""`lfviewer train NETWORK`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import lfviewer
from lfviewer.cli.common import Device, Force, Output, run
from lfviewer.cli.editing import StyleName, VggFile
from lfviewer.errors import InputError
from lfviewer.jobs import Job
from lfviewer.style.options import NETWORK_DEPTH_WEIGHT, NETWORK_STEPS

if TYPE_CHECKING:
    from lfviewer.training.networks import Network, TrainingRun

app = typer.Typer(
    help="Train a network. Run the same command again to resume.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Steps = Annotated[int, typer.Option(help="Batches to train on.")]
Scenes = Annotated[int, typer.Option(help="Scenes to generate.")]
Held = Annotated[int, typer.Option(help="Further scenes, scored but never trained on.")]
Textures = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Photographs to use as further textures.")
]
Captures = Annotated[
    list[Path] | None,
    typer.Option(
        "--data", metavar="PATH", help="Your own light field or project. May be repeated."
    ),
]
Start = Annotated[Path | None, typer.Option(help="Weights to start from.")]


@app.command()
def epinet(
    output: Output = Path("epinet.safetensors"),
    steps: Steps = 26000,
    scenes: Scenes = 1600,
    validation_scenes: Held = 24,
    textures: Textures = None,
    data: Captures = None,
    weights: Start = None,
    published: Annotated[bool, typer.Option("--published", help="The paper's network.")] = False,
    device: Device = None,
    force: Force = False,
) -> None:
    """Train the depth network. Your own light fields need 9×9 views and ground truth."""
    from lfviewer.training import depth, examples
    from lfviewer.training.networks import Network, TrainingRun

    recipe = depth.published_recipe if published else depth.depth_recipe
    network = Network(examples.depth_example, examples.captured_depth_examples, recipe)
    _train(
        network,
        TrainingRun(
            output, steps, scenes, validation_scenes, textures, data or (), weights, device, force
        ),
    )


@app.command()
def refocusnet(
    output: Output = Path("refocusnet.safetensors"),
    steps: Steps = 9000,
    scenes: Scenes = 192,
    validation_scenes: Held = 8,
    textures: Textures = None,
    data: Captures = None,
    weights: Start = None,
    layout: Annotated[str, typer.Option(help="rhombus, pair, square, eight or 3x3.")] = "rhombus",
    noisy: Annotated[
        float, typer.Option(min=0, max=1, help="Share of the patches that get heavy noise.")
    ] = 0,
    device: Device = None,
    force: Force = False,
) -> None:
    """Train the refocusing network. Your own light fields need at least 5×5 views."""
    from lfviewer.focus.patterns import PATTERNS
    from lfviewer.training import examples
    from lfviewer.training.networks import Network, TrainingRun
    from lfviewer.training.refocus import refocus_recipe

    if layout not in PATTERNS:
        raise InputError(f"--layout takes {', '.join(PATTERNS)}, not {layout!r}")
    recipe = partial(refocus_recipe, pattern=layout, noisy_share=noisy)
    network = Network(examples.refocus_example, examples.captured_refocus_examples, recipe)
    _train(
        network,
        TrainingRun(
            output, steps, scenes, validation_scenes, textures, data or (), weights, device, force
        ),
    )


@app.command()
def detailnet(
    output: Output = Path("detailnet.safetensors"),
    steps: Steps = 14000,
    scenes: Scenes = 400,
    validation_scenes: Held = 16,
    textures: Textures = None,
    data: Captures = None,
    weights: Start = None,
    device: Device = None,
    force: Force = False,
) -> None:
    """Train the detail engine's network. Your own light fields need at least 3×3 views."""
    from lfviewer.training import detail
    from lfviewer.training.networks import Network, TrainingRun

    _train(
        Network(detail.detail_example, detail.captured_detail_examples, detail.detail_recipe),
        TrainingRun(
            output, steps, scenes, validation_scenes, textures, data or (), weights, device, force
        ),
    )


@app.command("style")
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


def _train(network: "Network", settings: "TrainingRun") -> None:
    from tqdm import tqdm

    from lfviewer.training.loop import TrainingProgress
    from lfviewer.training.networks import train_job

    def reporting() -> Job[None]:
        for progress in train_job(network, settings, lfviewer.load):
            if isinstance(progress, TrainingProgress) and progress.scores:
                scores = ", ".join(f"{name} {value:.2f}" for name, value in progress.scores.items())
                tqdm.write(f"step {progress.step}: loss {progress.loss:.3f}; validation {scores}")
            yield progress

    run(reporting())
