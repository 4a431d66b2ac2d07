"""The pictures that the depth panel can show of a depth map."""

from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np

from lfviewer.export.colourmap import colour_table, nearness
from lfviewer.geometry.depth_map import DepthMap

_BINS = 72
_MASKED = (44, 47, 51)
_LARGEST_DIFFERENCE = 0.2


class DepthLayer(Enum):
    DEPTH = "Depth"
    CONFIDENCE = "Confidence"
    EDITED = "Original and edited"
    DIFFERENCE = "Edited minus original"
    ERROR = "Error against ground truth"

    @property
    def needs_second_map(self) -> bool:
        return self in (DepthLayer.EDITED, DepthLayer.DIFFERENCE)

    @property
    def is_disparity(self) -> bool:
        return self in (DepthLayer.DEPTH, DepthLayer.EDITED)


@dataclass(frozen=True, eq=False)
class DepthPicture:
    """`pixels` show `values` in `colours`, which run across `span`, as the histogram does."""

    layer: DepthLayer
    values: np.ndarray
    pixels: np.ndarray
    colours: np.ndarray
    span: tuple[float, float]
    histogram: np.ndarray
    caption: str
    original: np.ndarray | None
    """The map to show beside `pixels`."""


def draw_layer(
    layer: DepthLayer, depth: DepthMap, other: np.ndarray | None, least_confidence: float
) -> DepthPicture:
    """`other` is the edited views' disparity or the ground truth, where `layer` needs one."""
    values, colours, caption = depth.disparity, colour_table(), ""
    far, near = depth.span
    span = far, max(near, far + 0.01)
    if layer is DepthLayer.CONFIDENCE:
        values, span, colours = depth.confidence, (0, 1), _blend((20, 22, 26), (235, 238, 242))
    elif other is not None:
        from lfviewer.scores import depth_scores  # numba would slow the start

        pair = (depth.disparity, other) if layer is DepthLayer.ERROR else (other, depth.disparity)
        caption = "MSE×100 {:.2f}   ·   {:.1f}% bad pixels".format(*depth_scores(*pair))
        values = other
        if not layer.is_disparity:
            values = np.nan_to_num(pair[0] - pair[1])
            span = -_LARGEST_DIFFERENCE, _LARGEST_DIFFERENCE
            colours = _blend((96, 176, 255), (22, 23, 27), (255, 132, 84))
    sure = depth.confidence >= least_confidence

    def paint(numbers: np.ndarray) -> np.ndarray:
        levels = cv2.convertScaleAbs(nearness(numbers, span), alpha=255)
        pixels = cv2.applyColorMap(levels, np.ascontiguousarray(colours[:, None]))
        pixels[~sure] = _MASKED
        return pixels

    histogram, _ = np.histogram(values[sure], _BINS, span)
    original = paint(depth.disparity) if layer is DepthLayer.EDITED else None
    return DepthPicture(layer, values, paint(values), colours, span, histogram, caption, original)


def _blend(*stops: tuple[int, int, int]) -> np.ndarray:
    """256 colours that pass evenly through `stops`."""
    places = np.linspace(0, 255, len(stops))
    channels = [np.interp(np.arange(256), places, levels) for levels in zip(*stops, strict=True)]
    return np.stack(channels, axis=-1).astype(np.uint8)
