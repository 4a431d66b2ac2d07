"""Painting what the centre view does not see, and finishing the views ring after ring."""

import math

import cv2
import numpy as np
import torch

from lfviewer.jobs import Job
from lfviewer.style import schedule
from lfviewer.style.checkpoints import Checkpoints
from lfviewer.style.descent import Descent
from lfviewer.style.losses import Anchor
from lfviewer.style.objective import Window
from lfviewer.style.orders import rings
from lfviewer.style.painter import Painter
from lfviewer.style.pictures import to_pictures
from lfviewer.style.schedule import Level, Work
from lfviewer.style.stage_set import StageSet

_RATE = 0.02
# Steps that remain when the centre is finished. Each ring then refines what it is first to see.
_LATE_SHARE = 0.3
_SEAM = 3  # visible pixels beside new paint that may give a little, held by the angular loss

_CELL = 32
_WINDOW = 45
_WINDOWS_IN_A_PATCH = 32
_LEAST_NEW_PIXELS = 24


def finish_rings(
    painter: Painter,
    scene: StageSet,
    content: np.ndarray,
    strokes: np.ndarray,
    checkpoints: Checkpoints,
) -> Job[None]:
    """`content` holds every layer, and `strokes` the paint on the first."""
    easel = painter.easel
    lf, order = easel.original, rings(easel.original)
    level = schedule.hidden_level(scene.shape, easel.options.quality)
    start = (content + scene.mirrored(strokes)).clip(0, 1)
    colours, finished_rings, steps = start, 0, level.steps
    if kept := checkpoints.get("rings"):
        colours, finished_rings, steps = kept["colours"], int(kept["rings"]), int(kept["steps"])
    descent = yield from _hidden_descent(painter, scene, content, start, colours, level, steps)

    for number, ring in enumerate(order):
        stage = (
            f"Finishing ring {number} of {len(order) - 1}" if number else "Painting hidden surfaces"
        )
        if descent and number >= finished_rings:
            descent.free *= painter.mask(~scene.drawn_from())
            later_rings = (len(order) - 1 - number) / len(order)
            while descent.steps_left > _LATE_SHARE * level.steps * later_rings:
                yield from painter.step(descent, level, stage)
            colours = to_pictures(descent.images)
            checkpoints.put("rings", colours=colours, rings=number + 1, steps=descent.steps_left)
        for view in ring:
            easel.finish(view, *scene.draw(colours, lf.offset(view)))
            yield from easel.report(stage, work=Work(drawn_pixels=math.prod(lf.view_shape)))


def _hidden_descent(
    painter: Painter,
    scene: StageSet,
    content: np.ndarray,
    start: np.ndarray,
    colours: np.ndarray,
    level: Level,
    steps: int,
) -> Job[Descent | None]:
    """The optimiser of the new pixels, or None where nothing is left to optimise."""
    new = scene.layers.new
    windows = _windows(new) if steps else []
    done_steps = level.steps - steps if windows else level.steps
    painter.easel.clock.skip(
        schedule.level_cost(level, painter.easel.options) * done_steps / level.steps
    )
    if not windows:
        return None
    groups = [
        windows[at : at + _WINDOWS_IN_A_PATCH] for at in range(0, len(windows), _WINDOWS_IN_A_PATCH)
    ]
    first = painter.tensor(start)
    objective = yield from painter.objective(
        level, first, painter.tensor(content), "Painting hidden surfaces", groups
    )

    seam = np.zeros_like(new)
    beside_new = cv2.dilate(new[0].astype(np.uint8), None, iterations=_SEAM) > 0
    seam[0] = beside_new & ~new.any(axis=0)
    return Descent(
        objective,
        painter.tensor(colours),
        steps,
        _RATE * steps / level.steps,
        painter.rng(),
        anchor=Anchor(first, painter.mask(seam)),
        free=painter.mask(new | seam),
        owners=torch.tensor(scene.layers.owners[:, None], device=painter.device),
    )


def _windows(new: np.ndarray) -> list[Window]:
    """Windows round the hidden pixels. If they would outgrow the picture, the fullest are kept."""
    _, height, width = new.shape
    layer, y, x = np.nonzero(new[1:])
    cells = (layer * height + y // _CELL) * width + x // _CELL
    _, members, counts = np.unique(cells, return_inverse=True, return_counts=True)
    middles = np.array([np.bincount(members, place) / counts for place in (layer + 1, y, x)]).T
    most = max(height * width // _WINDOW**2, _WINDOWS_IN_A_PATCH)
    fullest = np.sort(np.argsort(-counts, kind="stable")[:most])

    def span(middle: float, length: int) -> slice:
        first = max(min(round(middle - _WINDOW / 2), length - _WINDOW), 0)
        return slice(first, first + _WINDOW)

    return [
        (round(layer), slice(None), span(y, height), span(x, width))
        for layer, y, x in middles[fullest[counts[fullest] >= _LEAST_NEW_PIXELS]]
    ]
