"""The pipeline's stages, each cached under all the settings that lead up to it.

numba and torch are imported by the stage that needs them, so that the window starts at once.
"""

import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import psutil

from lfviewer import formats
from lfviewer.cache import MemoryCache
from lfviewer.editing.edits import Edits
from lfviewer.editing.framing import Framing, carry_camera
from lfviewer.editing.layers import Asset, Effect, Layer, Paint
from lfviewer.editing.project import LOADED, Project
from lfviewer.editing.sharpening import sharpen
from lfviewer.errors import InputError
from lfviewer.focus.camera import Camera
from lfviewer.formats.limits import check_size
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.jobs import Job, Progress, done, finish, portion, relay, with_cpu_fallback
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pipeline.retouching import Retouching, Scene
from lfviewer.pixels import to_integer

if TYPE_CHECKING:
    import torch

    from lfviewer.editing.compositing import Compositor
    from lfviewer.focus.renderer import FocusRenderer, Frame

Device: TypeAlias = "torch.device | str | None"

_KEPT_FIELDS, _KEPT_MAPS = 3, 8
_FILLING_BYTES = 2**27
_DEPTH_SHARE = 0.7
_BEHIND: WeakKeyDictionary[LightField, "Pipeline | None"] = WeakKeyDictionary()


class _Renderer:
    """Serves one light field to any thread. A drag of an edit asks for the same frame often."""

    def __init__(self, renderer: "FocusRenderer") -> None:
        self.focus, self._lock = renderer, threading.Lock()
        self._last: tuple[Camera, DepthMap | None, Frame] | None = None

    def render(self, camera: Camera, depth: DepthMap | None, reduced: bool = False) -> "Frame":
        with self._lock:
            self.focus.set_disparity(depth)
            return self.focus.render(camera, reduced)

    def preview(self, camera: Camera, depth: DepthMap | None, reduced: bool) -> "Frame":
        if (last := self._last) and last[:2] == (camera, depth):
            return last[2]
        frame = self.render(camera, depth, reduced)
        if not reduced:
            self._last = camera, depth, frame
        return frame


class SharedCaches:
    """What all the pipelines on one source share."""

    def __init__(self, source: LightField) -> None:
        memory = psutil.virtual_memory().total
        self.fields = MemoryCache(min(_KEPT_FIELDS * source.views.nbytes, memory // 4))
        self.maps = MemoryCache(_KEPT_MAPS)
        self.fillings = MemoryCache(source.views.nbytes + _FILLING_BYTES)
        self.oriented: dict[Hashable, LightField] = {}
        self.renderers: WeakKeyDictionary[LightField, dict[Hashable, _Renderer]] = (
            WeakKeyDictionary()
        )
        self.finished_paints: dict[Hashable, Paint] = {}
        self.finished_runs: list[Callable[[], None]] = []


@dataclass(frozen=True, eq=False)
class Pipeline:
    """One project on its loaded source. It never changes, and any thread may use it.

    A `_job` gives a stage's final result. The `known_` ones and previews never wait for long work.
    """

    loaded: LightField
    project: Project = field(default_factory=lambda: Project(None))
    device: Device = None
    depth_weights: str | Path | None = None
    focus_weights: str | Path | None = None
    inherited_depth: Callable[[], Job[DepthMap]] | None = None
    """In place of an estimate, where `loaded` is itself what a project shows."""
    store: SharedCaches = field(default=None, repr=False)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        vars(self)["store"] = self.store or SharedCaches(self.loaded)

    @classmethod
    def of(
        cls,
        lf: "LightField | Pipeline",
        disparity: np.ndarray | None = None,
        device: Device = None,
        camera: Camera | None = None,
    ) -> "Pipeline":
        """A bare light field is a project with no edits. `disparity` replaces the estimate."""
        if isinstance(lf, LightField):
            behind = _BEHIND.get(lf)
            # A copy, so that a cache keyed by the caller's own object does not keep it alive.
            lf = cls(replace(lf), inherited_depth=behind.disparity_job if behind else None)
            if disparity is None and behind and behind.project.has_own_depth:
                disparity = finish(behind.disparity_job()).disparity
        pipeline = replace(lf, device=device) if device else lf
        pipeline = pipeline.changed(camera=camera) if camera else pipeline
        return pipeline if disparity is None else pipeline.with_disparity(disparity)

    def with_project(self, project: Project) -> "Pipeline":
        return self if project is self.project else replace(self, project=project)

    def changed(self, **settings: Any) -> "Pipeline":
        return self.with_project(replace(self.project, **settings))

    def edited(self, edits: Edits) -> "Pipeline":
        """With other edits, and the camera carried along."""
        after = self.changed(edits=edits)
        return after.changed(camera=carry_camera(self.camera, self.framing, after.framing))

    def then(self, later: Edits) -> "Pipeline":
        """With `later` edits on top, which speak of the light field that this one shows."""
        frame = self.framing.then(Framing(self.outline, later))
        after = self.with_project(self.project.then(later, frame))
        return after.changed(camera=carry_camera(self.camera, self.framing, after.framing))

    def with_effect(self, old: Effect, new: Effect) -> "Pipeline":
        return self.with_project(self.project.with_effect(old, new))

    def with_weights(
        self, depth: str | Path | None = None, focus: str | Path | None = None
    ) -> "Pipeline":
        """With a user's trained networks. One for depth overrules any other depth."""
        pipeline = replace(self, focus_weights=focus)
        if depth is None:
            return pipeline
        return replace(pipeline, depth_weights=depth, inherited_depth=None).changed(depth=None)

    def with_disparity(
        self, values: np.ndarray, has_scale: bool = True, from_file: bool = False
    ) -> "Pipeline":
        """With a user's own map, of the source's centre view or of this project's frame."""

        def fit(values: np.ndarray) -> np.ndarray:
            return formats.fit_disparity(
                values, self.source, has_scale=has_scale, from_file=from_file
            )

        values = np.asarray(values)
        if not self.is_framed_like(values):
            return self.changed(depth=Asset.of(fit(values)))
        unframed = self.framing.unframed(values.astype(np.float32))
        with suppress(InputError):  # a map of this size may be of the whole source all the same
            whole = fit(values)
            framed_error, whole_error = formats.photo_errors([unframed, whole], self.source)
            if whole_error < framed_error if has_scale else whole.shape == values.shape:
                return self.changed(depth=Asset.of(whole))
        fitted = fit(unframed)
        if has_scale and from_file and (earlier := self.known_estimate):
            outside = np.isnan(self.framing.unframed(np.zeros(values.shape, np.float32)))
            fitted[outside] = earlier.disparity[outside]
        return self.changed(depth=Asset.of(fitted))

    def is_framed_like(self, values: np.ndarray) -> bool:
        return self.edits.frame != Edits() and values.shape == self.framing.view_shape

    @property
    def edits(self) -> Edits:
        return self.project.edits

    @property
    def camera(self) -> Camera:
        return self.project.camera

    # The source and the frame.

    @cached_property
    def source(self) -> LightField:
        turns, known = self.project.orientation, self.store.oriented
        return known.get(turns) or known.setdefault(turns, formats.reoriented(self.loaded, turns))

    @cached_property
    def framing(self) -> Framing:
        """Raises where the edits do not fit the source."""
        return Framing(self.source, self.edits)

    @cached_property
    def outline(self) -> LightField:
        """The edited light field's grid, size, valid views and calibration, with no pixels."""
        shape = *self.framing.grid, *self.framing.view_shape, 3
        return self.framing.light_field(np.broadcast_to(self.loaded.views.dtype.type(0), shape))

    def check_size(self) -> None:
        """Refuse edits that do not fit the source, or whose result would be too large."""
        name, framing = f"{self.project.source or 'the light field'}, as edited", self.framing
        check_size(name, framing.grid, framing.view_shape, self.loaded.views.itemsize)

    # Depth.

    @cached_property
    def estimate_key(self) -> Hashable:
        return self.source, self.project.depth, self.depth_weights

    @cached_property
    def depth_key(self) -> Hashable:
        return self.estimate_key, _untitled(self.project.retouches)

    @property
    def known_estimate(self) -> DepthMap | None:
        """Before any retouching: the final map, or else a coarse one if that has been found."""
        maps, own = self.store.maps, self.project.depth
        if (final := maps.get(self.estimate_key)) or not own:
            return final or maps.get((self.estimate_key, "coarse"))
        return maps.put(self.estimate_key, DepthMap(own.array), 1)

    @cached_property
    def retouching(self) -> Retouching:
        return Retouching(self.source, self.project, self.store)

    @property
    def known_source_depth(self) -> DepthMap | None:
        return (estimate := self.known_estimate) and self.retouching.known_depth(estimate)

    @property
    def known_depth(self) -> DepthMap | None:
        if (depth := self.known_source_depth) is None or self.edits.frame == Edits():
            return depth
        key = depth, self.edits.frame
        return self.store.maps.get(key) or self.store.maps.put(key, self.framing.depth(depth), 1)

    def source_disparity_job(self) -> Job[DepthMap]:
        return (yield from self.retouching.depth_job((yield from self.estimate_job())))

    def estimate_job(self) -> Job[DepthMap]:
        if (depth := self.known_estimate) and depth.final:
            return depth
        if self.inherited_depth:
            return self.store.maps.put(self.estimate_key, (yield from self.inherited_depth()), 1)
        from lfviewer.depth.estimate import depth_job
        from lfviewer.depth.search import CoarseDepth

        def keeping_coarse_map(progress: Progress) -> list[Progress]:
            if isinstance(progress, CoarseDepth):
                self.store.maps.put((self.estimate_key, "coarse"), progress.depth, 1)
            return [progress]

        job = with_cpu_fallback(partial(depth_job, self.source, self.depth_weights), self.device)
        return self.store.maps.put(
            self.estimate_key, (yield from relay(job, keeping_coarse_map)), 1
        )

    def disparity_job(self) -> Job[DepthMap]:
        """The depth of the edited light field."""
        depth = yield from self.source_disparity_job()
        return self.known_depth or self.framing.depth(depth)

    def view_disparity_job(self, view: ViewIndex | None) -> Job[DepthMap]:
        """The depth that a view of the edited light field sees, or else its centre."""
        if view is None or tuple(view) == self.outline.centre:
            return (yield from self.disparity_job())
        view = self.outline.checked_view(view)
        depth = yield from portion(self.disparity_job(), 0, _DEPTH_SHARE)
        if self.project.has_own_depth:
            return DepthMap(depth.seen_from(self.outline.offset(view)))
        from lfviewer.depth.estimate import view_depth_job

        lf = yield from portion(self.changed(edits=self.edits.frame, layers=()).views_job(), 0, 0)
        job = partial(view_depth_job, lf, view, depth, self.depth_weights)
        return (yield from portion(with_cpu_fallback(job, self.device), _DEPTH_SHARE, 1))

    # The layers.

    @cached_property
    def views_need_depth(self) -> bool:
        masks = any(layer.mask for layer in self.project.pixel_layers)
        uses = masks or self.edits.even_out or self.edits.straighten
        return not self._opaque_paint and bool(uses or self.project.paint_needs_depth(self.framing))

    @cached_property
    def views_key(self) -> Hashable:
        layers = _untitled(self.project.pixel_layers)
        depth = self.depth_key if self.views_need_depth else None
        return self.source, depth, replace(self.edits, zones=()), layers

    @property
    def known_light_field(self) -> LightField | None:
        if self.views_key == (self.source, None, Edits(), ()):
            return self.source
        if paint := self._opaque_paint:
            return self._painted_field(paint)
        return self.store.fields.get(self.views_key)

    def light_field_job(self) -> Job[LightField]:
        """The views as edited and painted. Unfinished paintings are finished first."""
        return (yield from (yield from self.finished_job()).views_job())

    def views_job(self) -> Job[LightField]:
        """The views with their paintings as they are, finished or not."""
        if known := self.known_light_field:
            return known
        self.check_size()
        start = _DEPTH_SHARE * (self.views_need_depth and not self._has_final_depth)
        scene = self.retouching.known_scene(None)
        if self.views_need_depth:
            estimate = yield from portion(
                self.estimate_job(), 0, 0 if self.project.retouches else start
            )
            scene = yield from portion(self.retouching.scene_job(estimate), 0, start)
        lf, layers = scene.views, self.project.pixel_layers
        if replace(self.edits, zones=()) != Edits() or not all(one.retouches for one in layers):
            lf = yield from portion(self._compositor(scene).light_field_job(), start, 1)
        return self.store.fields.put(self.views_key, lf, lf.views.nbytes)

    def detached_job(self, is_stored: bool = True) -> Job[LightField]:
        """The light field for a caller of the API, which takes this project's depth along.

        It takes the project too, if that `is_stored` with a source that it can name.
        """
        finished = yield from self.finished_job()
        lf = yield from finished.views_job()
        self.discard_checkpoints()
        if not is_stored:
            lf = lf.with_views(lf.views.copy() if lf.views is self.loaded.views else lf.views)
            _BEHIND[lf] = yield from finished._depth_alone_job(lf)
        elif lf is not self.loaded or self.project.revision or self.project.has_own_depth:
            lf = replace(lf)
            _BEHIND[lf], LOADED[lf] = finished, LOADED.get(self.loaded, finished.project)
        return lf

    def _depth_alone_job(self, lf: LightField) -> Job["Pipeline | None"]:
        """A pipeline on `lf` with this depth, if there is any. It keeps no earlier views alive."""
        if not (self.known_depth or self.project.has_own_depth or self.inherited_depth):
            return None
        depth = yield from self.disparity_job()
        own = Asset.of(depth.disparity) if self.project.has_own_depth else None
        return Pipeline(replace(lf), Project(None, depth=own), inherited_depth=partial(done, depth))

    def finished_job(self) -> Job["Pipeline"]:
        """With every painting on show finished."""
        pipeline = self
        for paint in self.project.unfinished:
            beneath = pipeline.with_project(pipeline.project.beneath(paint))
            key = paint, beneath.views_key, beneath.depth_key
            if key not in self.store.finished_paints:
                self.store.finished_paints[key] = yield from pipeline.paint_job(paint)
            pipeline = pipeline.with_effect(paint, self.store.finished_paints[key])
        return pipeline

    def paint_job(self, paint: Paint) -> Job[Paint]:
        """Finish one of the project's paintings, yielding `StyleProgress`."""
        from lfviewer.pipeline.painting import paint_job

        beneath = self.with_project(self.project.beneath(paint))
        lf = yield from portion(beneath.views_job(), 0, 0)
        finished, run = yield from paint_job(lf, paint, beneath.disparity_job, self.device)
        self.store.finished_runs.append(run.discard_checkpoints)
        return finished

    def discard_checkpoints(self) -> None:
        """Call it once the finished paintings are safe. Until then they are quickly made again."""
        self.store.finished_paints.clear()
        while self.store.finished_runs:
            self.store.finished_runs.pop()()

    def view(self, view: ViewIndex) -> np.ndarray:
        """One view, by the depth that is known."""
        known = self.known_light_field
        return known.views[view] if known else self.compositor.view(view)

    # The camera.

    def span_job(self) -> Job[tuple[float, float]]:
        """(far, near) of the scene, by the user's depth map or a quick classical estimate."""
        if self.project.has_own_depth:
            return (yield from self.disparity_job()).span
        return self._renderer((yield from self.light_field_job())).focus.span

    def camera_job(self, cameras: Sequence[Camera]) -> Job[Callable[[Camera], "Frame"]]:
        """A function that renders `cameras`. Depth is estimated only if one of them needs it."""
        from lfviewer.focus.detail import check_enlargement

        scales = {camera.scale for camera in cameras if camera.engine == "detail"}
        check_enlargement(self.outline, max(scales, default=1))
        renderer = self._renderer((yield from portion(self.light_field_job(), 0, 0.3)))
        depth = None
        if self.project.has_own_depth or renderer.focus.needs_depth(cameras):
            depth = yield from portion(self.disparity_job(), 0.3, 0.7)
        for scale in scales:
            yield from portion(renderer.focus.detail(depth).restored_job(scale), 0.7, 1)

        def render(camera: Camera) -> "Frame":
            frame = renderer.render(camera, depth)
            return replace(frame, image=self.sharpened(frame.image))

        return render

    def sharpened(self, picture: np.ndarray) -> np.ndarray:
        """The last step of a picture of the whole frame. Its radius grows with the picture."""
        # Enlarged views have no finer detail than the source, and reduced ones none below a pixel.
        view_width = self.framing.view_shape[1] / max(self.edits.scale, 1)
        return sharpen(picture, self.project.sharpening, picture.shape[1] / view_width)

    def picture_job(self) -> Job["Frame"]:
        return (yield from self.camera_job([self.camera]))(self.camera)

    def preview(self, reduced: bool = False) -> tuple[np.ndarray, "Frame"]:
        """The camera's picture in 8 bits, and the frame that it was made from.

        Once the views and depth are known, and unless it is `reduced`, it is the final picture,
        though never the detail engine's. Before, the layers are composited on refocused pictures,
        rather than on all their views.
        """
        if lf := self.known_light_field:
            frame = self._preview(lf, self.camera, lambda: self.known_depth, reduced)
            return to_integer(self.sharpened(frame.image)), frame

        def refocused(lf: LightField, framing: Framing) -> "Frame":
            camera = carry_camera(self.camera, self.framing, framing)
            beside = framing.to_edited(
                np.subtract(self.framing.centre_camera, framing.centre_camera)
            )
            camera = replace(camera, viewpoint=tuple(np.add(camera.viewpoint, beside)))
            there = self.changed(edits=framing.edits)
            return self._preview(lf, camera, lambda: there.known_depth, reduced)

        def refocused_paint(paint: Paint) -> np.ndarray:
            framing = Framing(self.source, paint.made_with)
            return to_integer(refocused(self._painted_field(paint), framing).image)

        scene = self.known_scene
        frame = refocused(scene.views, Framing(self.source, Edits()))
        picture = self._compositor(scene).picture(to_integer(frame.image), (0, 0), refocused_paint)
        return self.sharpened(picture), frame

    def _preview(
        self, lf: LightField, camera: Camera, depth: Callable[[], DepthMap | None], reduced: bool
    ) -> "Frame":
        renderer, camera = self._renderer(lf), camera.quick
        uses_depth = self.project.has_own_depth or renderer.focus.needs_depth([camera])
        return renderer.preview(camera, depth() if uses_depth else None, reduced)

    def _renderer(self, lf: LightField) -> _Renderer:
        from lfviewer.focus.renderer import FocusRenderer

        known = self.store.renderers.setdefault(lf, {})
        if (key := (self.device, self.focus_weights)) not in known:
            # It gets a copy, or it would keep its own key alive.
            known[key] = _Renderer(FocusRenderer(replace(lf), *key))
        return known[key]

    @property
    def _has_final_depth(self) -> bool:
        return bool((depth := self.known_source_depth) and depth.final)

    @property
    def known_scene(self) -> Scene:
        return self.retouching.known_scene(self.known_estimate)

    @property
    def compositor(self) -> "Compositor":
        return self._compositor(self.known_scene)

    def _compositor(self, scene: Scene) -> "Compositor":
        from lfviewer.editing.compositing import Compositor

        framing = self.framing if scene.views is self.source else Framing(scene.views, self.edits)
        return Compositor(framing, scene.project, scene.depth)

    @cached_property
    def _opaque_paint(self) -> Paint | None:
        """The painting, if its own pixels are the result."""
        paint = self.project.covering_paint
        return paint if paint and paint.made_with.tone == self.edits.tone else None

    def _painted_field(self, paint: Paint) -> LightField:
        assert paint.views
        if known := self.store.fields.get(key := (paint.views, paint.made_with.frame)):
            return known
        framing = Framing(formats.reoriented(self.loaded, paint.orientation), paint.made_with)
        return self.store.fields.put(
            key, framing.light_field(paint.views.array), paint.views.array.nbytes
        )


def _untitled(layers: Sequence[Layer]) -> tuple[Layer, ...]:
    """A new name changes no pixel."""
    return tuple(replace(layer, title="") if layer.title else layer for layer in layers)
