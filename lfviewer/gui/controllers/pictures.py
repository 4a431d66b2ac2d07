"""Keeps the large picture, the small st-array and the depth map's picture up to date."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from lfviewer.focus.camera import Engine
from lfviewer.geometry.warping import Offset
from lfviewer.gui.controllers.refining import Refining
from lfviewer.gui.model import lazy_modules
from lfviewer.gui.model.arrays import Picture, mosaic, photograph, st_array, uv_array
from lfviewer.gui.model.depth_pictures import DepthLayer, draw_layer
from lfviewer.gui.model.observable import Binding, follow, together, watch
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.model.work import Notice
from lfviewer.gui.tasks import Tasks
from lfviewer.gui.widgets.basics import one_shot, throttled
from lfviewer.jobs import ON_THE_CPU
from lfviewer.pipeline import Pipeline
from lfviewer.pixels import to_integer

if TYPE_CHECKING:
    from lfviewer.focus.renderer import Frame

# Full frames that take longer than this give way to reduced ones until the controls come to rest.
_SLOWEST_FLUENT_S = 0.016
_REST_MS = 70
_MOSAIC_PIXELS = 640
_PSNR_BORDER = 6


@dataclass(frozen=True)
class FrameRequest:
    after: Pipeline
    before: Pipeline | None
    peaking: bool
    compares_engines: bool
    reduced: bool


@dataclass(frozen=True)
class FrameResult:
    reduced: bool
    picture: Picture
    frame: "Frame"
    agreement: tuple[float, float] | None
    seconds: float


class Pictures(QObject):
    """Refocusing has a thread to itself, so that views and arrays never wait for torch."""

    def __init__(self, state: State, tasks: Tasks, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        self._work, self._canvas = work, canvas = state.work, state.canvas
        self._plain = tasks.latest("Drawing", canvas.picture.set)
        self._focus = tasks.latest("Drawing", self._show_frame)
        self._mosaics = tasks.latest("Drawing", canvas.mosaic.set)
        self._depths = tasks.latest("Drawing", state.depth.picture.set)
        self._refining = Refining(state, tasks, window, self._after_and_before)
        self._rest = one_shot(self, _REST_MS, lambda: self._refocus(reduced=False))
        self._refresh_soon = throttled(self, 0, self._refresh)
        self._is_for_tool = False
        self._mode, self._camera = canvas.mode(), work.camera()
        divided = canvas.divider.through(lambda place: place is not None)
        views_key = work.pipeline.through(lambda pipeline: pipeline.views_key)
        follow(self._start_afresh, work.loaded)
        watch(self._follow_mode, canvas.mode, work.arriving)
        watch(self._refresh_soon, work.shown, work.draft, views_key, divided)
        watch(self._follow_tool, canvas.tool, state.layers.index)
        watch(self._draw_mosaic, work.shown)
        depth = state.depth
        watch(self._draw_depth, work.depth, depth.of_shown, depth.layer, depth.least_confidence)
        self._watch_in(
            Mode.REFOCUS, work.camera, work.depth, canvas.peaking, canvas.compares_engines
        )
        self._watch_in(Mode.REFOCUS, state.preferences.device, work.project.field("sharpening"))
        self._watch_in(Mode.VIEW, canvas.view)
        self._watch_in(Mode.DEPTH, depth.picture)
        self._watch_in(Mode.ST_ARRAY, canvas.viewport)
        self._watch_in(Mode.UV_ARRAY, canvas.viewport)

    @property
    def is_refined(self) -> bool:
        """Whether the picture is the camera's, at full size."""
        return not (self._rest.isActive() or self._focus.busy)

    @property
    def is_at_rest(self) -> bool:
        """Whether it also has all the detail that it will get."""
        return self.is_refined and not self._refining.busy

    def _watch_in(self, mode: Mode, *values: Binding[Any]) -> None:
        watch(lambda: self._canvas.mode() is mode and self._refresh_soon(), *values)

    def _start_afresh(self) -> None:
        self._is_fluent, self._warned = True, False
        for worker in (self._plain, self._focus, self._mosaics):
            worker.discard()

    def _follow_tool(self) -> None:
        was_for_tool, self._is_for_tool = self._is_for_tool, self._state.tool_changes_picture
        if was_for_tool or self._is_for_tool:
            self._refresh_soon()

    def _follow_mode(self) -> None:
        mode, self._mode = self._mode, self._canvas.mode()
        if (mode is Mode.ST_ARRAY) != (self._mode is Mode.ST_ARRAY):
            self._canvas.fit()
        self._rest.stop()
        self._refining.stop()
        self._plain.discard()
        self._focus.discard()
        self._refresh_soon()

    def _refresh(self) -> None:
        work, canvas = self._work, self._canvas
        self._refining.stop()
        if (arriving := work.arriving()) is not None:
            canvas.picture.set(Picture(arriving, arriving.shape[1::-1]))
        elif work.is_open and canvas.mode() is Mode.REFOCUS:
            if canvas.frame() is None:
                self._plain.submit(self._plain_work())
            is_moving = work.dragging() or work.camera() != self._camera
            self._refocus(reduced=is_moving and not self._is_fluent)
        elif work.is_open:
            self._plain.submit(self._plain_work())

    def _plain_work(self) -> Callable[[], Picture]:
        canvas, lf, layer = self._canvas, self._work.shown(), self._state.depth.picture()
        if canvas.mode() is Mode.ST_ARRAY:
            return partial(st_array, lf, canvas.viewport(), self._window.devicePixelRatioF())
        if canvas.mode() is Mode.UV_ARRAY:
            return partial(uv_array, lf, canvas.viewport())
        if canvas.mode() is Mode.DEPTH and layer:
            before = None if canvas.divider() is None else layer.original
            return partial(Picture, layer.pixels, layer.pixels.shape[1::-1], before=before)
        return partial(_view_picture, *self._after_and_before(), canvas.viewpoint)

    def _after_and_before(self) -> tuple[Pipeline, Pipeline | None]:
        after = self._state.on_canvas
        divided = self._canvas.divider() is not None and not self._canvas.cropping()
        return after, after.with_project(after.project.unedited()) if divided else None

    def _refocus(self, reduced: bool) -> None:
        canvas, self._camera = self._canvas, self._work.camera()
        options = canvas.peaking(), canvas.compares_engines(), reduced
        self._focus.submit(partial(_render, FrameRequest(*self._after_and_before(), *options)))
        self._rest.start() if reduced else self._rest.stop()

    def _show_frame(self, result: FrameResult) -> None:
        self._plain.discard()
        with together():
            if not result.reduced:
                self._is_fluent = result.seconds < _SLOWEST_FLUENT_S
                self._canvas.agreement.set(result.agreement)
            self._canvas.picture.set(result.picture)
            self._canvas.frame.set(result.frame)
        if not (result.reduced or self._focus.busy):
            self._refining.start_soon()
        if result.frame.reason == ON_THE_CPU.stage and not self._warned:
            self._warned = True
            self._state.notice.set(Notice(ON_THE_CPU.stage))

    def _draw_mosaic(self) -> None:
        lf = self._work.shown()
        (rows, cols), (height, width) = lf.grid, lf.view_shape
        scale = _MOSAIC_PIXELS / max(rows * height, cols * width)
        self._mosaics.submit(partial(mosaic, lf, scale, range(rows), range(cols)))

    def _draw_depth(self) -> None:
        panel, depth, other = self._state.depth, self._work.depth(), None
        if (layer := panel.layer()) is DepthLayer.ERROR:
            other = self._work.shown().ground_truth
        elif layer.needs_second_map and (of_shown := panel.of_shown()):
            other = of_shown.disparity
        needs_other = layer is DepthLayer.ERROR or layer.needs_second_map
        if not depth or (needs_other and (other is None or other.shape != depth.disparity.shape)):
            self._depths.discard()
            panel.picture.set(None)
        else:
            self._depths.submit(partial(draw_layer, layer, depth, other, panel.least_confidence()))


def _view_picture(after: Pipeline, before: Pipeline | None, offset: Offset) -> Picture:
    view = after.framing.nearest_view(offset)
    earlier = to_integer(before.view(view)) if before else None
    return Picture(to_integer(after.view(view)), after.framing.view_shape[::-1], before=earlier)


def _render(request: FrameRequest) -> FrameResult:
    lazy_modules.load_networks()
    start, after, reduced = perf_counter(), request.after, request.reduced
    pixels, frame = after.preview(reduced)
    before = request.before.preview(reduced)[0] if request.before else None
    agreement = _agreement(after, frame) if request.compares_engines and not reduced else None
    picture = photograph(pixels, after.outline, before, request.peaking)
    seconds = max(perf_counter() - start, frame.milliseconds / 1000)
    return FrameResult(reduced, picture, frame, agreement, seconds)


def _agreement(pipeline: Pipeline, frame: "Frame") -> tuple[float, float] | None:
    """PSNR and SSIM between the engines, where both can serve the camera."""
    from lfviewer.scores import psnr, ssim

    if frame.reason or min(frame.image.shape[:2]) < 4 * _PSNR_BORDER:
        return None
    engine: Engine = "all-views" if frame.engine == "refocusnet" else "refocusnet"
    other = pipeline.changed(camera=replace(pipeline.camera.quick, engine=engine)).preview()[1]
    if other.reason or other.image.shape != frame.image.shape:
        return None
    return psnr(frame.image, other.image, _PSNR_BORDER), ssim(
        frame.image, other.image, _PSNR_BORDER
    )
