"""`select`: a mask for `edit` and `stylize`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from lfviewer.cli.common import Force, Inputs, Output, Source, option, run, with_inputs
from lfviewer.errors import InputError


class TakesPixels(TyperCommand):
    """typer has no annotation for an option that is repeated with two values each time."""

    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        spread, rest = [], words[::-1]
        while rest:
            spread.append(word := rest.pop())
            if word in ("--at", "--without") and len(rest) >= 2:
                spread += rest.pop(), word, rest.pop()
        return super().parse_args(context, spread)


@with_inputs
def select(
    path: Source,
    output: Output,
    inputs: Inputs,
    at: Annotated[
        list[int] | None, option("A pixel of an object. Repeat it for more.", "X Y")
    ] = None,
    without: Annotated[list[int] | None, option("A pixel of a part to leave out.", "X Y")] = None,
    box: Annotated[
        tuple[int, int, int, int] | None, option("Around an object.", "LEFT TOP RIGHT BOTTOM")
    ] = None,
    invert: Annotated[bool, option("Select all else.", flag="--invert")] = False,
    model: Annotated[
        Path | None, option("SAM's weights, in place of the download.", "FOLDER")
    ] = None,
    no_model: Annotated[
        bool, option("Select the connected surface, by depth alone.", flag="--no-model")
    ] = False,
    force: Force = False,
) -> None:
    """Write a mask of the centre view (-o MASK.png), in which white is selected."""
    import numpy as np

    from lfviewer.export.targets import checked_target, mask_job
    from lfviewer.pipeline.selecting import select_job

    if len(at or ()) % 2 or len(without or ()) % 2:
        raise InputError("--at and --without each take X and Y")
    if not (at or box):
        raise InputError("say what to select, with --at X Y or --box")
    inputs.check(output, force, path)
    pipeline = inputs.open(path)
    checked_target(output, (".png",), force, pipeline)
    points, others = (np.reshape(pairs or [], (-1, 2)).tolist() for pairs in (at, without))
    mask = run(select_job(pipeline, points, others, box, False if no_model else model))
    typer.echo(run(mask_job(pipeline, 1 - mask if invert else mask, output, overwrite=force)))
