"""The temperature and tint that make a spot of the picture grey."""

from dataclasses import replace

import numpy as np

from lfviewer.editing.edits import LIMITS, NEUTRAL, Tone
from lfviewer.errors import InputError
from lfviewer.jobs import Job, Remark
from lfviewer.lightfield import ViewIndex
from lfviewer.pipeline.stages import Pipeline
from lfviewer.pixels import srgb_to_linear, to_float

_SPOT_RADIUS = 2
_CLIPPED, _DARKEST = 254 / 255, 8 / 255


def white_balance_job(
    pipeline: Pipeline,
    pixel: tuple[int, int],
    layer: int | None = None,
    view: ViewIndex | None = None,
) -> Job[Tone]:
    """A tone with only those two set, for `pixel` (x, y) of a `view`, by default the centre.

    It is for the whole scene, or for the layer at that index. The spot is read as it enters
    that tone, so that its present settings do not matter.
    """
    project, base = pipeline.project, NEUTRAL
    if layer is None:
        # Paint takes only as much of the tone as has changed since it was made.
        layers = [one for one in project.layers if one.is_active and (one.paint or one.retouches)]
        base = next((one.paint.made_with.tone for one in reversed(layers) if one.paint), base)
        project = replace(project, edits=replace(project.edits, tone=base)).with_layers(layers)
    else:
        project = project.with_layers(project.layers[:layer])
    beneath = pipeline.with_project(project)
    if beneath.views_need_depth and (project.retouches or not beneath.known_source_depth):
        yield from beneath.source_disparity_job()
    picture = beneath.view(view or beneath.outline.reference_view)
    red, green, blue = np.log2(_light_at(picture, *pixel)).tolist()
    wanted = base.temperature + (blue - red) / 2, base.tint + green - (red + blue) / 2
    temperature = float(np.clip(wanted[0], *LIMITS["temperature"]))
    tint = float(np.clip(wanted[1], *LIMITS["tint"]))
    if (temperature, tint) != wanted:
        yield Remark("That spot is too colourful to turn grey: the white balance is at its limit.")
    return Tone(temperature=round(temperature, 3) + 0.0, tint=round(tint, 3) + 0.0)


def spot_around(picture: np.ndarray, x: int, y: int) -> np.ndarray:
    """The (count, 3) float pixels that stand for one: several, since a single one is noisy."""
    height, width = picture.shape[:2]
    if not (0 <= x < width and 0 <= y < height):
        raise InputError(f"the pixel {x}, {y} lies outside the {width}×{height} picture")
    rows, cols = (slice(max(at - _SPOT_RADIUS, 0), at + _SPOT_RADIUS + 1) for at in (y, x))
    return to_float(picture[rows, cols]).reshape(-1, 3)


def _light_at(picture: np.ndarray, x: int, y: int) -> np.ndarray:
    spot = spot_around(picture, x, y)
    usable = spot[spot.max(axis=1) < _CLIPPED]
    if 2 * len(usable) < len(spot):
        raise InputError("That spot is clipped, so its colour is unknown: pick a darker grey.")
    if usable.mean(axis=0).max() < _DARKEST:
        raise InputError("That spot is too dark to tell its colour: pick a lighter grey.")
    return np.maximum(srgb_to_linear(usable).mean(axis=0), 1e-6)
