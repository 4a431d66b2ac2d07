"""Making selections. A user points at the edited picture, and masks are kept in the source's."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from lfviewer.editing.edits import Edits
from lfviewer.editing.framing import Framing
from lfviewer.editing.layers import (
    Asset,
    Layer,
    Mask,
    Paint,
    Selection,
    centre_weights,
    mask_weights,
)
from lfviewer.errors import DownloadError, FileError, InputError
from lfviewer.formats.masks import read_mask
from lfviewer.geometry.depth_map import DepthRange
from lfviewer.geometry.resampling import resize
from lfviewer.geometry.warping import Offset, displacement, warp_view
from lfviewer.jobs import Job, Remark, with_cpu_fallback
from lfviewer.pipeline.stages import Pipeline
from lfviewer.selection.combining import Combine
from lfviewer.style.options import STROKE_SIZE_RANGE, StyleOptions

if TYPE_CHECKING:
    from lfviewer.selection.objects import Box, ObjectFinder

Model = str | Path | Literal[False] | None
"""The folder of SAM's weights, None for the hub's, or False for no model."""

NO_MODEL = "Without the selection model, a click selects the connected surface."

_ASPECT_SLACK = 0.02
_PAINT_MARGIN, _LEAST_PAINTED_SIDE = 16, 96


def finder_job(pipeline: Pipeline, model: Model = None) -> Job["ObjectFinder"]:
    """For the photographs as `pipeline` retouches them. A failed download gives a `Remark`."""
    from lfviewer.geometry.layered_scene import centre_picture, grid_reach
    from lfviewer.selection.objects import ObjectFinder
    from lfviewer.selection.surfaces import parallax_map

    scene = yield from pipeline.retouching.scene_job((yield from pipeline.estimate_job()))
    assert scene.depth
    picture, encoded = centre_picture(scene.views, scene.depth.disparity), None
    if model is not False:
        from lfviewer.selection.sam import encode_job

        try:
            encoded = yield from with_cpu_fallback(
                partial(encode_job, picture, model), pipeline.device
            )
        except DownloadError as error:
            yield Remark(f"{NO_MODEL} {error}")
    return ObjectFinder(
        picture, parallax_map(scene.depth.disparity, grid_reach(scene.views)), encoded
    )


def select_job(
    pipeline: Pipeline,
    points: Sequence[Sequence[float]] = (),
    without: Sequence[Sequence[float]] = (),
    box: Sequence[float] | None = None,
    model: Model = None,
) -> Job[np.ndarray]:
    """The edited centre view's mask of what is in `box` and at `points`, less what is `without`."""
    if not (len(points) or box is not None):
        raise InputError("a selection needs a point or a box")
    if box is not None and (len(box) != 4 or box[0] >= box[2] or box[1] >= box[3]):
        raise InputError(f"a box is (left, top, right, bottom), not {tuple(box)}")
    _check_points(
        [*points, *without, *([] if box is None else [box[:2]])], pipeline.framing.view_shape
    )
    finder = yield from finder_job(pipeline, model)
    mask = np.zeros(pipeline.source.view_shape, np.float32)
    if box is not None:
        mask = finder.find(None, source_box(pipeline, box[:2], box[2:]), mask, Combine.ADD)
    for clicks, how in ((points, Combine.ADD), (without, Combine.SUBTRACT)):
        for point in clicks:
            mask = finder.find(source_pixel(pipeline, point), None, mask, how)
    return shown_mask(pipeline, Selection.of(mask.clip(0, 1))).copy()


def source_point(
    pipeline: Pipeline, point: Sequence[float], offset: Offset = (0, 0), pivot: float = 0.0
) -> tuple[float, float]:
    """Where the source's centre view has the point (x, y) of the edited picture.

    That picture is seen from `offset`, and shifted to hold disparity `pivot` still.
    """
    framing, (x, y), disparity = pipeline.framing, point, pivot
    if depth := pipeline.known_depth:
        disparity = depth.along_ray(_pixel(point, framing.view_shape), offset, depth.span, pivot)
    place = np.subtract((y, x), displacement(disparity - pivot, offset))
    place = framing.pixel_to_source(framing.centre_camera)[:2] @ (*place, 1)
    y, x = place - displacement(pipeline.edits.source_disparity(disparity), framing.centre_camera)
    return float(x), float(y)


def source_pixel(
    pipeline: Pipeline, point: Sequence[float], offset: Offset = (0, 0), pivot: float = 0.0
) -> tuple[int, int]:
    return _pixel(source_point(pipeline, point, offset, pivot), pipeline.source.view_shape)


def source_box(pipeline: Pipeline, corner: Sequence[float], opposite: Sequence[float]) -> "Box":
    corners = [(x, y) for x in (corner[0], opposite[0]) for y in (corner[1], opposite[1])]
    pixels = np.array([source_pixel(pipeline, one) for one in corners])
    (left, top), (right, bottom) = pixels.min(axis=0).tolist(), pixels.max(axis=0).tolist()
    return left, top, right, bottom


def depth_at_job(pipeline: Pipeline, pixel: tuple[int, int]) -> Job[float]:
    """The source's disparity around a pixel (x, y) of the edited centre view."""
    _check_points([pixel], pipeline.framing.view_shape)
    return pipeline.edits.source_disparity((yield from pipeline.disparity_job()).subject(pixel))


def shown_mask(pipeline: Pipeline, mask: Mask, offset: Offset = (0, 0)) -> np.ndarray:
    """`mask` on the edited picture from `offset`, by the depth that is known."""
    return pipeline.compositor.weights(mask, pipeline.framing.camera_at(offset))


def selection_job(
    pipeline: Pipeline,
    mask: np.ndarray | str | Path,
    feather: float = 0.0,
    within: DepthRange | None = None,
) -> Job[Selection]:
    """From a user's array or file, of the edited picture or else of the source's centre view."""
    try:
        weights = mask_weights(mask if isinstance(mask, np.ndarray) else read_mask(mask))
        shapes = pipeline.framing.view_shape, pipeline.source.view_shape
        shape = _fitting_shape(weights.shape, shapes)
    except InputError as error:
        raise error if isinstance(mask, np.ndarray) else FileError(mask, str(error)) from None
    weights, camera = resize(weights, shape).clip(0, 1), pipeline.framing.centre_camera
    is_framed = shape == shapes[0] and pipeline.edits.frame != Edits()
    weights = pipeline.framing.unframed_mask(weights) if is_framed else weights
    if within or (is_framed and any(camera)):
        disparity = (yield from pipeline.source_disparity_job()).disparity
        weights = warp_view(weights, camera, disparity) if is_framed else weights
        weights = weights * centre_weights(within, disparity)
    return Selection.of(weights.clip(0, 1), feather)


def painting_layer(
    pipeline: Pipeline, style: str | Asset, options: StyleOptions, mask: Mask | None
) -> Layer:
    """A layer still to be painted. With a selection, only the part of the frame around it is."""
    layer = pipeline.project.with_painting(style, options).layers[-1]
    if mask is None:
        return layer
    if layer.mask:
        raise InputError("a painting takes a mask or a depth range, not both")
    paint = layer.paint
    assert paint
    paint = _narrowed(pipeline, paint, mask) if isinstance(mask, Selection) else paint
    return replace(layer, effect=paint, mask=mask)


def _narrowed(pipeline: Pipeline, paint: Paint, selection: Selection) -> Paint:
    from lfviewer.geometry.layered_scene import grid_reach
    from lfviewer.geometry.masks import bounds

    selected, depth = shown_mask(pipeline, selection) > 0.004, pipeline.known_depth
    if not selected.any():
        raise InputError("nothing is selected in the picture")
    span = depth.span if depth else _rough_span(pipeline)
    parallax = grid_reach(pipeline.outline) * max(map(abs, span))
    sides = [part.stop - part.start for part in bounds(selected)]
    margin = max(_PAINT_MARGIN + parallax, (_LEAST_PAINTED_SIDE - min(sides)) / 2)
    rows, cols = bounds(selected, math.ceil(margin))
    shares = np.divide([cols.start, rows.start, cols.stop, rows.stop], selected.shape[::-1] * 2)
    start, end = np.reshape(paint.made_with.crop, (2, 2))
    crop = np.clip(start + shares.reshape(2, 2) * (end - start), 0, 1).ravel()
    edits, options = replace(paint.made_with, crop=tuple(crop.tolist())), paint.options
    if options.method != "network":  # whose strokes do not depend on the picture's size
        area = math.prod(Framing(pipeline.source, edits).view_shape)
        size = options.stroke_size * math.sqrt(selected.size / area)
        options = replace(options, stroke_size=min(size, STROKE_SIZE_RANGE[1]))
    return replace(paint, made_with=edits, options=options)


def _rough_span(pipeline: Pipeline) -> list[float]:
    from lfviewer.geometry.range import disparity_range

    return list(map(pipeline.edits.edited_disparity, disparity_range(pipeline.source)))


def _check_points(points: Sequence[Sequence[float]], shape: tuple[int, int]) -> None:
    height, width = shape
    for point in points:
        if np.shape(point) != (2,) or not (0 <= point[0] < width and 0 <= point[1] < height):
            raise InputError(f"{point} is not a pixel (x, y) of the {width}×{height} picture")


def _fitting_shape(shape: tuple[int, ...], shapes: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """A mask may have been drawn on an enlarged export."""
    alike = [
        one for one in shapes if abs(shape[0] * one[1] / (shape[1] * one[0]) - 1) < _ASPECT_SLACK
    ]
    if not alike:
        height, width = shapes[0]
        raise InputError(
            f"a mask of {shape[1]}×{shape[0]} does not fit a picture of {width}×{height}"
        )
    return next((one for one in alike if one == shape), alike[0])


def _pixel(point: Sequence[float], shape: tuple[int, int]) -> tuple[int, int]:
    x, y = np.rint(point).clip(0, (shape[1] - 1, shape[0] - 1)).astype(int).tolist()
    return x, y
