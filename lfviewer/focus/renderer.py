"""One renderer for the window, the command line and the API. It knows nothing of Qt."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from lfviewer.errors import InputError
from lfviewer.focus.allviews import AllViews
from lfviewer.focus.camera import Camera, Engine
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField

if TYPE_CHECKING:
    import torch

    from lfviewer.focus.network import NetworkRenderer


@dataclass(frozen=True)
class Frame:
    image: np.ndarray
    """float32 (height, width, 3) in 0..1. A preview may be smaller than the views."""
    engine: Engine
    milliseconds: float
    device: str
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

    def choose_engine(self, camera: Camera) -> tuple[Engine, str]:
        """The engine that serves `camera`, and why if it is not the one asked for."""
        if camera.engine == "all-views":
            return "all-views", ""
        from lfviewer.focus.layouts import choose_layout

        if choose_layout(self.lf) is None:
            return "all-views", "RefocusNet has no weights for this arrangement of views"
        obstacle = camera.network_obstacle
        return ("all-views" if obstacle else "refocusnet"), obstacle

    def render(self, camera: Camera, preview: bool = False) -> Frame:
        """A `preview` gives up resolution to keep pace with a slider."""
        engine, reason = self.choose_engine(camera)
        network = self._loaded_network() if engine == "refocusnet" else None
        start = perf_counter()
        if network:
            image, device = network.render(camera.focus, half=preview), network.device.type
        else:
            image, device = self._all_views.render(camera, preview), "cpu"
        return Frame(image, engine, 1000 * (perf_counter() - start), device, reason)

    def _loaded_network(self) -> "NetworkRenderer":
        if self._network is None:
            from lfviewer.focus.network import NetworkRenderer

            self._network = NetworkRenderer(self.lf, self._device)
        return self._network


def renderer_job(
    lf: LightField,
    cameras: Sequence[Camera],
    disparity: np.ndarray | None = None,
    device: "torch.device | str | None" = None,
) -> Job[FocusRenderer]:
    """A renderer that is ready for `cameras`: depth is estimated only if one of them needs it."""
    renderer = FocusRenderer(lf, device)
    renderer.set_disparity(disparity)
    yield from ()
    return renderer
