"""Arguments that several commands take, and running a job under a progress bar."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lfviewer.jobs import Job, Progress, Result, finish

if TYPE_CHECKING:
    from lfviewer.lightfield import LightField

Source = Annotated[
    Path, typer.Argument(metavar="PATH", help="A light field: a folder of views or a file.")
]
Output = Annotated[Path, typer.Option("--output", "-o", help="Where to write the result.")]
Force = Annotated[bool, typer.Option("--force", "-f", help="Replace an existing output.")]
Device = Annotated[
    str | None, typer.Option(help="cpu, cuda, cuda:1 or mps.  [default: the fastest present]")
]


def run(job: Job[Result]) -> Result:
    """Finish `job`, with a progress bar if standard error is a terminal."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    tqdm.monitor_interval = 0
    with tqdm(total=1.0, bar_format=layout, disable=None, leave=False, miniters=0) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.stage, refresh=False)
            bar.update(min(progress.fraction, 1.0) - bar.n)

        return finish(job, show)


def load(path: Path) -> "LightField":
    from lfviewer.formats import load_job

    return run(load_job(path))
