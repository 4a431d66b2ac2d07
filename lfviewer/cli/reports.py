"""`info`, `score` and `bench`: the commands that print figures."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lfviewer.bench import DEFAULT_SECTIONS, SECTIONS
from lfviewer.cli.common import Device, Force, Inputs, Source, option, run, with_inputs
from lfviewer.editing import is_project
from lfviewer.errors import InputError

if TYPE_CHECKING:
    from lfviewer.editing.layers import Layer
    from lfviewer.pipeline import Pipeline
    from lfviewer.style.evaluation import Evaluation

Json = Annotated[bool, option("Print JSON instead of text.", flag="--json")]


@with_inputs
def info(path: Source, inputs: Inputs, as_json: Json = False) -> None:
    """Describe a light field or a project, and what was decided when opening it."""
    pipeline = inputs.open(path, needs_source=is_project(path))
    facts = _facts(pipeline)
    if is_project(path):
        facts["layers"] = [_layer_facts(layer) for layer in pipeline.project.layers]
    typer.echo(json.dumps(facts, indent=2) if as_json else _as_text(facts))


@with_inputs
def score(
    original: Annotated[Path, typer.Argument(help="The light field before the edit.")],
    edited: Annotated[Path, typer.Argument(help="The same after it.")],
    inputs: Inputs,
    sheet: Annotated[
        Path | None, option("Also draw the flicker map, snake EPIs and depth maps.", "IMAGE")
    ] = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Measure how much an edited light field flickers, and whether it has kept its depth."""
    from lfviewer.export.score_sheet import score_sheet
    from lfviewer.export.targets import checked_target
    from lfviewer.formats.images import SUFFIXES, write_image
    from lfviewer.style.evaluation import evaluate_job

    pipelines = inputs.open(original), Inputs(device=inputs.device).open(edited)
    if sheet:
        inputs.check(checked_target(sheet, SUFFIXES, force, *pipelines), force)
    evaluation = run(evaluate_job(*pipelines, device=inputs.device))
    if as_json:
        # Strict JSON has no NaN or infinity, which mark invalid views and perfect agreement.
        plain = json.loads(json.dumps(_numbers(evaluation)), parse_constant=lambda _: None)
        typer.echo(json.dumps(plain))
    else:
        for label, text in evaluation.figures():
            typer.echo(f"{label:<18}{text}")
        typer.echo("\nFlicker of each view, RMS of 255:")
        for row in evaluation.edited.flicker:
            typer.echo("".join(f"{value:6.1f}" for value in row).replace("nan", "  -"))
    if sheet:
        before, after = (run(pipeline.light_field_job()) for pipeline in pipelines)
        write_image(sheet, score_sheet(before, after, evaluation), force)


def bench(
    path: Annotated[
        Path | None, typer.Argument(help="A light field or a project.  [default: the sample]")
    ] = None,
    only: Annotated[
        list[str] | None, option(f"Run only these sections: {', '.join(SECTIONS)}.", "NAME")
    ] = None,
    device: Device = None,
) -> None:
    """Measure speed and quality beside baselines."""
    from lfviewer.bench.report import report

    if unknown := set(only or ()) - set(SECTIONS):
        raise InputError(f"no section is called {min(unknown)!r}; there are {', '.join(SECTIONS)}")
    for line in report(path, only or DEFAULT_SECTIONS, device):
        typer.echo(line)


def _numbers(evaluation: "Evaluation") -> dict[str, Any]:
    numbers: dict[str, Any] = {
        name: vars(scores) | {"flicker": scores.flicker.tolist(), "detail": scores.detail.tolist()}
        for name, scores in (("original", evaluation.original), ("edited", evaluation.edited))
    }
    for name in ("hidden", "depth_change", "depth_error"):
        scores = getattr(evaluation, name)
        numbers[name] = scores and scores._asdict()
    return numbers


def _layer_facts(layer: "Layer") -> dict[str, Any]:
    paint = layer.paint
    return {"name": layer.name, "visible": layer.visible, "opacity": layer.opacity} | (
        {"finished": paint.complete} if paint else {}
    )


def _facts(pipeline: "Pipeline") -> dict[str, Any]:
    from lfviewer.formats import describe_orientation
    from lfviewer.geometry.range import disparity_range
    from lfviewer.lightfield import Origin

    lf = pipeline.outline
    origin = lf.origin or Origin(Path("sample"), "built in")
    far, near = map(pipeline.edits.edited_disparity, disparity_range(pipeline.source))
    if pipeline.project.depth and not pipeline.project.retouches:
        far, near = run(pipeline.span_job())
    return {
        "path": str(origin.path),
        "format": origin.format,
        "rows": lf.grid[0],
        "cols": lf.grid[1],
        "width": lf.view_shape[1],
        "height": lf.view_shape[0],
        "bits": 8 * lf.views.itemsize,
        "valid_views": int(lf.valid.sum()),
        "valid": ["".join("1" if valid else "0" for valid in row) for row in lf.valid],
        "orientation": {
            **asdict(origin.orientation),
            "description": describe_orientation(origin.orientation),
            "reason": origin.orientation_reason,
            "undecided": origin.undecided,
        },
        "disparity": {"far": round(float(far), 3), "near": round(float(near), 3)},
        "calibration": lf.calibration and asdict(lf.calibration),
        "capture": lf.capture.as_json(),
        "full_f_number": lf.full_f_number and round(lf.full_f_number, 2),
        "ground_truth": lf.ground_truth is not None,
    }


def _capture_lines(capture: dict[str, Any], full_f_number: float | None) -> list[str]:
    def known(template: str, name: str) -> str:
        return template.format(capture[name]) if name in capture else ""

    def named(prefix: str) -> str:
        make, model = capture.get(f"{prefix}make", ""), capture.get(f"{prefix}model", "")
        return model if model.startswith(make) else f"{make} {model}".strip()

    seconds = capture.get("exposure_s", 1)
    time = f"1/{1 / seconds:.0f} s" if seconds <= 0.25 else known("{:g} s", "exposure_s")
    taken = datetime.fromisoformat(capture["taken"]) if "taken" in capture else None
    rows = {
        "Taken": [f"{taken:%Y-%m-%d %H:%M:%S %Z}".strip() if taken else "", named("")],
        "Exposure": [time, known("ISO {}", "iso")],
        "Lens": [
            named("lens_"),
            known("{:.4g} mm", "focal_length_mm"),
            known("f/{:.3g}", "f_number"),
            f"the views span f/{full_f_number:.1f}" if full_f_number else "",
        ],
    }
    return [f"{label:<14}{', '.join(filter(None, row))}" for label, row in rows.items() if any(row)]


def _as_text(facts: dict[str, Any]) -> str:
    lines = [
        "Path          {path}",
        "Format        {format}",
        "Views         {rows}×{cols} of {width}×{height} pixels, {bits} bits, {valid_views} valid",
        "Orientation   {orientation[description]} ({orientation[reason]})",
        "Disparity     {disparity[far]:.2f} (far) to {disparity[near]:.2f} (near) px per view",
    ]
    lines = [line.format_map(facts) for line in lines]
    lines += _capture_lines(facts["capture"], facts["full_f_number"])
    if facts["calibration"]:
        lines.append(
            "Camera        focal length {focal_length_px:.1f} px, baseline {baseline_m:g} m, "
            "focused at {focus_distance_m:g} m".format_map(facts["calibration"])
        )
    if facts["ground_truth"]:
        lines.append("Ground truth  disparity of the centre view")
    if facts["valid_views"] < facts["rows"] * facts["cols"]:
        rows = (" ".join(row).replace("1", "#").replace("0", ".") for row in facts["valid"])
        lines.append("Valid views   " + f"\n{'':14}".join(rows))
    paintings = 0
    for layer in facts.get("layers", ()):
        paintings += "finished" in layer
        kind = f"Painting {paintings}" if "finished" in layer else "Layer"
        notes = ", hidden" * (not layer["visible"]) + ", unfinished" * (
            not layer.get("finished", 1)
        )
        lines.append(f"{kind:<14}{layer['name']}{notes}")
    return "\n".join(lines)
