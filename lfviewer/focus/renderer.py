"""All three engines behind one renderer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from lfviewer.focus.allviews import AllViews
from lfviewer.focus.camera import Camera, Engine
from lfviewer.focus.detail import Detail
from lfviewer.focus.patterns import choose_pattern
from lfviewer.formats import fit_disparity
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.range import disparity_range
from lfviewer.jobs import ON_THE_CPU, Job, finish, with_cpu_fallback
from lfviewer.lightfield import LightField

if TYPE_CHECKING:
    import torch

    from lfviewer.focus.network import NetworkRenderer


@dataclass(frozen=True)
class Frame:
    image: np.ndarray
    """float32 (height, width, 3) in 0..1, at the camera's scale. A preview may be smaller."""
    engine: Engine
    milliseconds: float
    device: str
    views: np.ndarray
    """(rows, cols) mask of the views that made it."""
    reason: str = ""
    """Why the engine or the device is not the one that was asked for."""


class FocusRenderer:
    """Renders any camera on one light field. Use it from one thread at a time.

    `weights` replace the shipped ones of the network that a camera asks for.
    """

    def __init__(
        self,
        lf: LightField,
        device: "torch.device | str | None" = None,
        weights: str | Path | None = None,
    ) -> None:
        self.lf = lf
        self._device, self._weights = device, weights
        self._moved_to_cpu = False
        self._all_views = self._without_depth = AllViews(lf)
        self._with_depth: tuple[DepthMap, AllViews] | None = None
        self._network: NetworkRenderer | None = None
        self._detail: Detail | None = None

    @cached_property
    def span(self) -> tuple[float, float]:
        """(far, near) by the quick classical estimate."""
        return disparity_range(self.lf)

    def set_disparity(self, disparity: DepthMap | np.ndarray | None) -> None:
        """Give the centre view's disparity. Until then the scene counts as lying at the focus."""
        if disparity is None:
            self._all_views = self._without_depth
            return
        if isinstance(disparity, np.ndarray):
            disparity = DepthMap(fit_disparity(disparity, self.lf))
        if self._with_depth is None or self._with_depth[0] is not disparity:
            self._with_depth = disparity, AllViews(self.lf, disparity)
        self._all_views = self._with_depth[1]

    def needs_depth(self, cameras: Sequence[Camera]) -> bool:
        """Whether any of the pictures would be the better for `set_disparity`."""
        if any(camera.engine == "detail" for camera in cameras):
            return bool(self.lf.valid.sum() > 1)
        engine = self._without_depth
        cameras = [camera for camera in cameras if choose_engine(self.lf, camera)[0] == "all-views"]
        return any(
            engine.always_uses_depth(camera) or engine.would_band(camera, *self.span)
            for camera in cameras
        )

    def detail(self, depth: DepthMap | None) -> Detail:
        """The detail engine for a depth map. Its slow part may be run ahead, on any thread."""
        if self._detail is None or self._detail.depth is not depth:
            self._detail = Detail(self.lf, depth, self._device, self._weights)
        return self._detail

    def render(self, camera: Camera, preview: bool = False) -> Frame:
        """A `preview` gives up resolution to keep pace with a slider."""
        camera = camera.quick if preview else camera
        engine, reason = choose_engine(self.lf, camera)
        if engine == "refocusnet":
            job = partial(self._network_job, camera.focus, preview)
            return finish(with_cpu_fallback(job, self._device))
        start = perf_counter()
        image = self._all_views.render(camera, preview)
        views = self._all_views.views_used(camera)
        if engine == "detail":
            detail = self.detail(self._all_views.depth)
            image, views = detail.added_to(image, camera), views | detail.views
        return Frame(image, engine, 1000 * (perf_counter() - start), "cpu", views, reason)

    def _network_job(
        self, focus: float, preview: bool, device: "torch.device | str | None"
    ) -> Job[Frame]:
        from lfviewer.focus.network import NetworkRenderer

        yield from ()
        if device != self._device:
            self._network, self._device, self._moved_to_cpu = None, device, True
        network = self._network = self._network or NetworkRenderer(self.lf, device, self._weights)
        start = perf_counter()
        image = network.render(focus, half=preview)
        milliseconds = 1000 * (perf_counter() - start)
        views = np.zeros(self.lf.grid, bool)
        views[tuple(np.transpose(network.views))] = True
        reason = ON_THE_CPU.stage if self._moved_to_cpu else ""
        return Frame(image, "refocusnet", milliseconds, network.device.type, views, reason)


def choose_engine(lf: LightField, camera: Camera) -> tuple[Engine, str]:
    """The engine that serves `camera`, and why if it is not the one asked for."""
    if camera.engine != "refocusnet":
        return camera.engine, ""
    if choose_pattern(lf) is None:
        return "all-views", "RefocusNet has no weights for this arrangement of views"
    obstacle = camera.network_obstacle
    return ("all-views" if obstacle else "refocusnet"), obstacle
