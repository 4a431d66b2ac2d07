"""Refocused pictures for the screen. It all runs on the focus thread."""

from dataclasses import dataclass, replace
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from lfviewer.focus.camera import Camera, Engine
from lfviewer.focus.peaking import with_peaking
from lfviewer.gui.model import engines
from lfviewer.gui.model.arrays import Picture
from lfviewer.gui.model.fallback import is_gpu_full
from lfviewer.gui.model.subjects import Subject
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_integer

if TYPE_CHECKING:
    from lfviewer.focus.renderer import Frame

_KEPT_RIGS = 2
_PSNR_BORDER = 6


@dataclass(frozen=True)
class Shot:
    after: Subject
    before: Subject | None
    camera: Camera
    peaking: bool
    compares_engines: bool
    preview: bool


@dataclass(frozen=True)
class Exposure:
    shot: Shot
    picture: Picture
    frame: "Frame"
    agreement: tuple[float, float] | None
    seconds: float


class _Rig:
    """A renderer and its last full frame, which a drag of an edit uses again and again."""

    def __init__(self, lf: LightField, device: str | None) -> None:
        engines.load("network")
        self._renderer = engines.renderer.FocusRenderer(lf, device)
        self._disparity: np.ndarray | None = None
        self._last: tuple[Camera, Frame] | None = None

    def render(self, camera: Camera, disparity: np.ndarray | None, preview: bool) -> "Frame":
        if disparity is not self._disparity:
            self._renderer.set_disparity(disparity)
            self._disparity, self._last = disparity, None
        if self._last and self._last[0] == camera:
            return self._last[1]
        frame = self._renderer.render(camera, preview)
        if not preview:
            self._last = camera, frame
        return frame


class Photographer:
    """Keeps a renderer ready for each of the last two light fields."""

    def __init__(self) -> None:
        self.moved_to_cpu = False
        self._rigs: dict[LightField, _Rig] = {}

    def expose(self, shot: Shot) -> Exposure:
        try:
            return self._expose(shot)
        except RuntimeError as error:
            if self.moved_to_cpu or not is_gpu_full(error):
                raise
        self.moved_to_cpu = True
        self._rigs.clear()
        return self._expose(shot)

    def _expose(self, shot: Shot) -> Exposure:
        start = perf_counter()
        frame = self._render(shot.after, shot.camera, shot.preview)
        pixels = shot.after.develop(to_integer(frame.image))
        if shot.peaking:
            pixels = to_integer(with_peaking(pixels))
        before = agreement = None
        if shot.before:
            earlier = self._render(shot.before, shot.camera, shot.preview)
            before = shot.before.develop(to_integer(earlier.image))
        if shot.compares_engines and not shot.preview:
            agreement = self._agreement(shot, frame)
        picture = Picture(pixels, shot.after.size, before=before)
        seconds = max(perf_counter() - start, frame.milliseconds / 1000)
        return Exposure(shot, picture, frame, agreement, seconds)

    def _agreement(self, shot: Shot, frame: "Frame") -> tuple[float, float] | None:
        """PSNR and SSIM between the engines, where both can serve the camera."""
        if frame.reason or min(frame.image.shape[:2]) < 4 * _PSNR_BORDER:
            return None
        engine: Engine = "all-views" if frame.engine == "refocusnet" else "refocusnet"
        other = self._render(shot.after, replace(shot.camera, engine=engine), preview=False)
        pair = frame.image, other.image, _PSNR_BORDER
        return None if other.reason else (engines.scores.psnr(*pair), engines.scores.ssim(*pair))

    def _render(self, subject: Subject, camera: Camera, preview: bool) -> "Frame":
        device = "cpu" if self.moved_to_cpu else None
        rig = self._rigs.pop(subject.lf, None) or _Rig(subject.lf, device)
        self._rigs[subject.lf] = rig
        if len(self._rigs) > _KEPT_RIGS:
            del self._rigs[next(iter(self._rigs))]
        return rig.render(subject.own_camera(camera), subject.disparity, preview)
