"""The default method: each surface is painted once, and every view that sees it shares that paint.

The centre view is painted from coarse to fine. What the other views see behind its occluders is
then painted in narrow strips, while the views are finished ring after ring.
"""

from itertools import chain

import numpy as np

from lfviewer.geometry.orders import rings
from lfviewer.geometry.warping import warp_view
from lfviewer.jobs import Job
from lfviewer.pixels import to_integer
from lfviewer.style import schedule
from lfviewer.style.checkpoints import Checkpoints
from lfviewer.style.descent import Descent, band_limited
from lfviewer.style.easel import Easel
from lfviewer.style.losses import Anchor
from lfviewer.style.painter import Painter
from lfviewer.style.pictures import resized, to_pictures
from lfviewer.style.rings import Rings, finish_rings, underpainting
from lfviewer.style.schedule import Level
from lfviewer.style.stage_set import StageSet

_RATE = 0.035
_LAYOUT_WEIGHT = 0.1
_GLIMPSES = 20  # times that the centre view is shown during a level


def paint_centre_out(painter: Painter) -> Job[None]:
    easel = painter.easel
    lf = easel.original
    sketch = yield from _sketch(painter)
    disparity = yield from easel.find_depth(painter.device)
    checkpoints = Checkpoints(lf, easel.options, painter.painting, disparity)
    scene = StageSet(lf, disparity)
    gathering = scene.gather(lambda view: lf.views[view], lf.valid)
    photograph = yield from easel.follow(gathering)
    content = np.array([painter.recoloured(layer) for layer in photograph])

    if kept := checkpoints.get("rings"):
        state = Rings(kept["colours"], int(kept["finished"]), int(kept["steps"]))
    elif easel.inherited.any():
        colours = yield from easel.follow(
            scene.gather(easel.inherited_paint, easel.inherited), "Resuming"
        )
        state = Rings(colours, sum(all(easel.inherited[v] for v in ring) for ring in rings(lf)))
    else:
        strokes = yield from _paint_centre(painter, scene, content[0], sketch, checkpoints)
        state = Rings(underpainting(scene, content, content[0] + strokes))
    yield from finish_rings(painter, scene, content, state, checkpoints)
    checkpoints.discard()


def _paint_centre(
    painter: Painter,
    scene: StageSet,
    content: np.ndarray,
    sketch: np.ndarray,
    checkpoints: Checkpoints,
) -> Job[np.ndarray]:
    """The strokes at full size. Every view gets a rough copy of each level."""
    easel = painter.easel
    strokes = scene.widened(resized(sketch, easel.original.view_shape))
    levels = schedule.centre_levels(scene.shape, easel.options.quality)
    to_come = [*levels, schedule.hidden_level(scene.shape, easel.options.quality)]
    easel.clock.leave(sum(schedule.level_cost(level, easel.options) for level in to_come))
    for number, level in enumerate(levels):
        if kept := checkpoints.get(f"centre{number}"):
            strokes = kept["strokes"]
            easel.clock.skip(schedule.level_cost(level, easel.options))
        else:
            stage = f"Painting the centre, pass {number + 1} of {len(levels)}"
            strokes = yield from _paint(painter, content, strokes, level, stage, scene.frame)
            checkpoints.put(f"centre{number}", strokes=strokes)
        centre = (content + resized(strokes, scene.shape))[scene.frame]
        yield from _spread(easel, to_integer(centre), scene.layers.disparity[0][scene.frame])
    return strokes


def _sketch(painter: Painter) -> Job[np.ndarray]:
    """Coarse strokes, laid on every view as they are, since depth takes a while."""
    easel = painter.easel
    lf = easel.original
    content = painter.recoloured(lf.views[lf.reference_view])
    level = schedule.sketch_level(lf.view_shape)
    strokes = yield from _paint(painter, content, np.zeros_like(content), level, "Sketching")
    if easel.resumed:  # the views already show as much
        return strokes
    enlarged = resized(strokes, lf.view_shape)
    for view in chain(*rings(lf)):
        easel.show(view, painter.recoloured(lf.views[view]) + enlarged)
        yield from easel.report("Sketching")
    return strokes


def _paint(
    painter: Painter,
    content: np.ndarray,
    strokes: np.ndarray,
    level: Level,
    stage: str,
    frame: tuple[slice, ...] = (),
) -> Job[np.ndarray]:
    """Carry on `strokes`, the difference between painting and content, at the level's size."""
    easel = painter.easel
    reduced = resized(content, level.shape)
    # The photograph's finest grain would stay in the centre alone, since warping smooths it.
    start = band_limited(painter.tensor(reduced + resized(strokes, level.shape))).clamp(0, 1)
    photograph, layout = painter.tensor(reduced), None
    if level.shape != content.shape[:2]:
        # VGG cannot make out objects in a reduced picture, and its broad strokes would erase them.
        layout = Anchor(photograph, start.new_tensor(_LAYOUT_WEIGHT * painter.fidelity))
    objective = yield from painter.objective(level, start, photograph, stage)
    descent = Descent(objective, start, level.steps, _RATE, painter.rng(*level.shape), layout)
    centre = easel.original.reference_view
    while descent.steps_left:
        yield from painter.step(descent, level, stage)
        strokes = to_pictures(descent.images)[0] - reduced
        if descent.steps_left % max(level.steps // _GLIMPSES, 1) == 0:
            easel.show(centre, (content + resized(strokes, content.shape[:2]))[frame])
    return strokes


def _spread(easel: Easel, centre: np.ndarray, disparity: np.ndarray) -> Job[None]:
    """A quick, rough version of every view: it takes the centre's disparity for its own."""
    for view in chain(*rings(easel.original)):
        d_row, d_col = easel.original.offset(view)
        easel.show(view, warp_view(centre, (-d_row, -d_col), disparity), disparity)
        yield from easel.report("Spreading the paint")
