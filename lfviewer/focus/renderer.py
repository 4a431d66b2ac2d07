"""One renderer for the window, the command line and the API. It knows nothing of Qt."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from lfviewer.errors import InputError
from lfviewer.focus.allviews import AllViews
from lfviewer.focus.camera import Camera, Engine
from lfviewer.focus.layouts import choose_layout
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
    """Why the engine is not the one that the camera asked for."""


class FocusRenderer:
    """Renders any camera on one light field. Use it from one thread at a time."""

    def __init__(self, lf: LightField, device: "torch.device | str | None" = None) -> None:
        self.lf = lf
        self._device = device
        self._all_views = AllViews(lf)
        self._network: NetworkRenderer | None = None

    def set_disparity(self, disparity: np.ndarray | None) -> None:
        """Give the centre view's disparity. Until then the scene counts as lying at the focus."""
        if disparity is not None and disparity.shape != self.lf.view_shape:
            raise InputError(f"disparity must have one view's shape {self.lf.view_shape}")
        self._all_views = AllViews(self.lf, disparity)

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
        network = self._loaded_network() if engine == "refocusnet" else None
        start = perf_counter()
        if network:
            image, device = network.render(camera.focus, half=preview), network.device.type
            views = np.zeros(self.lf.grid, bool)
            views[tuple(np.transpose(network.views))] = True
        else:
            image, device = self._all_views.render(camera, preview), "cpu"
            views = self._all_views.views_used(camera)
        return Frame(image, engine, 1000 * (perf_counter() - start), device, views, reason)

    def _loaded_network(self) -> "NetworkRenderer":
        if self._network is None:
            from lfviewer.focus.network import NetworkRenderer

            self._network = NetworkRenderer(self.lf, self._device)
        return self._network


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
        return known
    from lfviewer.depth.estimate import depth_job

    return (yield from depth_job(lf, device=device)).disparity


def renderer_job(
    lf: LightField,
    cameras: Sequence[Camera],
    disparity: np.ndarray | None = None,
    device: "torch.device | str | None" = None,
) -> Job[FocusRenderer]:
    """A renderer that is ready for `cameras`: depth is estimated only if one of them needs it."""
    renderer = FocusRenderer(lf, device)
    if disparity is None and renderer.needs_depth(cameras):
        disparity = yield from disparity_job(lf, device=device)
    renderer.set_disparity(disparity)
    return renderer
