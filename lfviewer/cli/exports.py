"""A command for each entry of the export table."""

from dataclasses import replace
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lfviewer.cli.common import (
    Command,
    Force,
    Inputs,
    Output,
    Source,
    option,
    run,
    with_inputs,
    with_options,
)
from lfviewer.editing import is_project
from lfviewer.errors import InputError
from lfviewer.export import Export, Option, Summary
from lfviewer.focus.camera import Engine
from lfviewer.jobs import Progress

if TYPE_CHECKING:
    from lfviewer.pipeline import Pipeline

Sources = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Up to three light fields, the original first."),
]

_PAIR = tuple[float, float]
_CONTROLS: dict[str, tuple[Any, str, str | None]] = {
    "focus": (float, "The disparity that comes out sharp.  [default: the middle's]", None),
    "at": (tuple[int, int], "Focus on this pixel.", "X Y"),
    "engine": (Engine, "All views serve what RefocusNet cannot. Detail is sharpest.", None),
    "scale": (int, "2 or 4 times a view's width and height, by the detail engine.", None),
    "aperture": (float, "From 0, a pinhole, to 4; 1 is the captured one.", None),
    "blades": (int, "Sides of a polygonal aperture; 0 is round.", None),
    "viewpoint": (_PAIR, "View steps from the centre view.", "DOWN RIGHT"),
    "tilt": (_PAIR, "How much nearer the focus is at these edges.", "BOTTOM RIGHT"),
    "depth_of_field": (float, "The range of disparity that stays sharp.", None),
    "all_in_focus": (bool, "Make everything sharp.", None),
    "linear_light": (bool, "Average in linear light, for bright bokeh.", None),
}
"""The camera's. Each that is left out stays as the project has it."""


def command_for(export: Export) -> Command:
    def write(
        path: Any,
        output: Output,
        options: dict[str, Any],
        controls: dict[str, Any],
        inputs: Inputs,
        force: Force = False,
    ) -> None:
        paths = path if export.compares else [path]
        inputs.check(export.rename(output, **options), force, *paths)
        first, others = (
            inputs.open(paths[0]),
            [Inputs(device=inputs.device).open(p) for p in paths[1:]],
        )
        given = {name: value for name, value in controls.items() if value is not None}
        keeps_focus = is_project(paths[0]) or "focus" not in controls or bool(options.get("view"))
        first = _aimed(first, {**export.camera, **given}, keeps_focus)
        if export.compares:
            options["labels"] = options["labels"] or [p.resolve().name for p in paths if others]
        write_export(export, [first, *others], output, force, **options)

    write.__doc__ = f"{export.tip}."
    write.__annotations__["path"] = Sources if export.compares else Source
    controls = [
        Option(name, kind | None, None, text, metavar)
        for name, (kind, text, metavar) in _CONTROLS.items()
        if name in export.controls
    ]
    command = with_options("options", [*map(_parameter, export.options)], dict)(write)
    return with_inputs(with_options("controls", [*map(_parameter, controls)], dict)(command))


def write_export(
    export: Export, pipelines: list["Pipeline"], output: Path, force: bool, **options: Any
) -> None:
    records: list[Progress] = []
    job = export.write_job(pipelines if export.compares else pipelines[0], output, force, **options)
    written = run(
        job, lambda record: records.append(record) if isinstance(record, Summary) else None
    )
    for pipeline in pipelines:
        pipeline.discard_checkpoints()
    typer.echo(": ".join([str(written), *(summary.stage for summary in records)]))


def _parameter(one: Option) -> Parameter:
    flag = one.flag or (f"--{one.name.replace('_', '-')}" if one.kind is bool else "")
    annotation = Annotated[one.kind, option(one.help, one.metavar, flag)]  # type: ignore[name-defined]
    return Parameter(one.name, Parameter.KEYWORD_ONLY, default=one.default, annotation=annotation)


def _aimed(pipeline: "Pipeline", controls: dict[str, Any], keeps_focus: bool) -> "Pipeline":
    at, (height, width) = controls.pop("at", None), pipeline.framing.view_shape
    if at and "focus" in controls:
        raise InputError("give either --focus or --at")
    if at and not (0 <= at[0] < width and 0 <= at[1] < height):
        raise InputError(f"pixel {at} lies outside the picture of {width}×{height}")
    if controls.get("engine", "detail") != "detail" and controls.setdefault("scale", 1) != 1:
        raise InputError("only the detail engine enlarges: leave out --engine or --scale")
    camera = replace(pipeline.camera, **controls)
    is_moot = camera.all_in_focus and not any(camera.viewpoint)
    if not is_moot and (at or not (keeps_focus or "focus" in controls)):
        camera = replace(camera, focus=run(pipeline.disparity_job()).subject(at))
    return pipeline.changed(camera=camera)
