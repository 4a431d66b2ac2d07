"""The stage that changes the scene itself: removals and depth corrections, in the layers' order.

A removal reaches the layers beneath it too. Their masks run on over what it reveals, and their
paint loses the object as the photographs do.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lfviewer import formats
from lfviewer.cache import content_key
from lfviewer.editing.edits import Edits
from lfviewer.editing.framing import Framing
from lfviewer.editing.layers import (
    Asset,
    DepthCorrection,
    Layer,
    Mask,
    Paint,
    Selection,
    centre_weights,
)
from lfviewer.editing.project import Project
from lfviewer.errors import InputError
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.jobs import Job, finish
from lfviewer.lightfield import LightField

_LEAST_CHARGE = 2**24  # bytes: a filling's depth goes on to cache other views' maps

if TYPE_CHECKING:
    from lfviewer.pipeline.stages import SharedCaches
    from lfviewer.retouching.removal import Filling


class RemovalError(InputError):
    """The removal through `mask` cannot be made."""

    def __init__(self, cause: InputError, mask: Mask | None) -> None:
        super().__init__(str(cause))
        self.mask = mask


@dataclass(frozen=True)
class Scene:
    """What the later stages take in place of the source, its depth and the project."""

    views: LightField
    depth: DepthMap | None
    project: Project


@dataclass(frozen=True)
class _Removed:
    """One removal, which is at `index` among the layers and found the depth as it was `before`."""

    index: int
    layer: Layer
    before: DepthMap
    filling: "Filling"


class Retouching:
    """Each step is cached under the very results that it starts from. `known_` ones never wait."""

    def __init__(self, source: LightField, project: Project, store: "SharedCaches") -> None:
        self._source, self._project = source, project
        self._maps, self._fillings, self._fields = store.maps, store.fillings, store.fields

    def known_depth(self, estimate: DepthMap) -> DepthMap:
        """It is not final while a removal is still to be made."""
        return finish(self._steps_job(estimate, waits=False))[0]

    def depth_job(self, estimate: DepthMap) -> Job[DepthMap]:
        return (yield from self._steps_job(estimate, waits=True))[0]

    def known_scene(self, estimate: DepthMap | None) -> Scene:
        if estimate is None:
            return Scene(self._source, None, self._project)
        return finish(self.scene_job(estimate, waits=False))

    def scene_job(self, estimate: DepthMap, waits: bool = True) -> Job[Scene]:
        depth, removals = yield from self._steps_job(estimate, waits)
        layers = list(self._project.layers)
        for removed in removals:
            for index, layer in enumerate(layers[: removed.index]):
                if layer.is_active and not layer.retouches:
                    layers[index] = yield from self._beneath_job(layer, removed, waits)
        project = self._project.with_layers(layers) if removals else self._project
        return Scene(self._views(removals), depth, project)

    def _steps_job(self, depth: DepthMap, waits: bool) -> Job[tuple[DepthMap, list[_Removed]]]:
        removals = list[_Removed]()
        for index, layer in enumerate(self._project.layers):
            if not (layer.is_active and layer.retouches):
                continue
            if isinstance(layer.effect, DepthCorrection):
                depth = self._corrected(depth, layer, layer.effect)
                continue
            key = depth, layer.mask, _identity(removals)
            if not (filling := self._fillings.get(key)) and waits:
                mask = centre_weights(layer.mask, depth.disparity)
                try:
                    filling = yield from self._filling_job(key, self._views(removals), depth, mask)
                except InputError as error:
                    raise RemovalError(error, layer.mask) from error
            if filling:
                removals.append(_Removed(index, layer, depth, filling))
                depth = filling.depth if layer.opacity >= 0.5 else depth
            elif depth.final:
                depth = self._maps.get(depth) or self._maps.put(
                    depth, replace(depth, final=False), 1
                )
        return depth, removals

    def _corrected(self, depth: DepthMap, layer: Layer, how: DepthCorrection) -> DepthMap:
        if known := self._maps.get(key := (depth, layer.mask, how, layer.opacity)):
            return known
        from lfviewer.retouching.correction import corrected

        mask = centre_weights(layer.mask, depth.disparity)
        result = corrected(depth, mask, how.method, how.amount, layer.opacity)
        return self._maps.put(key, result, 1)

    def _filling_job(
        self,
        key: Hashable,
        lf: LightField,
        depth: DepthMap,
        mask: np.ndarray,
        behind: DepthMap | None = None,
    ) -> Job["Filling"]:
        from lfviewer.retouching.removal import removal_job

        filling = yield from removal_job(lf, depth, mask, behind)
        return self._fillings.put(key, filling, max(filling.nbytes, _LEAST_CHARGE))

    def _views(self, removals: list[_Removed]) -> LightField:
        if not removals:
            return self._source
        if known := self._fields.get(key := _identity(removals)):
            return known
        lf = replace(self._source, views=self._source.views.copy(), ground_truth=None)
        for removed in removals:
            removed.filling.apply(lf, removed.layer.opacity)
        return self._fields.put(key, lf, lf.views.nbytes)

    def _beneath_job(self, layer: Layer, removed: _Removed, waits: bool) -> Job[Layer]:
        if isinstance(layer.mask, Selection) and removed.layer.opacity >= 0.5:
            pixels = Asset.of(removed.filling.continued(layer.mask.pixels.array))
            layer = replace(layer, mask=replace(layer.mask, pixels=pixels))
        if not ((paint := layer.paint) and paint.complete):
            return layer
        try:
            return replace(layer, effect=(yield from self._paint_job(paint, removed, waits)))
        except InputError:  # all that was painted is being removed
            return replace(layer, visible=False)

    def _paint_job(self, paint: Paint, removed: _Removed, waits: bool) -> Job[Paint]:
        orientation, opacity = self._project.orientation, removed.layer.opacity
        if not paint.views or (
            paint.orientation != orientation and paint.made_with.frame != Edits()
        ):
            return paint
        if known := self._fields.get(key := (paint, removed.filling, opacity)):
            return known
        then = Framing(formats.reoriented(self._source, paint.orientation), paint.made_with)
        lf = formats.reoriented(then.light_field(paint.views.array), orientation)
        if not (filling := self._fillings.get(key[:2])):
            if not waits:
                return paint
            framing = Framing(self._source, paint.made_with)
            before, behind = map(framing.depth, (removed.before, removed.filling.depth))
            mask = centre_weights(removed.layer.mask, removed.before.disparity)
            mask = framing.mask(mask, framing.centre_camera)
            filling = yield from self._filling_job(key[:2], lf, before, mask, behind)
        filling.apply(lf := lf.with_views(lf.views.copy()), opacity)
        views = Asset(lf.views, content_key(paint.views.key, *filling.pixels, str(opacity)))
        cleared = replace(paint, views=views, orientation=orientation)
        return self._fields.put(key, cleared, lf.views.nbytes)


def _identity(removals: list[_Removed]) -> tuple[tuple["Filling", float], ...]:
    return tuple((removed.filling, removed.layer.opacity) for removed in removals)
