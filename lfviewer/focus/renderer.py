"""One renderer for the window, the command line and the API. It knows nothing of Qt."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from lfviewer.errors import InputError
from lfviewer.focus.allviews import AllViews
from lfviewer.focus.camera import Camera, Engine
from lfviewer.focus.layouts import choose_layout
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.range import disparity_range
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField

if TYPE_CHECKING:
    import torch

    from lfviewer.focus.network import NetworkRenderer

_RANGES: WeakKeyDictionary[LightField, tuple[float, float]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Frame:
    image: np.ndarray
    """float32 (height, width, 3) in 0..1. A preview may be smaller than the views."""
    engine: Engine
    milliseconds: float
    device: str
    views: np.ndarray
    """(rows, cols) mask of the views that made it."""
    reason: str = ""
    """Why the engine or the device is not the one that was asked for."""


class FocusRenderer:
    """Renders any camera on one light field. Use it from one thread at a time.

    `weights` replace RefocusNet's shipped ones.
    """

    def __init__(
        self,
        lf: LightField,
        device: "torch.device | str | None" = None,
        weights: str | Path | None = None,
    ) -> None:
        self.lf = lf
        self._device, self._weights = device, weights
        self._setback = ""
        self._all_views = AllViews(lf)
        self._network: NetworkRenderer | None = None

    def set_disparity(self, disparity: np.ndarray | None) -> None:
        """Give the centre view's disparity. Until then the scene counts as lying at the focus."""
        if disparity is not None:
            _check_shape(self.lf, disparity)
        self._all_views = AllViews(self.lf, None if disparity is None else DepthMap(disparity))

    def needs_depth(self, cameras: Sequence[Camera]) -> bool:
        """Whether any of the pictures would be the better for `set_disparity`."""
        engine = self._all_views
        cameras = [camera for camera in cameras if choose_engine(self.lf, camera)[0] == "all-views"]
        return any(
            engine.always_uses_depth(camera) or engine.would_band(camera, *scene_range(self.lf))
            for camera in cameras
        )

    def render(self, camera: Camera, preview: bool = False) -> Frame:
        """A `preview` gives up resolution to keep pace with a slider."""
        engine, reason = choose_engine(self.lf, camera)
        if engine == "refocusnet":
            return self._network_frame(camera.focus, preview)
        start = perf_counter()
        image = self._all_views.render(camera, preview)
        views = self._all_views.views_used(camera)
        return Frame(image, engine, 1000 * (perf_counter() - start), "cpu", views, reason)

    def _network_frame(self, focus: float, preview: bool) -> Frame:
        import torch

        from lfviewer.focus.network import NetworkRenderer

        try:
            network = self._network = self._network or NetworkRenderer(
                self.lf, self._device, self._weights
            )
            start = perf_counter()
            image = network.render(focus, half=preview)
        except torch.OutOfMemoryError:
            if self._setback:
                raise
            self._network, self._device = None, "cpu"
            self._setback = "The GPU ran out of memory, so RefocusNet runs on the CPU"
            return self._network_frame(focus, preview)
        milliseconds = 1000 * (perf_counter() - start)
        views = np.zeros(self.lf.grid, bool)
        views[tuple(np.transpose(network.views))] = True
        return Frame(image, "refocusnet", milliseconds, network.device.type, views, self._setback)


def choose_engine(lf: LightField, camera: Camera) -> tuple[Engine, str]:
    """The engine that serves `camera`, and why if it is not the one asked for."""
    if camera.engine == "all-views":
        return "all-views", ""
    if choose_layout(lf) is None:
        return "all-views", "RefocusNet has no weights for this arrangement of views"
    obstacle = camera.network_obstacle
    return ("all-views" if obstacle else "refocusnet"), obstacle


def scene_range(lf: LightField) -> tuple[float, float]:
    """(far, near) by the quick classical estimate, made once for each light field."""
    if lf not in _RANGES:
        _RANGES[lf] = disparity_range(lf)
    return _RANGES[lf]


def disparity_job(
    lf: LightField, known: np.ndarray | None = None, device: "torch.device | str | None" = None
) -> Job[np.ndarray]:
    """The `known` disparity, or else EPINET's."""
    if known is not None:
        _check_shape(lf, known)
        return known
    from lfviewer.depth.estimate import depth_job

    return (yield from depth_job(lf, device=device)).disparity


def _check_shape(lf: LightField, disparity: np.ndarray) -> None:
    if disparity.shape != lf.view_shape:
        raise InputError(f"disparity must have one view's shape {lf.view_shape}")


def renderer_job(
    lf: LightField,
    cameras: Sequence[Camera],
    disparity: np.ndarray | None = None,
    device: "torch.device | str | None" = None,
    weights: str | Path | None = None,
) -> Job[FocusRenderer]:
    """A renderer that is ready for `cameras`: depth is estimated only if one of them needs it."""
    renderer = FocusRenderer(lf, device, weights)
    if disparity is None and renderer.needs_depth(cameras):
        disparity = yield from disparity_job(lf, device=device)
    renderer.set_disparity(disparity)
    return renderer
