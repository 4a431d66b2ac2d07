"""Keeps the large picture and the small st-array up to date."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from lfviewer.geometry.warping import Offset
from lfviewer.gui.latest import Latest
from lfviewer.gui.model.arrays import Picture, mosaic, st_array, uv_array
from lfviewer.gui.model.fallback import CPU_NOTICE
from lfviewer.gui.model.notices import failure_notice
from lfviewer.gui.model.photographer import Exposure, Photographer, Shot
from lfviewer.gui.model.state import SHOWN, Mode, State
from lfviewer.gui.model.subjects import Subject
from lfviewer.gui.widgets.basics import one_shot, throttled
from lfviewer.pixels import to_integer

# Full frames that take longer than this give way to previews until the controls come to rest.
_SLOWEST_FLUENT_S = 0.016
_REST_MS = 70
_MOSAIC_PIXELS = 640


class Pictures(QObject):
    """Refocusing has a thread to itself, so that views and arrays never wait for torch."""

    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        self._plain, self._focus, self._mosaics = (Latest(self) for _ in range(3))
        self._plain.delivered.connect(lambda picture: state.change(picture=picture))
        self._focus.delivered.connect(self._show_exposure)
        self._mosaics.delivered.connect(lambda pixels: state.change(mosaic=pixels))
        for worker in self.workers:
            worker.failed.connect(lambda error: state.notify(failure_notice("Drawing", error)))
        self._rest = one_shot(self, _REST_MS, self._refine)
        self._refresh_soon = throttled(self, 0, self._refresh)
        self._mode, self._camera, self._divided = state.mode, state.camera, False
        state.follow(self._start_afresh, "source")
        state.watch(self._follow_mode, "mode", "arriving")
        state.watch(self._follow_divider, "divider")
        state.watch(self._refresh_soon, *SHOWN, "edits", "cropping")
        state.watch(self._draw_mosaic, *SHOWN)
        self._watch_in(Mode.REFOCUS, "camera", "depth", "peaking", "compares_engines")
        self._watch_in(Mode.VIEW, "view")
        self._watch_in(Mode.DEPTH, "depth_picture")
        self._watch_in(Mode.ST_ARRAY, "viewport")
        self._watch_in(Mode.UV_ARRAY, "viewport")

    @property
    def workers(self) -> tuple[Latest, ...]:
        return self._plain, self._focus, self._mosaics

    @property
    def is_refined(self) -> bool:
        """Whether the picture is the camera's, at full size."""
        return not (self._rest.isActive() or self._focus.busy)

    def _watch_in(self, mode: Mode, *names: str) -> None:
        self._state.watch(lambda: self._state.mode is mode and self._refresh_soon(), *names)

    def _start_afresh(self) -> None:
        self._photographer, self._warned = Photographer(), False
        self._is_fluent = True
        for worker in self.workers:
            worker.discard()

    def _follow_mode(self) -> None:
        state = self._state
        if (state.mode is Mode.ST_ARRAY) != (self._mode is Mode.ST_ARRAY):
            state.change(viewport=state.viewport.fitted())
        self._mode = state.mode
        self._rest.stop()
        self._plain.discard()
        self._focus.discard()
        self._refresh_soon()

    def _follow_divider(self) -> None:
        divided = self._state.divider is not None
        if divided != self._divided:
            self._divided = divided
            self._refresh_soon()

    def _refresh(self) -> None:
        state = self._state
        if state.arriving is not None:
            state.change(picture=Picture(state.arriving, state.arriving.shape[1::-1]))
        elif state.is_open and state.mode is Mode.REFOCUS:
            if state.frame is None:
                self._plain.submit(self._plain_work())
            is_moving = state.dragging or state.camera is not self._camera
            self._refocus(preview=is_moving and not self._is_fluent)
        elif state.is_open:
            self._plain.submit(self._plain_work())

    def _plain_work(self) -> Callable[[], Picture]:
        state = self._state
        lf, viewport, layer = state.shown, state.viewport, state.depth_picture
        if state.mode is Mode.ST_ARRAY:
            pixel_ratio = self._window.devicePixelRatioF()
            return lambda: st_array(lf, viewport, pixel_ratio)
        if state.mode is Mode.UV_ARRAY:
            return lambda: uv_array(lf, viewport)
        if state.mode is Mode.DEPTH and layer:
            before = layer.original if self._divided else None
            return lambda: Picture(layer.pixels, layer.pixels.shape[1::-1], before=before)
        subjects, offset = self._subjects(), state.viewpoint
        return lambda: _view_picture(*subjects, offset)

    def _subjects(self) -> tuple[Subject, Subject | None]:
        divided = self._divided and not self._state.cropping
        return Subject.after(self._state), Subject.before(self._state) if divided else None

    def _refocus(self, preview: bool) -> None:
        state, self._camera = self._state, self._state.camera
        shot = Shot(*self._subjects(), state.camera, state.peaking, state.compares_engines, preview)
        self._focus.submit(partial(self._photographer.expose, shot))
        if preview:
            self._rest.start()
        else:
            self._rest.stop()

    def _refine(self) -> None:
        self._refocus(preview=False)

    def _show_exposure(self, exposure: Exposure) -> None:
        self._plain.discard()
        if not exposure.shot.preview:
            self._is_fluent = exposure.seconds < _SLOWEST_FLUENT_S
            self._state.change(agreement=exposure.agreement)
        self._state.change(picture=exposure.picture, frame=exposure.frame)
        if self._photographer.moved_to_cpu and not self._warned:
            self._warned = True
            self._state.notify(CPU_NOTICE)

    def _draw_mosaic(self) -> None:
        lf = self._state.shown
        (rows, cols), (height, width) = lf.grid, lf.view_shape
        scale = _MOSAIC_PIXELS / max(rows * height, cols * width)
        self._mosaics.submit(lambda: mosaic(lf, scale, range(rows), range(cols)))


def _view_picture(after: Subject, before: Subject | None, offset: Offset) -> Picture:
    earlier = to_integer(before.view(offset)) if before else None
    return Picture(to_integer(after.view(offset)), after.size, before=earlier)
