"""Painting the surfaces that outer views disocclude, and finishing the views ring after ring."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from lfviewer.geometry.layered_scene import LayeredScene
from lfviewer.geometry.orders import rings
from lfviewer.jobs import Job
from lfviewer.style import schedule
from lfviewer.style.objective import BatchWindow, PixelTarget
from lfviewer.style.painter import Painter, PyramidAdam
from lfviewer.style.preprocessing import to_pictures
from lfviewer.style.run import Checkpoints
from lfviewer.style.schedule import Level, Work

_STAGE = "Painting hidden surfaces"
_LEARNING_RATE = 0.035
# Steps that remain when the centre is finished. Each ring then refines what it is first to see.
_LATE_SHARE = 0.3
_SEAM = 3  # visible pixels beside missing ones that may change a little, held by the angular loss

_TONE_BLUR = 2.0
# Where the mirror map's Laplacian exceeds this many pixels, it turns brushwork into speckle.
_DISCONTINUITY = 4.0

_CELL = 32
_WINDOW = 45
_WINDOWS_IN_A_PATCH = 32
_LEAST_MISSING_PIXELS = 24


@dataclass(frozen=True)
class LayerPaint:
    """The paint of every layer, the rings finished with it, and the steps taken on it."""

    colours: np.ndarray
    rings: int = 0
    steps: int = 0


def initial_colours(scene: LayeredScene, content: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Every layer's initialisation: brushwork mirrored from the painted `centre`, in its tones."""
    colours = scene.mirrored(centre)
    # Only broad tones are taken from the photograph, whose hidden parts are as ragged as the depth.
    tones = content - scene.mirrored(content[0])
    for index in range(1, len(colours)):
        layer, tone, missing = colours[index], tones[index], scene.layers.missing[index]
        layer[missing] += cv2.GaussianBlur(tone * missing[..., None], (0, 0), _TONE_BLUR)[missing]
        laplacian = np.abs(cv2.Laplacian(scene.layers.mirrors[index], -1)).sum(axis=-1)
        speckled = missing & (laplacian > _DISCONTINUITY)
        layer[speckled] = cv2.GaussianBlur(layer, (3, 3), 0)[speckled]
    return scene.shared(colours).clip(0, 1)


def finish_rings(
    painter: Painter,
    scene: LayeredScene,
    content: np.ndarray,
    state: LayerPaint,
    checkpoints: Checkpoints,
) -> Job[None]:
    run = painter.run
    lf, order = run.original, rings(run.original)
    level = schedule.hidden_level(scene.shape, run.options.quality)
    optimiser = yield from _hidden_optimiser(painter, scene, content, state, level)
    steps_left = optimiser.steps_left if optimiser else 0
    run.eta.leave(schedule.level_cost(replace(level, steps=steps_left), run.options))

    for number, ring in enumerate(order):
        stage = f"Finishing ring {number} of {len(order) - 1}" if number else _STAGE
        if optimiser and number >= state.rings:
            # Paint that a finished view shows must not change.
            optimiser.free *= painter.mask(~scene.sampled)
            later_rings = (len(order) - 1 - number) / len(order)
            while optimiser.steps_left > _LATE_SHARE * level.steps * later_rings:
                yield from painter.step(optimiser, level, stage)
            taken = level.steps - optimiser.steps_left
            state = LayerPaint(to_pictures(optimiser.images), number + 1, taken)
            checkpoints.put("rings", **vars(state))
        for view in ring:
            run.show(view, scene.render(state.colours, lf.offset(view)), final=True)
            yield from run.report(stage, work=Work(drawn_pixels=math.prod(lf.view_shape)))


def _hidden_optimiser(
    painter: Painter, scene: LayeredScene, content: np.ndarray, state: LayerPaint, level: Level
) -> Job[PyramidAdam | None]:
    """The optimiser of the missing pixels, or None where nothing is left to optimise."""
    missing, steps = scene.layers.missing, level.steps - state.steps
    windows = _windows(missing)
    if not windows or not steps:
        return None
    groups = [
        windows[at : at + _WINDOWS_IN_A_PATCH] for at in range(0, len(windows), _WINDOWS_IN_A_PATCH)
    ]
    start = painter.tensor(state.colours)
    # The photograph's fringe holds traces of the occluder too.
    wanted = scene.shared(np.concatenate([scene.mirrored(content[0])[:1], content[1:]]))
    objective = yield from painter.objective(level, start, painter.tensor(wanted), _STAGE, groups)

    seam = np.zeros_like(missing)
    beside_missing = cv2.dilate(missing[0].astype(np.uint8), None, iterations=_SEAM) > 0
    seam[0] = beside_missing & ~missing.any(axis=0)
    return PyramidAdam(
        objective,
        start,
        steps,
        _LEARNING_RATE * steps / level.steps,
        painter.rng(),
        target=PixelTarget(start, painter.mask(seam)),
        free=painter.mask(missing | seam),
        owners=torch.tensor(scene.layers.owners[:, None], device=painter.device),
    )


def _windows(missing: np.ndarray) -> list[BatchWindow]:
    """Windows round the hidden pixels. If they would outgrow the picture, the fullest are kept."""
    _, height, width = missing.shape
    layer, y, x = np.nonzero(missing[1:])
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
        for layer, y, x in middles[fullest[counts[fullest] >= _LEAST_MISSING_PIXELS]]
    ]
