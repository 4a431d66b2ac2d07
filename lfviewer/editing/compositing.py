"""A project's frame and layers, applied to one view or to one refocused picture.

Masks and paint are brought into the output's frame and composited there, in floating point. So
every picture is resampled once and rounded once.
"""

import math
from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import DTypeLike

from lfviewer import formats
from lfviewer.editing.edits import NEUTRAL, Tone
from lfviewer.editing.framing import Framing
from lfviewer.editing.layers import Layer, Mask, Paint, Selection
from lfviewer.editing.match_histograms import HistogramMatcher
from lfviewer.editing.project import Project
from lfviewer.editing.tone import apply_tone, blend_tone, highlight_ceiling, peak_level
from lfviewer.geometry.depth_map import DepthMap, DepthRange
from lfviewer.geometry.layered_scene import grid_reach
from lfviewer.geometry.masks import SurfaceMask
from lfviewer.geometry.resampling import rescale, resize_map, warp_affine
from lfviewer.geometry.warping import Offset, positions, sample
from lfviewer.jobs import Job, in_threads
from lfviewer.kernels import kernel
from lfviewer.lightfield import LightField, Orientation, ViewIndex
from lfviewer.pixels import LUMA

Patch = tuple[np.ndarray, np.ndarray | None]
"""Paint in the output's frame, and the share of each pixel that it covers, unless that is all."""


class Compositor:
    """`depth` is the source's. A preview may have none, and then lacks the depth ranges.

    Removals and depth corrections are already in the source and its depth.
    """

    def __init__(self, framing: Framing, project: Project, depth: DepthMap | None) -> None:
        self._framing, self._depth = framing, depth
        self._layers = [
            layer
            for layer in project.pixel_layers
            if not (layer.retouches or _is_blank(layer))
            and (depth or not isinstance(layer.mask, DepthRange))
        ]
        paints = (layer.paint for layer in self._layers if layer.paint)
        self._placements = {paint: _Placement(paint, framing) for paint in paints}
        self._surface_masks: dict[Selection, SurfaceMask] = {}
        self._uses_disparity = (
            bool(framing.edits.straighten)
            or any(isinstance(layer.mask, DepthRange) for layer in self._layers)
            or project.paint_needs_depth(framing)
        )

    def weights(self, mask: Mask, camera: Offset) -> np.ndarray:
        """`mask` in the output's frame, as seen from `camera`. A depth range needs the depth."""
        framing, depth = self._framing, self._depth
        if isinstance(mask, DepthRange):
            assert depth
            disparity = framing.cut(depth.seen_from(camera), camera)
            return mask.weights(rescale(disparity, framing.edits.scale))
        if not (depth and any(camera)):
            return framing.mask(mask.weights, camera)
        if mask not in self._surface_masks:
            reach = grid_reach(framing.source)
            self._surface_masks[mask] = SurfaceMask(mask.weights, depth.disparity, reach)
        return framing.mask(self._surface_masks[mask].seen_from(camera), camera)

    def light_field_job(self) -> Job[LightField]:
        framing = self._framing
        views = np.empty((*framing.grid, *framing.view_shape, 3), framing.source.views.dtype)

        def fill(view: ViewIndex) -> None:
            views[view] = self.view(view)

        yield from in_threads("Applying edits", fill, list(np.ndindex(framing.grid)))
        return framing.light_field(views)

    def view(self, view: ViewIndex) -> np.ndarray:
        framing = self._framing
        camera, nearest = framing.camera(view), framing.source_view(view)
        photograph = self._matcher.view(nearest) if self._matcher else framing.source.views[nearest]
        disparity, parallax = self._disparity(camera), None
        if disparity is not None and framing.edits.straighten:
            # The straightened camera stands between the real ones: depth bridges the gap.
            d_row, d_col = framing.source.offset(nearest)
            parallax = disparity, (d_row - camera[0], d_col - camera[1])
        return self._composite(
            framing.cut(photograph, camera, parallax),
            camera,
            disparity,
            lambda paint: self._placements[paint].view(camera, disparity),
        )

    def picture(
        self,
        photograph: np.ndarray,
        viewpoint: Offset,
        refocus_paint: Callable[[Paint], np.ndarray] | None = None,
    ) -> np.ndarray:
        """A preview from one picture of the source, and the like picture of each painting.

        They are uint8 or uint16, and may be of reduced size.
        """

        def patch(paint: Paint) -> Patch | None:
            return refocus_paint and self._placements[paint].picture(refocus_paint(paint))

        framed = self._framing.cut(_enlarged(photograph, self._framing.source), viewpoint)
        edited = self._composite(framed, viewpoint, self._disparity(viewpoint), patch)
        return np.ascontiguousarray(edited)

    @cached_property
    def _matcher(self) -> HistogramMatcher | None:
        wanted = self._framing.edits.even_out
        return (
            HistogramMatcher(self._framing.source, self._depth) if wanted and self._depth else None
        )

    def _disparity(self, camera: Offset) -> np.ndarray | None:
        if not (self._depth and self._uses_disparity):
            return None
        return self._framing.cut(self._depth.seen_from(camera), camera)

    def _composite(
        self,
        photograph: np.ndarray,
        camera: Offset,
        disparity: np.ndarray | None,
        patch_of: Callable[[Paint], Patch | None],
    ) -> np.ndarray:
        edits = self._framing.edits
        photograph = rescale(photograph, edits.scale)
        if not self._layers:
            return apply_tone(photograph, edits.tone)
        disparity = None if disparity is None else rescale(disparity, edits.scale)

        def weights_of(layer: Layer) -> np.ndarray:
            if layer.mask is None:
                return np.full(photograph.shape[:2], layer.weight, np.float32)
            if isinstance(layer.mask, DepthRange) and disparity is not None:
                weights = layer.mask.weights(disparity)  # all ranges share one map
            else:
                weights = self.weights(layer.mask, camera)
            return weights if layer.weight == 1 else weights * np.float32(layer.weight)

        layers = [(layer, weights_of(layer)) for layer in self._layers]
        peak = peak_level(edits.tone)

        def ceiling(above: int) -> np.ndarray | None:
            """Light is kept above white only as far as later tones darken it again."""
            later = ((n.effect, w) for n, w in layers[above:] if isinstance(n.effect, Tone))
            return highlight_ceiling(later, peak)

        (first, _), *others = layers
        is_lone_tone = isinstance(first.effect, Tone) and not (others or first.keep_colours)
        if is_lone_tone and edits.tone == NEUTRAL:  # floats would take longer than the tone
            picture = photograph.copy()
        else:
            picture = np.ascontiguousarray(apply_tone(photograph, edits.tone, ceiling(0), True))
        for above, (layer, weights) in enumerate(layers, 1):
            match layer.effect:
                case Tone() as tone if not layer.keep_colours:
                    blend_tone(picture, tone, ceiling(above), weights, peak)  # one pass, not two
                    continue
                case Tone() as tone:
                    effect = apply_tone(picture, tone, ceiling(above), peak=peak)
                case Paint() as paint:
                    if not (patch := patch_of(paint)):
                        continue
                    later_tone = edits.tone.since(paint.made_with.tone)
                    effect = apply_tone(patch[0], later_tone, ceiling(above), as_float=True)
                    weights = weights if patch[1] is None else weights * patch[1]
            _blend(picture, effect, weights, layer.keep_colours)
        return rounded(picture, photograph.dtype) if picture.dtype.kind == "f" else picture


class _Placement:
    """Where a painting's views and pixels lie in a later frame."""

    def __init__(self, paint: Paint, now: Framing) -> None:
        assert paint.views
        self._views, self._now = paint.views.array, now
        self._then = Framing(formats.reoriented(now.source, paint.orientation), paint.made_with)
        self._valid = np.argwhere(self._then.valid)
        # The grid may have been read another way round since, but the files' order is the same.
        self._regrid = np.linalg.inv(_to_stored(self._then.source)) @ _to_stored(now.source)

    def view(self, camera: Offset, disparity: np.ndarray | None) -> Patch:
        """A view that was not painted is warped from the nearest one that was."""
        then = self._then
        wanted = self._regrid[:2] @ (*camera, 1)
        distances = np.linalg.norm(then.cameras[*self._valid.T] - wanted, axis=1)
        row, col = self._valid[distances.argmin()].tolist()
        apart = then.cameras[row, col] - wanted
        parallax = (disparity, apart) if disparity is not None and distances.min() > 1e-6 else None
        return self._reframed(self._views[row, col], then.camera((row, col)), camera, parallax)

    def picture(self, picture: np.ndarray) -> Patch:
        picture = _enlarged(picture, self._then)
        return self._reframed(picture, self._then.centre_camera, self._now.centre_camera, None)

    def _reframed(
        self,
        picture: np.ndarray,
        taken_from: Offset,
        camera: Offset,
        parallax: tuple[np.ndarray, np.ndarray] | None,
    ) -> Patch:
        now, then = self._now, self._then
        # A reduction is made last and by area, as the photograph's is.
        scale = max(now.edits.scale, then.edits.scale)
        reduction = now.edits.scale / scale
        shape = tuple(math.ceil(side / reduction - 1e-6) for side in now.view_shape)
        to_paint = np.linalg.inv(then.pixel_to_source(taken_from))
        matrix = to_paint @ now.pixel_to_source(camera, scale)
        if parallax:
            places = np.tensordot(
                matrix[:2], np.vstack([np.indices(shape), np.ones((1, *shape))]), 1
            )
            offset = (to_paint[:2, :2] @ parallax[1]).tolist()
            y, x = positions(resize_map(parallax[0], shape), offset, list(places))
            placed = sample(picture, y, x)
        else:
            placed = warp_affine(picture, matrix, shape)
        height, width = now.view_shape
        return rescale(placed, reduction)[:height, :width], self._cover(to_paint, camera)

    def _cover(self, to_paint: np.ndarray, camera: Offset) -> np.ndarray | None:
        # Rounding a resized frame may lose a pixel at its edge, which still counts as painted.
        spare = 0.501 if self._then.edits.scale == 1 else 1.01
        matrix = to_paint @ self._now.pixel_to_source(camera)
        last = np.subtract(self._now.view_shape, 1)
        half = (np.array(self._then.view_shape) - 1) / 2

        def is_inside(y: np.ndarray, x: np.ndarray) -> np.ndarray:
            down, across = (a * y + b * x + c for a, b, c in matrix[:2].tolist())
            return (abs(down - half[0]) <= half[0] + spare) & (
                abs(across - half[1]) <= half[1] + spare
            )

        if is_inside(np.array([[0], [last[0]]]), np.array([0, last[1]])).all():
            return None
        return is_inside(*np.indices(self._now.view_shape, np.float32, sparse=True))


def rounded(picture: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """`pixels.to_integer` for one finite picture, in a single pass."""
    white, depth = (255, cv2.CV_8U) if dtype == np.uint8 else (65535, cv2.CV_16U)
    return cv2.addWeighted(picture, white, picture, 0, 0, dtype=depth)


def _to_stored(lf: LightField) -> np.ndarray:
    """The 3×3 matrix from an offset (Δrow, Δcol, 1) to the view's place in its file's order."""
    turns = lf.origin.orientation if lf.origin else Orientation()
    matrix = np.eye(3)
    for axis, is_reversed in enumerate((turns.reverse_rows, turns.reverse_columns)):
        centre, last = lf.centre[axis], lf.grid[axis] - 1
        matrix[axis, [axis, 2]] = (-1, last - centre) if is_reversed else (1, centre)
    return matrix[[1, 0, 2]] if turns.swap_axes else matrix


def _is_blank(layer: Layer) -> bool:
    return layer.paint is not None and layer.paint.views is None


def _enlarged(picture: np.ndarray, like: LightField | Framing) -> np.ndarray:
    if picture.shape[:2] == like.view_shape:
        return picture
    return cv2.resize(picture, like.view_shape[::-1], interpolation=cv2.INTER_LINEAR)


@kernel
def _blend(picture: np.ndarray, effect: np.ndarray, weights: np.ndarray, luma_only: bool) -> None:
    """Alpha compositing, in place."""
    for y, x in np.ndindex(*weights.shape):
        red = effect[y, x, 0] - picture[y, x, 0]
        green = effect[y, x, 1] - picture[y, x, 1]
        blue = effect[y, x, 2] - picture[y, x, 2]
        if luma_only:
            red = green = blue = LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue
        picture[y, x, 0] += weights[y, x] * red
        picture[y, x, 1] += weights[y, x] * green
        picture[y, x, 2] += weights[y, x] * blue
