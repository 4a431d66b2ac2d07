"""The functions of the top-level package: one call each into the pipeline."""

import warnings
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from lfviewer.editing.edits import Edits, Tone
from lfviewer.editing.layers import Asset, DepthCorrection, Layer, Paint, Removal
from lfviewer.editing.project import Project
from lfviewer.errors import InputError
from lfviewer.focus.camera import Camera, Engine
from lfviewer.focus.patterns import choose_pattern
from lfviewer.formats import save
from lfviewer.jobs import Job, Progress, Remark, finish
from lfviewer.lightfield import LightField, Orientation
from lfviewer.pipeline import Device, Pipeline, open_job
from lfviewer.pipeline.selecting import Model, painting_layer, select_job, selection_job
from lfviewer.style.options import Method, Quality, StyleOptions
from lfviewer.style.paintings import Style, load_painting

__all__ = ["LightField", "save"]

# Setting a network up takes longer than a frame, so each light field keeps its own between calls.
_IDLE: WeakKeyDictionary[LightField, tuple[object, Pipeline]] = WeakKeyDictionary()


def load(
    path: str | Path, orientation: Orientation | None = None, *, grid: tuple[int, int] | None = None
) -> LightField:
    """Open a light field in any format, or the one that a project shows.

    `orientation` says how to turn the grid as it is stored. Without it the pixels decide.
    `grid` is (rows, cols). It overrules detection, and the check that the pictures are views.
    """
    return finish(_opened(path, orientation, None, grid).detached_job())


def render(
    project: str | Path | Project, *, disparity: np.ndarray | None = None, device: Device = None
) -> np.ndarray:
    """The float32 (height, width, 3) picture, in 0..1, that a project's camera takes."""
    opened = _opened(project, None, device)
    return finish(Pipeline.of(opened, disparity).picture_job()).image


def refocus(
    lf: LightField,
    focus: float,
    engine: Engine = "refocusnet",
    device: Device = None,
    *,
    disparity: np.ndarray | None = None,
    **controls: Any,
) -> np.ndarray:
    """The float32 (height, width, 3) picture, in 0..1, in which disparity `focus` is sharp.

    `controls` are the other fields of `Camera`. A `scale` of 2 or 4 enlarges the picture.
    """
    camera = Camera(focus, engine, **controls)
    pipeline, pattern = Pipeline.of(lf, disparity, device), choose_pattern(lf)
    # The pixels are compared because the caller may have changed them in place.
    inputs: object = None
    if camera.engine == "detail":
        depth = pipeline.project.depth
        inputs = str(device), depth, [zlib.crc32(lf.views[v].ravel()) for v in lf.valid_views()]
    elif pattern and camera.engine == "refocusnet" and not camera.network_obstacle:
        inputs = str(device), pattern, [lf.views[view].tobytes() for view in pattern.views]
    if inputs:
        made_from, idle = _IDLE.get(lf, (None, pipeline))
        pipeline = idle if made_from == inputs else pipeline
        _IDLE[lf] = inputs, pipeline
    return finish(pipeline.changed(camera=camera).picture_job()).image


def estimate_depth(
    lf: LightField,
    weights: str | Path | None = None,
    device: Device = None,
    *,
    view: tuple[int, int] | None = None,
) -> np.ndarray:
    """The disparity of the centre, or of the `view` at (row, col).

    It is float32 (height, width), in pixels per view step, and larger is nearer.
    """
    pipeline = Pipeline.of(lf, device=device).with_weights(depth=weights)
    return finish(pipeline.view_disparity_job(view)).disparity.copy()


def select(
    lf: LightField,
    points: Sequence[Sequence[float]] = (),
    *,
    without: Sequence[Sequence[float]] = (),
    box: Sequence[float] | None = None,
    model: Model = None,
    disparity: np.ndarray | None = None,
    device: Device = None,
) -> np.ndarray:
    """The float32 (height, width) mask, in 0..1, of the centre view's objects at `points` (x, y).

    `box` is (left, top, right, bottom) around one more. What is at the points `without` is left
    out. `model` is a folder that holds SAM's weights, or False to go by the depth alone.
    """
    records: list[Progress] = []
    job = select_job(Pipeline.of(lf, disparity, device), points, without, box, model)
    mask = finish(job, records.append)
    _warn_of(records, 3)
    return mask


def edit(
    lf: LightField,
    effect: Tone | Removal | DepthCorrection,
    mask: np.ndarray | str | Path | None = None,
    *,
    feather: float = 0.0,
    disparity: np.ndarray | None = None,
    device: Device = None,
) -> LightField:
    """`lf` with an effect on what `mask` selects in the centre view, in all views.

    The result keeps its depth, without what was removed and as it was corrected.
    """
    if not isinstance(effect, Tone | Removal | DepthCorrection):
        raise InputError(f"an effect is a Tone, a Removal or a DepthCorrection, not {effect!r}")
    if mask is None and effect == Removal():
        raise InputError("a removal needs a mask")
    pipeline = Pipeline.of(lf, disparity, device)
    selection = None if mask is None else finish(selection_job(pipeline, mask, feather))
    return finish(pipeline.changed(layers=[Layer(effect, selection)]).detached_job(is_stored=False))


def stylize(
    lf: LightField,
    style: Style,
    method: Method = StyleOptions.method,
    quality: Quality = StyleOptions.quality,
    *,
    mask: np.ndarray | str | Path | None = None,
    disparity: np.ndarray | None = None,
    device: Device = None,
    **options: Any,
) -> LightField:
    """`lf` in the style of a picture file, a built-in style's name or an array of pixels.

    The method `network` takes a trained network's file or name instead. `options` are the fields
    of `StyleOptions`. The centre view's `disparity` is estimated unless it is given. With a `mask`
    of that view, only what it selects is painted.
    """
    chosen = StyleOptions(method, quality, **options)
    if mask is None:
        return finish(stylize_job(lf, style, chosen, disparity, device))
    pipeline = Pipeline.of(lf, disparity, device)
    layer = painting_layer(pipeline, _named(style), chosen, finish(selection_job(pipeline, mask)))
    return finish(pipeline.changed(layers=[layer]).detached_job(is_stored=False))


def stylize_job(
    lf: LightField,
    style: Style,
    options: StyleOptions,
    disparity: np.ndarray | None = None,
    device: Device = None,
) -> Job[LightField]:
    """Yields `StyleProgress`, after plain `Progress` if VGG has to be downloaded.

    Run again with the same inputs, a job that was closed or killed carries on from its finished
    views, which it finds in the cache.
    """
    paint = Paint(_named(style), options, Edits(), None)
    pipeline = Pipeline.of(lf, disparity, device).changed(layers=[Layer(paint)])
    views = (yield from pipeline.paint_job(paint)).views
    pipeline.discard_checkpoints()
    assert views
    return lf.with_views(views.array)


def _opened(
    what: str | Path | Project,
    orientation: Orientation | None,
    device: Device,
    grid: tuple[int, int] | None = None,
) -> Pipeline:
    remarks: list[Progress] = []
    pipeline = finish(open_job(what, orientation, device, grid=grid), remarks.append)
    # Where a source is merely gone, its painting is all that can be meant.
    _warn_of(remarks if pipeline.loaded.origin else [], 4)
    return pipeline


def _named(style: Style) -> str | Asset:
    return Asset.of(load_painting(style)) if isinstance(style, np.ndarray) else str(style)


def _warn_of(records: list[Progress], level: int) -> None:
    for record in records:
        if isinstance(record, Remark):
            warnings.warn(record.stage, stacklevel=level)
