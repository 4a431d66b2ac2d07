"""`lfviewer info`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lfviewer.cli.common import OrientationOption, Source, load

if TYPE_CHECKING:
    from lfviewer.lightfield import LightField


def info(
    path: Source,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")] = False,
    orientation: OrientationOption = None,
) -> None:
    """Describe a light field, and what was decided when opening it."""
    facts = _facts(load(path, orientation))
    typer.echo(json.dumps(facts, indent=2) if as_json else _as_text(facts))


def _facts(lf: "LightField") -> dict[str, Any]:
    from lfviewer.formats import describe_orientation
    from lfviewer.geometry.range import disparity_range

    assert lf.origin
    far, near = disparity_range(lf)
    return {
        "path": str(lf.origin.path),
        "format": lf.origin.format,
        "rows": lf.grid[0],
        "cols": lf.grid[1],
        "width": lf.view_shape[1],
        "height": lf.view_shape[0],
        "bits": 8 * lf.views.itemsize,
        "valid_views": int(lf.valid.sum()),
        "valid": ["".join("1" if valid else "0" for valid in row) for row in lf.valid],
        "orientation": {
            **asdict(lf.origin.orientation),
            "description": describe_orientation(lf.origin.orientation),
            "reason": lf.origin.orientation_reason,
        },
        "disparity": {"far": round(float(far), 3), "near": round(float(near), 3)},
        "calibration": lf.calibration and asdict(lf.calibration),
        "ground_truth": lf.ground_truth is not None,
    }


def _as_text(facts: dict[str, Any]) -> str:
    lines = [
        "Path          {path}",
        "Format        {format}",
        "Views         {rows}×{cols} of {width}×{height} pixels, {bits} bits, {valid_views} valid",
        "Orientation   {orientation[description]} ({orientation[reason]})",
        "Disparity     {disparity[far]:.2f} (far) to {disparity[near]:.2f} (near) px per view",
    ]
    lines = [line.format_map(facts) for line in lines]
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
    return "\n".join(lines)
