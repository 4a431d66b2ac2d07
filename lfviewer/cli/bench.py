"""`lfviewer bench`."""

from pathlib import Path
from typing import Annotated

import typer

from lfviewer.bench import DEFAULT_SECTIONS, SECTIONS
from lfviewer.cli.common import Device, load, run
from lfviewer.errors import InputError


def bench(
    path: Annotated[
        Path | None, typer.Argument(help="A light field.  [default: the sample scene]")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"Run only these sections: {', '.join(SECTIONS)}."),
    ] = None,
    device: Device = None,
) -> None:
    """Measure speed and quality beside baselines."""
    from lfviewer.bench.report import report
    from lfviewer.scenes import sample_job

    if unknown := set(only or ()) - set(SECTIONS):
        raise InputError(f"no section is called {min(unknown)!r}; there are {', '.join(SECTIONS)}")
    lf = load(path) if path else run(sample_job())
    for line in report(lf, only or DEFAULT_SECTIONS, device):
        typer.echo(line)
