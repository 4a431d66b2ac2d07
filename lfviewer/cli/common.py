"""What several commands take, opening it, and running a job under a progress bar."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lfviewer.editing import is_project
from lfviewer.errors import InputError, LfviewerError, OutputExistsError, is_out_of_memory
from lfviewer.jobs import Job, Progress, Remark, Result, finish
from lfviewer.outputs import check_output

if TYPE_CHECKING:
    from lfviewer.editing.project import Project
    from lfviewer.lightfield import Orientation
    from lfviewer.pipeline import Pipeline

Command = Callable[..., None]
Source = Annotated[Path, typer.Argument(metavar="PATH", help="A light field or a project.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="Where to write the result.")]
Force = Annotated[bool, typer.Option("--force", "-f", help="Replace an existing output.")]
Device = Annotated[
    str | None, typer.Option(help="cpu, cuda, cuda:1 or mps.  [default: the fastest present]")
]


def option(text: str, metavar: str | None = None, flag: str = "") -> Any:
    return typer.Option(*filter(None, [flag]), help=text, metavar=metavar)


@dataclass(frozen=True)
class Inputs:
    """How PATH is opened. Each field is an option of every command that is `with_inputs`."""

    orientation: Annotated[
        str | None,
        option("as-stored, or any of swap-axes,reverse-rows,reverse-columns.", "TURNS"),
    ] = None
    as_grid: Annotated[
        tuple[int, int] | None,
        option("Read the pictures as this grid, whatever they look like.", "ROWS COLS"),
    ] = None
    depth: Annotated[
        Path | None, option("Your own depth map (.pfm, .npy or .png), or ground-truth.", "FILE")
    ] = None
    source: Annotated[Path | None, option("Where a project's light field is now.", "PATH")] = None
    changed_source: Annotated[
        bool,
        option("Accept a project's light field though its files differ.", flag="--changed-source"),
    ] = False
    device: Device = None

    def check(self, output: Path, force: bool, *paths: Path) -> None:
        """Refuse a bad output before anything is read. A project may replace itself."""
        inputs = [
            path for path in (*paths, self.depth, self.source) if path and not is_project(path)
        ]
        for path in inputs:
            check_output(output, overwrite=True, source=path)
        check_output(output, overwrite=force)

    def open(self, path: Path, needs_source: bool = False) -> "Pipeline":
        from lfviewer.formats import inside_out
        from lfviewer.pipeline import SourceError, load_depth_job, open_job

        turns = None if self.orientation is None else _parse_orientation(self.orientation)
        what = self.read(path) if is_project(path) else path
        if self.source and not is_project(path):
            raise InputError(f"--source is for projects, and {path} is none")
        try:
            needs_source = needs_source or bool(self.source or self.depth or turns)
            job = open_job(what, turns, self.device, grid=self.as_grid, needs_source=needs_source)
            pipeline = run(job)
        except SourceError as error:
            ways = ["name its present place with --source"]
            ways += ["accept it with --changed-source"] * error.may_accept
            ways += ["get a painting out with `render --painting N`"] * bool(
                error.project.paintings
            )
            raise LfviewerError(f"{error}; {', or '.join(ways)}") from error
        if (origin := pipeline.source.origin) and origin.undecided:
            flip = _orientation_text(inside_out(pipeline.source))
            advice = f"If they come out exchanged, add --orientation {flip}"
            typer.echo(f"lfviewer: {path}: nothing tells near from far. {advice}", err=True)
        return run(load_depth_job(pipeline, self.depth)) if self.depth else pipeline

    def read(self, path: Path) -> "Project":
        from lfviewer.editing.project_file import read_project_job

        project = run(read_project_job(path))
        project = project.relocated(self.source) if self.source else project
        return replace(project, fingerprint=None) if self.changed_source else project


def with_options(name: str, options: Sequence[Parameter], build: Callable[..., Any]) -> Any:
    """Replace a command's parameter `name` by `options`, from whose values `build` makes it."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_them(**arguments: Any) -> None:
            values = {one.name: arguments.pop(one.name) for one in options}
            command(**{name: build(**values)}, **arguments)

        own = [p for p in signature(command).parameters.values() if p.name != name]
        parameters = [p.replace(kind=Parameter.KEYWORD_ONLY) for p in (*own, *options)]
        vars(with_them)["__signature__"] = signature(command).replace(parameters=parameters)
        with_them.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_them

    return decorate


with_inputs = with_options("inputs", list(signature(Inputs).parameters.values()), Inputs)


def run(job: Job[Result], report: Callable[[Progress], object] | None = None) -> Result:
    """Finish `job`, with a progress bar if standard error is a terminal."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    tqdm.monitor_interval = 0
    with tqdm(total=1.0, bar_format=layout, disable=None, leave=False, miniters=0) as bar:

        def show(progress: Progress) -> None:
            if report:
                report(progress)
            if isinstance(progress, Remark):
                bar.write(f"lfviewer: {progress.stage}", sys.stderr)
            elif not bar.disable:
                bar.update(min(progress.fraction, 1.0) - bar.n)
                bar.set_description_str(progress.stage, refresh=progress.stage != bar.desc)

        return finish(job, show)


def _orientation_text(orientation: "Orientation") -> str:
    turns = [name.replace("_", "-") for name, applies in vars(orientation).items() if applies]
    return ",".join(turns) or "as-stored"


def _parse_orientation(text: str) -> "Orientation":
    from lfviewer.lightfield import Orientation

    turns = {field.name.replace("_", "-"): field.name for field in fields(Orientation)}
    named = set(text.lower().replace(",", " ").split())
    if named != {"as-stored"} and not (named and named <= set(turns)):
        raise InputError(f"--orientation takes as-stored or any of {','.join(turns)}, not {text!r}")
    return Orientation(**{field: name in named for name, field in turns.items()})


def describe_failure(error: BaseException) -> str | None:
    """What to tell the user, or None for a fault of the program's own."""
    if isinstance(error, LfviewerError):
        return (
            f"{error}; add --force to replace it"
            if isinstance(error, OutputExistsError)
            else str(error)
        )
    if is_out_of_memory(error):
        return "there is not enough memory for this job"
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    return None
