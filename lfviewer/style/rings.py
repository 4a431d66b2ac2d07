"""Painting what the centre view does not see, and finishing the views ring after ring."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from lfviewer.geometry.orders import rings
from lfviewer.jobs import Job
from lfviewer.style import schedule
from lfviewer.style.descent import Descent
from lfviewer.style.losses import Anchor
from lfviewer.style.objective import Window
from lfviewer.style.painter import Painter
from lfviewer.style.pictures import to_pictures
from lfviewer.style.run import Checkpoints
from lfviewer.style.schedule import Level, Work
from lfviewer.style.stage_set import StageSet

_STAGE = "Painting hidden surfaces"
_RATE = 0.035
# Steps that remain when the centre is finished. Each ring then refines what it is first to see.
_LATE_SHARE = 0.3
_SEAM = 3  # visible pixels beside new paint that may give a little, held by the angular loss

_TONE_BLUR = 2.0
_TORN = 4.0  # a bend of the mirror, in pixels, past which it shreds the brushwork into speckle

_CELL = 32
_WINDOW = 45
_WINDOWS_IN_A_PATCH = 32
_LEAST_NEW_PIXELS = 24


@dataclass(frozen=True)
class Rings:
    """The paint of every layer, the rings finished with it, and the steps taken on it."""

    colours: np.ndarray
    finished: int = 0
    steps: int = 0


def underpainting(scene: StageSet, content: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The start of every layer: brushwork mirrored from the painted `centre`, in its own tones."""
    colours = scene.mirrored(centre)
    # Only broad tones are taken from the photograph, whose hidden parts are as ragged as the depth.
    tones = content - scene.mirrored(content[0])
    for index in range(1, len(colours)):
        layer, tone, new = colours[index], tones[index], scene.layers.new[index]
        layer[new] += cv2.GaussianBlur(tone * new[..., None], (0, 0), _TONE_BLUR)[new]
        torn = new & (np.abs(cv2.Laplacian(scene.layers.mirrors[index], -1)).sum(axis=-1) > _TORN)
        layer[torn] = cv2.GaussianBlur(layer, (3, 3), 0)[torn]
    return scene.shared(colours).clip(0, 1)


def finish_rings(
    painter: Painter, scene: StageSet, content: np.ndarray, state: Rings, checkpoints: Checkpoints
) -> Job[None]:
    run = painter.run
    lf, order = run.original, rings(run.original)
    level = schedule.hidden_level(scene.shape, run.options.quality)
    descent = yield from _hidden_descent(painter, scene, content, state, level)
    steps_left = descent.steps_left if descent else 0
    run.eta.leave(schedule.level_cost(replace(level, steps=steps_left), run.options))

    for number, ring in enumerate(order):
        stage = f"Finishing ring {number} of {len(order) - 1}" if number else _STAGE
        if descent and number >= state.finished:
            descent.free *= painter.mask(~scene.drawn_from)
            later_rings = (len(order) - 1 - number) / len(order)
            while descent.steps_left > _LATE_SHARE * level.steps * later_rings:
                yield from painter.step(descent, level, stage)
            state = Rings(to_pictures(descent.images), number + 1, level.steps - descent.steps_left)
            checkpoints.put("rings", **vars(state))
        for view in ring:
            run.show(view, scene.draw(state.colours, lf.offset(view))[0], final=True)
            yield from run.report(stage, work=Work(drawn_pixels=math.prod(lf.view_shape)))


def _hidden_descent(
    painter: Painter, scene: StageSet, content: np.ndarray, state: Rings, level: Level
) -> Job[Descent | None]:
    """The optimiser of the new pixels, or None where nothing is left to optimise."""
    new, steps = scene.layers.new, level.steps - state.steps
    windows = _windows(new)
    if not windows or not steps:
        return None
    groups = [
        windows[at : at + _WINDOWS_IN_A_PATCH] for at in range(0, len(windows), _WINDOWS_IN_A_PATCH)
    ]
    start = painter.tensor(state.colours)
    # The photograph's fringe holds traces of the occluder too.
    wanted = scene.shared(np.concatenate([scene.mirrored(content[0])[:1], content[1:]]))
    objective = yield from painter.objective(level, start, painter.tensor(wanted), _STAGE, groups)

    seam = np.zeros_like(new)
    beside_new = cv2.dilate(new[0].astype(np.uint8), None, iterations=_SEAM) > 0
    seam[0] = beside_new & ~new.any(axis=0)
    return Descent(
        objective,
        start,
        steps,
        _RATE * steps / level.steps,
        painter.rng(),
        anchor=Anchor(start, painter.mask(seam)),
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
