"""`edit`, `render` and `apply`: edits and projects without the window."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lfviewer.cli.common import Device, Force, OrientationOption, Output, Source, load, run
from lfviewer.editing import PROJECT_SUFFIX
from lfviewer.editing.edits import WHOLE_PICTURE, Edits, Tone, Zone
from lfviewer.errors import InputError, LfviewerError, OutputExistsError
from lfviewer.outputs import check_output

ProjectFile = Annotated[Path, typer.Argument(metavar="PROJECT", help="A .lfproj file.")]
Views = Annotated[
    bool, Option("--views", help="Write all views into a picture file, not the camera's picture.")
]


def edit(
    path: Source,
    output: Output,
    exposure: Annotated[float, Option(help="In stops.")] = 0.0,
    temperature: Annotated[float, Option(help="From -1, cool, to 1, warm.")] = 0.0,
    tint: Annotated[float, Option(help="From -1, green, to 1, magenta.")] = 0.0,
    contrast: Annotated[float, Option(help="From -1 to 1.")] = 0.0,
    saturation: Annotated[float, Option(help="From -1, grey, to 1.")] = 0.0,
    depth_range: Annotated[
        tuple[float, float] | None,
        Option(metavar="FAR NEAR", help="Limit the five above to these disparities."),
    ] = None,
    even_out: Annotated[
        bool, Option("--even-out", help="Match each view's brightness and colour to the centre's.")
    ] = False,
    rotate: Annotated[float, Option(help="Degrees clockwise.")] = 0.0,
    grid: Annotated[
        tuple[int, int] | None, Option(metavar="ROWS COLS", help="Keep only the central views.")
    ] = None,
    zero_plane: Annotated[float, Option(help="The disparity that becomes 0.")] = 0.0,
    crop: Annotated[
        tuple[float, float, float, float],
        Option(metavar="LEFT TOP RIGHT BOTTOM", help="In fractions of the picture."),
    ] = WHOLE_PICTURE,
    scale: Annotated[float, Option(help="Resize by this factor.")] = 1.0,
    orientation: OrientationOption = None,
    device: Device = None,
    force: Force = False,
) -> None:
    """Edit a light field into a new one, or into a project (-o NAME.lfproj)."""
    from lfviewer.editing.framing import Framing
    from lfviewer.editing.project import Project
    from lfviewer.editing.project_file import save_project
    from lfviewer.editing.rendering import render_job

    tone = Tone(exposure, temperature, tint, contrast, saturation)
    if not -360 <= rotate <= 360:
        raise InputError(f"rotate must be from -360 to 360, not {rotate}")
    quarters, straighten = divmod(rotate + 45, 90)
    edits = Edits(
        even_out=even_out,
        quarter_turns=int(quarters) % 4,
        straighten=round(straighten - 45, 9),
        grid=grid,
        zero_plane=zero_plane,
        crop=crop,
        scale=scale,
        tone=Tone() if depth_range else tone,
        zones=(Zone(*depth_range, tone),) if depth_range else (),
    )
    check_output(output, overwrite=force, source=path)
    source = load(path, orientation)
    project = replace(Project.of(source), edits=edits)
    if output.suffix.lower() == PROJECT_SUFFIX:
        Framing(source, edits)  # refuses edits that do not fit this light field
        save_project(project, output, force)
    else:
        run(render_job(project, source, output, views=True, device=device, overwrite=force))


def render(
    project_file: ProjectFile,
    output: Output,
    views: Views = False,
    source: Annotated[
        Path | None, Option(help="Where the project's light field is, if it has moved.")
    ] = None,
    device: Device = None,
    force: Force = False,
) -> None:
    """Write a project's refocused picture (-o NAME.png) or its whole light field (-o FOLDER)."""
    from lfviewer.editing.project import MissingSourceError, load_source_job
    from lfviewer.editing.project_file import read_project_job
    from lfviewer.editing.rendering import render_job

    if output.suffix.lower() == PROJECT_SUFFIX:
        raise InputError(f"{output}: render writes a picture or a light field, not a project")
    project = run(read_project_job(project_file))
    project = replace(project, source=source or project.source)
    check_output(output, overwrite=force, source=project.source)
    try:
        lf = run(load_source_job(project))
    except MissingSourceError as error:
        raise LfviewerError(f"{error}; name its present place with --source") from error
    run(render_job(project, lf, output, views=views, device=device, overwrite=force))


def apply(
    project_file: ProjectFile,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="The light fields.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder for the results.")],
    suffix: Annotated[
        str,
        Option(
            "--format",
            help="npz or mat, or png or jpg for the camera's picture.  [default: view folders]",
            show_default=False,
        ),
    ] = "",
    views: Views = False,
    device: Device = None,
    force: Force = False,
) -> None:
    """Apply a project's edits to many light fields, going on past any that fail."""
    from lfviewer.editing.project_file import read_project_job
    from lfviewer.editing.rendering import render_job
    from lfviewer.formats.images import SUFFIXES

    project = replace(run(read_project_job(project_file)), stylisations=())
    suffix = suffix and f".{suffix.lstrip('.').lower()}"
    if suffix not in ("", ".npz", ".mat", *SUFFIXES):
        raise InputError(f"--format must be npz, mat or a picture format, not {suffix[1:]}")
    # No result may replace a source, not even one whose turn is still to come.
    held = {place: path for path in map(Path.resolve, paths) for place in (path, *path.parents)}
    write = partial(render_job, project, views=views, device=device, overwrite=force)
    failures = []
    for path, name in zip(paths, _distinct_names(paths), strict=True):
        result = output / f"{name}{suffix}"
        try:
            check_output(result, overwrite=force, source=held.get(result.resolve(), project.source))
            run(write(load(path), result))
        except Exception as error:  # whatever is wrong with this one, the others are wanted
            failures.append(_failure(path, error))
        else:
            typer.echo(f"{path} -> {result}")
    if failures:
        heading = f"{len(failures)} of {len(paths)} light fields failed:"
        raise LfviewerError("\n  ".join([heading, *failures]))


def _distinct_names(paths: list[Path]) -> list[str]:
    """Each source's own name, numbered where two share it, as a/views and b/views do."""
    names, taken = [], Counter[str]()
    for path in paths:
        whole = path.resolve()
        # A dot in a folder's name would pass for a format.
        name = stem = (whole.name if whole.is_dir() else whole.stem).replace(".", "_")
        while taken[name.casefold()]:
            taken[stem.casefold()] += 1
            name = f"{stem}-{taken[stem.casefold()]}"
        taken[name.casefold()] += 1
        names.append(name)
    return names


def _failure(path: Path, error: Exception) -> str:
    if isinstance(error, OutputExistsError):
        return f"{error}; add --force to replace it"
    cause = str(error) if isinstance(error, LfviewerError) else f"{type(error).__name__}: {error}"
    return cause if cause.startswith((str(path), str(path.absolute()))) else f"{path}: {cause}"
