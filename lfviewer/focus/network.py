"""Refocusing a light field with RefocusNet, with the weights that suit its views and noise."""

import threading
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor

from lfviewer.devices import pick_device, to_device
from lfviewer.errors import InputError
from lfviewer.focus.patterns import choose_pattern
from lfviewer.focus.refocusnet import CELL, RefocusNet, make_conditions
from lfviewer.geometry.resampling import resize
from lfviewer.geometry.shifting import BilinearStack
from lfviewer.geometry.warping import Offset, shift_view
from lfviewer.gpu_lock import exclusive
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_float
from lfviewer.weights import load_weights, shipped_weights

_NOISE_BLOCK = 16
_NOISE_CROP = 512
_SEARCH_PX = 24
_FLAT_PERCENT = 30
_NOISY = 0.02  # below it, the network for clean views does better
_FLAT_BIAS = 0.92  # what that percentile measures on pure noise

_capturing = threading.Lock()  # a process may capture only one CUDA graph at a time


class NetworkRenderer:
    """Keeps the few views that the network reads on `device`. Use it from one thread at a time."""

    def __init__(
        self,
        lf: LightField,
        device: torch.device | str | None = None,
        weights: str | Path | None = None,
    ) -> None:
        pattern = choose_pattern(lf)
        if pattern is None:
            raise InputError("RefocusNet has no weights for this arrangement of views")
        self.pattern, self.views = pattern, list(pattern.views)
        self.device = pick_device(device)
        pictures = [lf.views[view] for view in self.views]
        across = min(2, len(pictures) - 1)  # in every pattern, in line with the first view
        apart = np.subtract(self.views[across], self.views[0]).tolist()
        self.noise = _noise_level(pictures[0], pictures[across], apart)
        self._offsets = [lf.offset(view) for view in self.views]
        self._aperture = np.argwhere(lf.disc(pattern.radius)) - lf.centre
        self._model = RefocusNet(len(self.views))
        denoises = pattern.name == "rhombus" and self.noise > 0
        name = f"refocusnet-{pattern.name}{'-noisy' if denoises else ''}"
        load_weights(self._model, Path(weights) if weights else shipped_weights(name))
        planar = np.stack([to_float(picture.transpose(2, 0, 1)) for picture in pictures])
        with exclusive(self.device):
            to_device(self._model, self.device).requires_grad_(False)
            self._pictures = torch.from_numpy(planar).contiguous().to(self.device)
        self._passes: dict[int, _Pass] = {}

    @torch.inference_mode()
    def render(self, focus: float, half: bool = False) -> np.ndarray:
        """float32 (height, width, 3) in 0..1; with `half`, at half the width and height."""
        if not np.isfinite(focus):
            raise InputError(f"focus must be a finite number, not {focus}")
        shrink = 2 if half and min(self._pictures.shape[2:]) > 1 else 1
        focus /= shrink
        stretch = 2 * self.pattern.spacing / self.pattern.radius
        conditions = make_conditions(
            focus, self._offsets, self._aperture, stretch, self.noise / shrink
        )
        with exclusive(self.device):
            if shrink not in self._passes:
                pictures = fn.avg_pool2d(self._pictures, shrink) if shrink > 1 else self._pictures
                self._passes[shrink] = _Pass(self._model, pictures, self._offsets)
            return self._passes[shrink].run(focus, conditions).cpu().numpy()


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
    with _capturing, torch.cuda.device(device):
        stream, graph = torch.cuda.Stream(device), torch.cuda.CUDAGraph()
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


def _noise_level(first: np.ndarray, second: np.ndarray, offset: Offset) -> float:
    """The deviation, of 0..1, of the pixel noise in two views `offset` apart; 0 if slight.

    Each block of the picture bounds it twice: by its finest detail, and by how much of that the
    other view does not share. A low percentile of the blocks is taken.
    """
    top, left = (max(0, (side - _NOISE_CROP) // 2) for side in first.shape[:2])
    middle = np.s_[top : top + _NOISE_CROP, left : left + _NOISE_CROP]
    picture = to_float(first[middle])
    detail, other = finest_detail(picture), finest_detail(to_float(second[middle]))
    power = _block_means(detail * detail)
    # Clipping hides the noise near black and white.
    room = 0.5 - np.abs(_block_means(picture) - 0.5)
    unclipped = room >= min(0.12, np.median(room))

    def deviation(powers: np.ndarray) -> float:
        return float(np.sqrt(np.percentile(powers[unclipped], _FLAT_PERCENT))) / _FLAT_BIAS

    if deviation(power) < _NOISY:
        return 0.0
    longest = max(map(abs, offset))
    unshared = np.full(power.shape[:2], np.inf)
    for pixels in range(-_SEARCH_PX, _SEARCH_PX + 1):
        rest = detail - shift_view(other, offset, pixels / longest, cv2.INTER_NEAREST)
        unshared = np.minimum(unshared, _block_means(rest * rest).mean(2) / 2)
    # The least of many noisy figures runs low, so it counts only where it is far lower.
    level = deviation(np.minimum(power, 2 * unshared[..., None]))
    return level if level >= _NOISY else 0.0


def finest_detail(picture: np.ndarray) -> np.ndarray:
    """Edges and shading cancel in this filter, and white noise keeps its strength."""
    second_difference = np.array([1, -2, 1], np.float32) / np.sqrt(6)
    return cv2.sepFilter2D(picture, -1, second_difference, second_difference)


def _block_means(picture: np.ndarray) -> np.ndarray:
    return resize(picture, tuple(max(1, side // _NOISE_BLOCK) for side in picture.shape[:2]))
