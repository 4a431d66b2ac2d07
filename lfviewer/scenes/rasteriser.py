"""Rendering a scene's views with a z-buffer, textures and shadow maps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numba
import numpy as np
from scipy.ndimage import map_coordinates

from lfviewer.geometry.resampling import resize
from lfviewer.geometry.warping import Offset, displacement
from lfviewer.kernels import kernel
from lfviewer.pixels import linear_to_srgb
from lfviewer.scenes import shapes


@dataclass(frozen=True)
class Surface:
    """A grid of points in camera space (z is ahead) and how it looks."""

    points: np.ndarray
    texture: int
    texels: np.ndarray
    """(rows, cols, 2): where each point lies in its texture."""
    tint: tuple[float, float, float] = (1, 1, 1)
    gloss: float = 0
    shininess: float = 40
    casts_shadow: bool = True
    sheen: float = 0
    """How brightly it mirrors a blurred, distant room."""


@dataclass(frozen=True)
class Rig:
    """The cameras: their picture size, focal length in pixels, and the disparities to span."""

    shape: tuple[int, int]
    focal_length: float
    far: float
    near: float
    softness: float = 0.3
    """Deviation, in pixels, of the lens blur."""


class Lamp(NamedTuple):
    """Distant light from `direction`, spread over a cone as `rays` separate shadow casters."""

    direction: tuple[float, float, float]
    colour: tuple[float, float, float]
    spread: float
    rays: int


class LitScene:
    """Surfaces before a camera grid, with the diffuse light baked into their vertices.

    Specular highlights come from the first of `lamps`. `ambient` reaches every vertex.
    """

    def __init__(
        self,
        surfaces: Sequence[Surface],
        textures: Sequence[np.ndarray],
        lamps: Sequence[Lamp],
        ambient: float,
        rig: Rig,
        shadow_map_size: int = 192,
    ) -> None:
        self.rig = rig
        self._textures = np.stack(textures).astype(np.float32)
        counts = [surface.points.size // 3 for surface in surfaces]

        def per_vertex(name: str) -> np.ndarray:
            return np.repeat([getattr(surface, name) for surface in surfaces], counts, 0)

        starts = np.cumsum([0, *counts[:-1]]).tolist()
        grids = [shapes.grid_faces(*surface.points.shape[:2]) for surface in surfaces]
        self._faces = np.concatenate([g + start for g, start in zip(grids, starts, strict=True)])
        self._face_texture = per_vertex("texture")[self._faces[:, 0]]
        materials = [(one.texture, *one.tint, one.gloss) for one in surfaces]
        objects = [materials.index(m) + 1 for m in materials]
        objects = [n * one.casts_shadow for n, one in zip(objects, surfaces, strict=True)]
        self._face_object = np.repeat(objects, list(map(len, grids)))
        points = _joined([surface.points for surface in surfaces])
        normals = _joined([shapes.normals(surface.points) for surface in surfaces])
        normals[np.einsum("nk,nk->n", normals, points) > 0] *= -1

        self._project(points)
        casters = self._faces[per_vertex("casts_shadow")[self._faces[:, 0]]]
        shares = [
            _received_light(lamp, points, normals, casters, shadow_map_size) for lamp in lamps
        ]
        light = ambient + np.stack(shares, -1) @ np.array([lamp.colour for lamp in lamps])
        texels = _joined([surface.texels for surface in surfaces])
        attributes = [texels, light * per_vertex("tint"), np.zeros((len(points), 1))]
        self._attributes = np.concatenate(attributes, 1, dtype=np.float32)

        halfway = shapes.unit(shapes.unit(np.array(lamps[0].direction)) - shapes.unit(points))
        self._gloss = (per_vertex("gloss") * np.minimum(3 * shares[0], 1)).astype(np.float32)
        sharpness = per_vertex("shininess")
        self._specular = (sharpness * (np.einsum("nk,nk->n", normals, halfway) - 1)).astype(
            np.float32
        )
        # A highlight slides over its surface as the eye moves: the first-order term of that.
        slope = (normals - halfway)[:, 1::-1].T * sharpness * self._baseline / (2 * points[:, 2])
        self._specular_slope = slope.astype(np.float32)
        self._sheen = per_vertex("sheen")

    def _project(self, points: np.ndarray) -> None:
        """Place the vertices in the centre view, with a baseline that gives the rig's span."""
        height, width = self.rig.shape
        nearness = 1 / points[:, 2]
        self._y = points[:, 1] * nearness * self.rig.focal_length + (height - 1) / 2
        self._x = points[:, 0] * nearness * self.rig.focal_length + (width - 1) / 2
        seen = rasterise(self._y, self._x, nearness, self._faces, self.rig.shape).nearness
        scale = float((self.rig.near - self.rig.far) / max(np.ptp(seen), 1e-6))
        self._baseline = scale / self.rig.focal_length
        self._disparity = (nearness - seen.min()) * scale + self.rig.far
        self.disparity: np.ndarray = (seen - seen.min()) * scale + self.rig.far

    def render(self, offset: Offset, samples: int = 3) -> np.ndarray:
        """The float32 sRGB view at `offset`, from `samples`² samples a pixel."""
        seen = self._fragments(offset, samples)
        specular = self._specular + np.array(offset, np.float32) @ self._specular_slope
        self._attributes[:, 5] = self._gloss * np.exp(specular.clip(-20, 0))
        if self._sheen.any():
            self._attributes[:, 5] += self._sheen * self._mirrored(offset)
        image = _shade(seen, self._faces, self._face_texture, self._attributes, self._textures)
        size = 2 * int(np.ceil(2 * self.rig.softness * samples)) + 1
        image = cv2.GaussianBlur(image, (size, size), self.rig.softness * samples)
        image = resize(image, self.rig.shape)
        return linear_to_srgb(image.clip(0, 1))

    def objects(self, offset: Offset, samples: int = 3) -> np.ndarray:
        """The number of the object at each sample. One material is one object, and walls are 0."""
        return self._face_object[self._fragments(offset, samples).triangle]

    def _fragments(self, offset: Offset, samples: int) -> "Fragments":
        height, width = self.rig.shape
        dy, dx = displacement(self._disparity, offset)
        y, x = (self._y + dy + 0.5) * samples - 0.5, (self._x + dx + 0.5) * samples - 0.5
        return rasterise(y, x, self._disparity, self._faces, (height * samples, width * samples))

    def _mirrored(self, offset: Offset) -> np.ndarray:
        """The room's brightness at each vertex, about 1. It moves as the farthest surface does."""
        room = cv2.GaussianBlur(self._textures[1, ..., 1], (0, 0), 1.5)
        room = (1 + 0.5 * (room - room.mean()) / (room.std() + 1e-6)).clip(0, 3)
        dy, dx = displacement(self._disparity - self.rig.far, offset)
        places = [(self._y + dy) / 4, (self._x + dx) / 2]
        return map_coordinates(room, places, order=1, mode="grid-wrap")


def _joined(grids: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([grid.reshape(-1, grid.shape[-1]) for grid in grids], dtype=np.float32)


def _received_light(
    lamp: Lamp, points: np.ndarray, normals: np.ndarray, casters: np.ndarray, map_size: int
) -> np.ndarray:
    """The share of `lamp` on each vertex, by shadow maps of the triangles in `casters`."""
    axis = shapes.unit(np.array(lamp.direction))
    turn = np.arange(lamp.rays) * np.pi * (3 - np.sqrt(5))
    radius = lamp.spread * np.sqrt((np.arange(lamp.rays) + 0.5) / lamp.rays)
    spiral = np.stack([radius * np.cos(turn), radius * np.sin(turn)], -1)
    total = np.zeros(len(points), np.float32)
    for ray in shapes.unit(axis + spiral @ _frame(axis)[:2]).astype(np.float32):
        facing = np.maximum(normals @ ray, 0)
        total += facing * _unshadowed(ray, points, normals, casters, map_size)
    return total / lamp.rays


def _frame(axis: np.ndarray) -> np.ndarray:
    across = shapes.unit(np.cross(axis, [0.6, 0.1, 0.8]))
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
    # A normal offset keeps a vertex from shadowing itself.
    y, x, nearness = seen + 1.5 * (frame @ normals.T)
    rows, cols = (np.rint(place).clip(0, size - 1).astype(np.intp) for place in (y, x))
    return np.clip(1 + (nearness - blockers[rows, cols]) / 2, 0, 1)


class Fragments(NamedTuple):
    """Per sample: the z-buffer (larger is nearer), its triangle (or −1) and two barycentrics."""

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
    _draw(y, x, nearness, faces, fragments)
    return fragments


# No fastmath, which would break the infinite background and the watertight edges.
@numba.njit(cache=True, nogil=True, error_model="numpy")
def _draw(
    y: np.ndarray, x: np.ndarray, z: np.ndarray, faces: np.ndarray, fragments: Fragments
) -> None:
    nearness, triangle, weights = fragments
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


@kernel
def _shade(
    fragments: Fragments,
    faces: np.ndarray,
    face_texture: np.ndarray,
    attributes: np.ndarray,
    textures: np.ndarray,
) -> np.ndarray:
    """Linear RGB per sample. Vertex `attributes` are texel row and column, RGB light, highlight.

    `textures` is (count, size, size, 3), with a power of two for size; each repeats.
    """
    _, triangle, weights = fragments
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
            specular = w * attributes[a, 5] + u * attributes[b, 5] + v * attributes[c, 5]
            down, across = row - np.floor(row), col - np.floor(col)
            r0, c0 = int(np.floor(row)) & wrap, int(np.floor(col)) & wrap
            r1, c1 = (r0 + 1) & wrap, (c0 + 1) & wrap
            for k in range(3):
                upper, lower = textures[t, r0, c0, k], textures[t, r1, c0, k]
                upper += across * (textures[t, r0, c1, k] - upper)
                lower += across * (textures[t, r1, c1, k] - lower)
                light = w * attributes[a, 2 + k] + u * attributes[b, 2 + k]
                light += v * attributes[c, 2 + k]
                image[i, j, k] = (upper + down * (lower - upper)) * light + specular
    return image
