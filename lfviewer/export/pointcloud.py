"""Coloured point clouds in the PLY format."""

import numpy as np

from lfviewer.export.colourmap import nearness
from lfviewer.lightfield import Calibration

_VERTEX = np.dtype([("position", "<f4", 3), ("colour", "u1", 3)])
# Without calibration: a normal lens, with the farthest surface this many times the nearest's way.
_ASSUMED_DEPTH_RATIO = 1.8


def encode_ply(
    picture: np.ndarray, disparity: np.ndarray, calibration: Calibration | None
) -> bytes:
    """One point for each uint8 pixel at a finite distance; y is up, and the camera faces −z."""
    height, width = disparity.shape
    if calibration:
        focal_length, distance = calibration.focal_length_px, calibration.metres(disparity)
    else:
        focal_length = 1.4 * max(height, width)
        distance = _ASSUMED_DEPTH_RATIO / (1 + (_ASSUMED_DEPTH_RATIO - 1) * nearness(disparity))
    y, x = np.nonzero(np.isfinite(distance))
    rays = [
        (x - (width - 1) / 2) / focal_length,
        ((height - 1) / 2 - y) / focal_length,
        -np.ones(len(x)),
    ]
    vertices = np.empty(len(x), _VERTEX)
    vertices["position"] = np.column_stack(rays) * distance[y, x, None]
    vertices["colour"] = picture[y, x]
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment units: {'metres' if calibration else 'relative'}",
        f"element vertex {len(vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        "end_header\n",
    ]
    return "\n".join(header).encode() + vertices.tobytes()
