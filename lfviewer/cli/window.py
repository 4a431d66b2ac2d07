"""`lfviewer [PATH]`."""

from pathlib import Path
from typing import Annotated

import typer

from lfviewer.errors import FileError


def open_window(
    path: Annotated[Path | None, typer.Argument(help="A light field or a project.")] = None,
    sample: Annotated[bool, typer.Option("--sample", help="Show the sample scene.")] = False,
) -> None:
    """Open the window. The word `open` may be left out."""
    if path is not None and not path.exists():
        raise FileError(path, "does not exist")
    from lfviewer.gui import run

    raise typer.Exit(run(path, sample=sample))
