"""`lfviewer score`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lfviewer.cli.common import Device, Force, load, run

if TYPE_CHECKING:
    from lfviewer.style.evaluation import Evaluation


def score(
    original: Annotated[Path, typer.Argument(help="The light field before the edit.")],
    edited: Annotated[Path, typer.Argument(help="The same after it.")],
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="IMAGE", help="Also draw the flicker map, snake EPIs and depth maps."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    device: Device = None,
    force: Force = False,
) -> None:
    """Measure how much an edited light field flickers, and whether it has kept its depth."""
    from lfviewer.export.score_sheet import score_sheet
    from lfviewer.export.targets import check_file
    from lfviewer.formats.images import SUFFIXES, write_image
    from lfviewer.style.evaluation import evaluate_job

    if sheet:
        check_file(sheet, SUFFIXES, force, original, edited)
    before, after = load(original), load(edited)
    evaluation = run(evaluate_job(before, after, device=device))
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
        write_image(sheet, score_sheet(before, after, evaluation), force)


def _numbers(evaluation: "Evaluation") -> dict[str, Any]:
    numbers: dict[str, Any] = {
        name: vars(scores) | {"flicker": scores.flicker.tolist(), "detail": scores.detail.tolist()}
        for name, scores in (("original", evaluation.original), ("edited", evaluation.edited))
    }
    for name in ("hidden", "depth_change", "depth_error"):
        scores = getattr(evaluation, name)
        numbers[name] = scores and scores._asdict()
    return numbers
