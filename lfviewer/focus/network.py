"""Refocusing a light field with RefocusNet, frame after frame. Free of Qt."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor

from lfviewer.devices import pick_device
from lfviewer.errors import InputError
from lfviewer.focus.cells import CELL
from lfviewer.focus.layouts import choose_layout
from lfviewer.focus.noise import noise_level
from lfviewer.focus.refocusnet import RefocusNet, describe_shot
from lfviewer.geometry.shifting import BilinearStack
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_float
from lfviewer.weights import load_weights, shipped_weights


class NetworkRenderer:
    """Keeps the few views that the network reads on `device`. Use it from one thread at a time."""

    def __init__(
        self,
        lf: LightField,
        device: torch.device | str | None = None,
        weights: str | Path | None = None,
    ) -> None:
        layout = choose_layout(lf)
        if layout is None:
            raise InputError("RefocusNet has no weights for this arrangement of views")
        self.layout, self.views = layout, list(layout.views)
        self.device = pick_device(device)
        pictures = [lf.views[view] for view in self.views]
        across = min(2, len(pictures) - 1)  # in every pattern, in line with the first view
        apart = np.subtract(self.views[across], self.views[0]).tolist()
        self.noise = noise_level(pictures[0], pictures[across], apart)
        self._offsets = [lf.offset(view) for view in self.views]
        self._aperture = np.argwhere(lf.disc(layout.radius)) - lf.centre
        self._model = RefocusNet(len(self.views))
        name = f"refocusnet-{layout.name}" + "-noisy" * (
            layout.name == "rhombus" and self.noise > 0
        )
        load_weights(self._model, Path(weights) if weights else shipped_weights(name))
        self._model.to(self.device).requires_grad_(False)
        planar = np.stack([to_float(picture.transpose(2, 0, 1)) for picture in pictures])
        self._pictures = torch.from_numpy(planar).contiguous().to(self.device)
        self._passes: dict[int, _Pass] = {}

    @torch.inference_mode()
    def render(self, focus: float, half: bool = False) -> np.ndarray:
        """float32 (height, width, 3) in 0..1; with `half`, at half the width and height."""
        if not np.isfinite(focus):
            raise InputError(f"focus must be a finite number, not {focus}")
        shrink = 2 if half and min(self._pictures.shape[2:]) > 1 else 1
        if shrink not in self._passes:
            pictures = fn.avg_pool2d(self._pictures, shrink) if shrink > 1 else self._pictures
            self._passes[shrink] = _Pass(self._model, pictures, self._offsets)
        focus /= shrink
        stretch = 2 * self.layout.spacing / self.layout.radius
        shot = describe_shot(focus, self._offsets, self._aperture, stretch, self.noise / shrink)
        return self._passes[shrink].run(focus, shot).cpu().numpy()


class _Pass:
    """The network at one picture size, with inputs that stay in place from frame to frame."""

    def __init__(self, model: RefocusNet, pictures: Tensor, offsets: list[tuple[int, int]]) -> None:
        height, width = pictures.shape[2:]
        shape = height + -height % CELL, width + -width % CELL
        self._stack = BilinearStack(pictures, offsets, shape)
        self._views = views = pictures.new_zeros(1, len(pictures), 3, *shape)
        self._conditions = conditions = pictures.new_zeros(1, 4)

        def infer() -> Tensor:
            picture = model(views, conditions)[0, :height, :width]
            return picture.contiguous().clamp_(0, 1)

        self._infer = _captured(infer, pictures.device) if pictures.is_cuda else infer

    def run(self, focus: float, conditions: list[float]) -> Tensor:
        self._stack.aligned(focus, self._views[0])
        self._conditions.copy_(torch.tensor(conditions))
        return self._infer()


def _captured(infer: Callable[[], Tensor], device: torch.device) -> Callable[[], Tensor]:
    """`infer` as one CUDA graph, since launching its many small kernels costs more than they do."""
    stream, graph = torch.cuda.Stream(device), torch.cuda.CUDAGraph()
    with torch.cuda.device(device):
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            infer()  # the first run chooses kernels, which a capture cannot
        # Other threads may be running depth or style on the same card.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            picture = infer()

    def replay() -> Tensor:
        graph.replay()
        return picture

    return replay
