"""Light baked into vertices: soft shadows and ambient occlusion from many shadow maps."""

from typing import NamedTuple

import numpy as np

from lfviewer.scenes.raster import rasterise
from lfviewer.scenes.shapes import unit


class Lamp(NamedTuple):
    """Distant light from `direction`, spread over a cone as `rays` separate shadow casters."""

    direction: tuple[float, float, float]
    colour: tuple[float, float, float]
    spread: float
    rays: int


def received_light(
    lamp: Lamp, points: np.ndarray, normals: np.ndarray, casters: np.ndarray, map_size: int
) -> np.ndarray:
    """The share of `lamp` that falls on each vertex, past the triangles in `casters`."""
    axis = unit(np.array(lamp.direction))
    turn = np.arange(lamp.rays) * np.pi * (3 - np.sqrt(5))
    radius = lamp.spread * np.sqrt((np.arange(lamp.rays) + 0.5) / lamp.rays)
    sunflower = np.stack([radius * np.cos(turn), radius * np.sin(turn)], -1)
    total = np.zeros(len(points), np.float32)
    for ray in unit(axis + sunflower @ _frame(axis)[:2]).astype(np.float32):
        facing = np.maximum(normals @ ray, 0)
        total += facing * _unshadowed(ray, points, normals, casters, map_size)
    return total / lamp.rays


def _frame(axis: np.ndarray) -> np.ndarray:
    across = unit(np.cross(axis, [0.6, 0.1, 0.8]))
    return np.stack([across, np.cross(axis, across), axis]).astype(np.float32)


def _unshadowed(
    ray: np.ndarray, points: np.ndarray, normals: np.ndarray, casters: np.ndarray, size: int
) -> np.ndarray:
    frame = _frame(ray)
    seen = frame @ points.T
    bounds = seen[:2, casters[::16, 0]]
    low = bounds.min(1, keepdims=True)
    texel = np.ptp(bounds, axis=1).max() / (size - 5)
    seen /= texel
    seen[:2] -= low / texel - 2
    blockers = rasterise(seen[0], seen[1], seen[2], casters, (size, size)).nearness
    # Lifted off its surface, a vertex cannot shadow itself.
    y, x, nearness = seen + 1.5 * (frame @ normals.T)
    rows, cols = (np.rint(place).clip(0, size - 1).astype(np.intp) for place in (y, x))
    return np.clip(1 + (nearness - blockers[rows, cols]) / 2, 0, 1)
