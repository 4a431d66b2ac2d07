"""Arguments that several commands take, and running a job under a progress bar."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lfviewer.errors import InputError
from lfviewer.jobs import Job, Progress, Result, finish

if TYPE_CHECKING:
    from lfviewer.lightfield import LightField, Orientation

Source = Annotated[
    Path, typer.Argument(metavar="PATH", help="A light field: a folder of views or a file.")
]
Output = Annotated[Path, typer.Option("--output", "-o", help="Where to write the result.")]
Force = Annotated[bool, typer.Option("--force", "-f", help="Replace an existing output.")]
Device = Annotated[
    str | None, typer.Option(help="cpu, cuda, cuda:1 or mps.  [default: the fastest present]")
]
Weights = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="A network from `lfviewer train`."),
]
OrientationOption = Annotated[
    str | None,
    typer.Option(
        "--orientation",
        metavar="TURNS",
        help="as-stored, or any of swap-axes,reverse-rows,reverse-columns.  [default: detected]",
    ),
]


def run(job: Job[Result]) -> Result:
    """Finish `job`, with a progress bar if standard error is a terminal."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    tqdm.monitor_interval = 0
    with tqdm(total=1.0, bar_format=layout, disable=None, leave=False, miniters=0) as bar:

        def show(progress: Progress) -> None:
            if bar.disable:
                return
            bar.update(min(progress.fraction, 1.0) - bar.n)
            bar.set_description_str(progress.stage, refresh=progress.stage != bar.desc)

        return finish(job, show)


def load(path: Path, orientation: str | None = None) -> "LightField":
    from lfviewer.formats import load_job

    return run(load_job(path, None if orientation is None else _parse_orientation(orientation)))


def _parse_orientation(text: str) -> "Orientation":
    from lfviewer.lightfield import Orientation

    turns = {field.name.replace("_", "-"): field.name for field in fields(Orientation)}
    named = set(text.lower().replace(",", " ").split())
    if named != {"as-stored"} and not (named and named <= set(turns)):
        raise InputError(f"--orientation takes as-stored or any of {','.join(turns)}, not {text!r}")
    return Orientation(**{field: name in named for name, field in turns.items()})
