"""A z-buffer triangle rasteriser and the texture look-up that follows it."""

from typing import NamedTuple

import numba
import numpy as np


class Fragments(NamedTuple):
    """Per sample: the nearest surface's nearness, its triangle (or −1) and two barycentrics."""

    nearness: np.ndarray
    triangle: np.ndarray
    weights: np.ndarray


def rasterise(
    y: np.ndarray, x: np.ndarray, nearness: np.ndarray, faces: np.ndarray, shape: tuple[int, int]
) -> Fragments:
    """Draw triangles whose vertices are given in samples. Larger `nearness` wins."""
    fragments = Fragments(
        np.full(shape, -np.inf, np.float32),
        np.full(shape, -1, np.int32),
        np.empty((*shape, 2), np.float32),
    )
    _draw(y, x, nearness, faces, *fragments)
    return fragments


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _draw(
    y: np.ndarray,
    x: np.ndarray,
    z: np.ndarray,
    faces: np.ndarray,
    nearness: np.ndarray,
    triangle: np.ndarray,
    weights: np.ndarray,
) -> None:
    height, width = nearness.shape
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        high, middle, low = a, b, c
        if y[high] > y[middle]:
            high, middle = middle, high
        if y[middle] > y[low]:
            middle, low = low, middle
        if y[high] > y[middle]:
            high, middle = middle, high
        top, bottom = max(0, int(np.ceil(y[high]))), min(height, int(np.ceil(y[low])))
        by, bx, cy, cx = y[b] - y[a], x[b] - x[a], y[c] - y[a], x[c] - x[a]
        area = bx * cy - cx * by
        if top >= bottom or abs(area) < 1e-9:
            continue
        by, bx, cy, cx = by / area, bx / area, cy / area, cx / area
        ya, xa, za, zb, zc = y[a], x[a], z[a], z[b] - z[a], z[c] - z[a]
        for i in range(top, bottom):
            # Neighbours work out a shared edge from the same two vertices, so no cracks open.
            start, stop = (high, middle) if i < y[middle] else (middle, low)
            long = x[high] + (i - y[high]) / (y[low] - y[high]) * (x[low] - x[high])
            short = x[start] + (i - y[start]) / (y[stop] - y[start]) * (x[stop] - x[start])
            left, right = int(np.ceil(min(long, short))), int(np.ceil(max(long, short)))
            for j in range(max(0, left), min(width, right)):
                u = (j - xa) * cy - (i - ya) * cx
                v = (i - ya) * bx - (j - xa) * by
                depth = za + u * zb + v * zc
                if depth > nearness[i, j]:
                    nearness[i, j], triangle[i, j] = depth, face
                    weights[i, j, 0], weights[i, j, 1] = u, v


@numba.njit(cache=True, nogil=True, fastmath=True)
def shade(
    triangle: np.ndarray,
    weights: np.ndarray,
    faces: np.ndarray,
    face_texture: np.ndarray,
    attributes: np.ndarray,
    textures: np.ndarray,
) -> np.ndarray:
    """Linear RGB per sample. Vertex `attributes` are texel row and column, RGB light, highlight.

    `textures` is (count, size, size, 3), with a power of two for size; each repeats.
    """
    height, width = triangle.shape
    image = np.zeros((height, width, 3), np.float32)
    wrap = textures.shape[1] - 1
    for i in range(height):
        for j in range(width):
            face = triangle[i, j]
            if face < 0:
                continue
            a, b, c, t = faces[face, 0], faces[face, 1], faces[face, 2], face_texture[face]
            u, v = weights[i, j, 0], weights[i, j, 1]
            w = np.float32(1) - u - v
            row = w * attributes[a, 0] + u * attributes[b, 0] + v * attributes[c, 0]
            col = w * attributes[a, 1] + u * attributes[b, 1] + v * attributes[c, 1]
            glint = w * attributes[a, 5] + u * attributes[b, 5] + v * attributes[c, 5]
            down, across = row - np.floor(row), col - np.floor(col)
            r0, c0 = int(np.floor(row)) & wrap, int(np.floor(col)) & wrap
            r1, c1 = (r0 + 1) & wrap, (c0 + 1) & wrap
            for k in range(3):
                upper, lower = textures[t, r0, c0, k], textures[t, r1, c0, k]
                upper += across * (textures[t, r0, c1, k] - upper)
                lower += across * (textures[t, r1, c1, k] - lower)
                light = w * attributes[a, 2 + k] + u * attributes[b, 2 + k]
                light += v * attributes[c, 2 + k]
                image[i, j, k] = (upper + down * (lower - upper)) * light + glint
    return image
