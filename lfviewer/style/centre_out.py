"""The default method: each surface is painted once, and every view that sees it shares that paint.

The centre view is painted from coarse to fine. What the other views see behind its occluders is
then painted in narrow strips, while the views are finished ring after ring.
"""

from dataclasses import replace
from itertools import chain

import numpy as np

from lfviewer.geometry.layered_scene import LayeredScene
from lfviewer.geometry.orders import rings
from lfviewer.geometry.resampling import resize
from lfviewer.geometry.warping import warp_view
from lfviewer.jobs import Job
from lfviewer.pixels import to_integer
from lfviewer.style import schedule
from lfviewer.style.hidden_surfaces import LayerPaint, finish_rings, initial_colours
from lfviewer.style.objective import PixelTarget
from lfviewer.style.painter import Painter, PyramidAdam, band_limited
from lfviewer.style.preprocessing import to_pictures
from lfviewer.style.run import Checkpoints, StyleRun
from lfviewer.style.schedule import Level

_LEARNING_RATE = 0.035
_LAYOUT_WEIGHT = 0.1
_PREVIEWS = 20  # times that the centre view is shown during a level


def paint_centre_out(painter: Painter) -> Job[None]:
    run = painter.run
    lf = run.original
    sketch = yield from _sketch(painter)
    depth = yield from run.depth()
    checkpoints = run.checkpoints(lf.views, lf.valid, painter.painting, depth.disparity)
    scene = LayeredScene(lf, depth)
    photograph = yield from run.follow(scene.gather(lf))
    content = np.array([painter.recoloured(layer) for layer in photograph])

    if kept := checkpoints.get("rings"):
        state = LayerPaint(kept["colours"], int(kept["rings"]), int(kept["steps"]))
    elif run.finished.any():
        gathering = scene.gather(replace(run.field, valid=run.finished))
        colours = yield from run.follow(gathering, "Resuming")
        state = LayerPaint(colours, sum(all(run.finished[v] for v in ring) for ring in rings(lf)))
    else:
        strokes = yield from _paint_centre(painter, scene, content[0], sketch, checkpoints)
        state = LayerPaint(initial_colours(scene, content, content[0] + strokes))
    yield from finish_rings(painter, scene, content, state, checkpoints)


def _paint_centre(
    painter: Painter,
    scene: LayeredScene,
    content: np.ndarray,
    sketch: np.ndarray,
    checkpoints: Checkpoints,
) -> Job[np.ndarray]:
    """The strokes at full size. Every view gets a rough copy of each level."""
    run = painter.run
    strokes = scene.padded(resize(sketch, run.original.view_shape))
    levels = schedule.centre_levels(scene.shape, run.options.quality)
    to_come = [*levels, schedule.hidden_level(scene.shape, run.options.quality)]
    run.eta.leave(sum(schedule.level_cost(level, run.options) for level in to_come))
    for number, level in enumerate(levels):
        if kept := checkpoints.get(f"centre{number}"):
            strokes = kept["strokes"]
            run.eta.skip(schedule.level_cost(level, run.options))
        else:
            stage = f"Painting the centre, pass {number + 1} of {len(levels)}"
            strokes = yield from _paint(painter, content, strokes, level, stage, scene.frame)
            checkpoints.put(f"centre{number}", strokes=strokes)
        centre = (content + resize(strokes, scene.shape))[scene.frame]
        yield from _show_warped(run, to_integer(centre), scene.layers.disparity[0][scene.frame])
    return strokes


def _sketch(painter: Painter) -> Job[np.ndarray]:
    """Coarse strokes, added to every view without parallax, since depth takes a while."""
    run = painter.run
    lf = run.original
    content = painter.recoloured(lf.views[lf.reference_view])
    level = schedule.sketch_level(lf.view_shape)
    checkpoints = run.checkpoints(content, painter.painting)
    if kept := checkpoints.get("sketch"):
        strokes = kept["strokes"]
    else:
        strokes = yield from _paint(painter, content, np.zeros_like(content), level, "Sketching")
        checkpoints.put("sketch", strokes=strokes)
    if run.resumed:  # the views already show as much
        return strokes
    enlarged = resize(strokes, lf.view_shape)
    for view in chain(*rings(lf)):
        run.show(view, painter.recoloured(lf.views[view]) + enlarged)
        yield from run.report("Sketching")
    return strokes


def _paint(
    painter: Painter,
    content: np.ndarray,
    strokes: np.ndarray,
    level: Level,
    stage: str,
    frame: tuple[slice, ...] = (),
) -> Job[np.ndarray]:
    """Optimise `strokes`, the difference between painting and content, at the level's size."""
    run = painter.run
    reduced = resize(content, level.shape)
    # The photograph's finest grain would stay in the centre alone, since warping smooths it.
    start = band_limited(painter.tensor(reduced + resize(strokes, level.shape))).clamp(0, 1)
    photograph, layout = painter.tensor(reduced), None
    if level.shape != content.shape[:2]:
        # VGG cannot make out objects in a reduced picture, and its broad strokes would erase them.
        layout = PixelTarget(photograph, start.new_tensor(_LAYOUT_WEIGHT * painter.fidelity))
    objective = yield from painter.objective(level, start, photograph, stage)
    optimiser = PyramidAdam(
        objective, start, level.steps, _LEARNING_RATE, painter.rng(*level.shape), layout
    )
    centre = run.original.reference_view
    while optimiser.steps_left:
        yield from painter.step(optimiser, level, stage)
        strokes = to_pictures(optimiser.images)[0] - reduced
        if optimiser.steps_left % max(level.steps // _PREVIEWS, 1) == 0:
            run.show(centre, (content + resize(strokes, content.shape[:2]))[frame])
    return strokes


def _show_warped(run: StyleRun, centre: np.ndarray, disparity: np.ndarray) -> Job[None]:
    """Preview every view by backward warping, with the centre's disparity in place of its own."""
    for view in chain(*rings(run.original)):
        d_row, d_col = run.original.offset(view)
        run.show(view, warp_view(centre, (-d_row, -d_col), disparity))
        yield from run.report("Spreading the paint")
