"""Surfaces as (rows, cols, 3) grids of points, about one unit in size. x is right, y is down."""

import cv2
import numpy as np


def blob(resolution: int, roundness: float = 1.0) -> np.ndarray:
    """A sphere that turns into a cube as `roundness` falls to 0."""
    latitude = np.linspace(0.01, np.pi - 0.01, resolution)
    sphere = lathe(np.sin(latitude), -np.cos(latitude), 2 * resolution)
    power = 2 / max(roundness, 0.04)
    return sphere / ((np.abs(sphere) ** power).sum(-1, keepdims=True) ** (1 / power))


def lathe(radius: np.ndarray, y: np.ndarray, resolution: int) -> np.ndarray:
    """A profile turned about the y axis, with its seam at the back."""
    angle = np.linspace(0, 2 * np.pi, resolution)
    x, z = np.outer(radius, np.sin(angle)), np.outer(radius, np.cos(angle))
    return np.stack([x, np.broadcast_to(y[:, None], x.shape), z], -1)


def tube(path: np.ndarray, radius: float | np.ndarray, sides: int = 7) -> np.ndarray:
    """A pipe along the (n, 3) points of `path`."""
    along = unit(np.gradient(path, axis=0))
    _, _, axes = np.linalg.svd(along, full_matrices=False)
    across = unit(np.cross(along, axes[-1]))
    angle = np.linspace(0, 2 * np.pi, sides)[:, None]
    ring = across[:, None] * np.cos(angle) + np.cross(along, across)[:, None] * np.sin(angle)
    return path[:, None] + np.reshape(radius, (-1, 1, 1)) * ring


def sheet(rows: int, cols: int) -> np.ndarray:
    """The square from −1 to 1 in x and y."""
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, cols), indexing="ij")
    return np.stack([x, y, np.zeros_like(x)], -1)


def leaf(resolution: int, width: float, curl: float, tip: float = 0.8) -> np.ndarray:
    """A pointed, curled blade that grows from the origin to y = −1."""
    x, y, _ = np.moveaxis(sheet(2 * resolution, resolution), -1, 0)
    length = (y + 1) / 2
    x = x * width * np.sin(np.pi * (0.01 + 0.98 * length)) ** tip
    return np.stack([x, -length, curl * (length**2 - np.abs(x))], -1)


def roughened(points: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """`points` pushed along their normals by a height map of any size."""
    resized = cv2.resize(heights, points.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return points + normals(points) * resized[..., None]


def normals(points: np.ndarray) -> np.ndarray:
    return unit(np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1)))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.einsum("...k,...k", vectors, vectors))[..., None] + 1e-12)


def turned(points: np.ndarray, *rotation: float) -> np.ndarray:
    """`points` turned by a rotation vector, in radians about x, y and z."""
    return points @ cv2.Rodrigues(np.array(rotation, np.float64))[0].T


def grid_faces(rows: int, cols: int) -> np.ndarray:
    """(n, 3) vertex numbers of the triangles that cover a grid."""
    corner = np.arange(rows * cols, dtype=np.int32).reshape(rows, cols)[:-1, :-1].reshape(-1, 1, 1)
    return (corner + np.array([[0, 1, cols], [1, cols + 1, cols]], np.int32)).reshape(-1, 3)
