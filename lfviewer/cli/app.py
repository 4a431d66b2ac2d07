"""The list of commands, and the one place where a failure becomes a message."""

import codecs
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from lfviewer.cli import editing, reports, selecting, train
from lfviewer.cli.common import describe_failure, option
from lfviewer.cli.exports import command_for
from lfviewer.errors import FileError
from lfviewer.export import EXPORTS

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    subcommand_metavar="[PATH | COMMAND [ARGS]...]",
)


@app.command("open")
def open_window(
    path: Annotated[Path | None, typer.Argument(help="A light field or a project.")] = None,
    sample: Annotated[bool, option("Show the sample scene.", flag="--sample")] = False,
) -> None:
    """Open the window. The word `open` may be left out."""
    if path is not None and not path.exists():
        raise FileError(path, "does not exist")
    from lfviewer.gui import run

    raise typer.Exit(run(path, sample=sample))


app.command(short_help="Describe a light field or a project.")(reports.info)
for export in EXPORTS:
    if export.command:
        app.command(export.command, short_help=export.tip.partition(":")[0] + ".")(
            command_for(export)
        )
app.command(short_help="Paint every view in the style of a picture.")(editing.stylize)
app.command(short_help="Measure an edited light field's flicker and depth.")(reports.score)
app.command(short_help="Write the mask of the objects at some pixels.", cls=selecting.TakesPixels)(
    selecting.select
)
app.command(short_help="Edit a light field into a new one, or into a project.")(editing.edit)
app.command(short_help="Write a project's picture or its light field.")(editing.render)
app.command(short_help="Apply a project's edits to many light fields.")(editing.apply)
app.add_typer(train.app, name="train")
app.command()(reports.bench)

_INTERRUPTED = 130
_LOOKALIKES = str.maketrans("×−–’“”", 'x--\'""')


def _lookalike(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_LOOKALIKES)
    return text.encode("ascii", "backslashreplace"), error.end


codecs.register_error("lookalike", _lookalike)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"lfviewer {version('lfviewer')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """View, refocus, measure and stylise light fields.

    With no command, opens the window on PATH, on the sample scene (--sample) or on the welcome
    screen.
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command line and return its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="lookalike")  # a redirected code page may lack ×
    if _asks_for_window(arguments):
        arguments.insert(0, "open")
    try:
        app(arguments, prog_name="lfviewer")
    except Exception as error:
        if (message := describe_failure(error)) is None:
            raise
        return _fail(message)
    except SystemExit as end:
        if end.code == _INTERRUPTED:
            _fail("interrupted")
        return int(end.code or 0)
    return 0


def _asks_for_window(arguments: list[str]) -> bool:
    """No arguments, or a path in place of a command. A bare word may be a mistyped command."""
    if not arguments or arguments[0] == "--sample":
        return True
    first = arguments[0]
    if first.startswith("-") or first in typer.main.get_group(app).commands:
        return False
    return Path(first).exists() or not first.isalpha()


def _fail(message: str) -> int:
    typer.echo(f"lfviewer: {message}", err=True)
    return 1
