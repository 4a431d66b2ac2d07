"""A lit scene in front of a camera grid, and the views that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from lfviewer.geometry.warping import Offset, displacement
from lfviewer.pixels import linear_to_srgb
from lfviewer.scenes import shapes
from lfviewer.scenes.lighting import Lamp, received_light
from lfviewer.scenes.raster import rasterise, shade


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


@dataclass(frozen=True)
class Rig:
    """The cameras: their picture size, focal length in pixels, and the disparities to span."""

    shape: tuple[int, int]
    focal_length: float
    far: float
    near: float
    softness: float = 0.3
    """Deviation, in pixels, of the lens blur."""


class Stage:
    """Highlights come from the first of `lamps`. `ambient` reaches every vertex."""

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
        points = _joined([surface.points for surface in surfaces])
        normals = _joined([shapes.normals(surface.points) for surface in surfaces])
        normals[np.einsum("nk,nk->n", normals, points) > 0] *= -1

        self._project(points)
        casters = self._faces[per_vertex("casts_shadow")[self._faces[:, 0]]]
        shares = [received_light(lamp, points, normals, casters, shadow_map_size) for lamp in lamps]
        light = ambient + np.stack(shares, -1) @ np.array([lamp.colour for lamp in lamps])
        texels = _joined([surface.texels for surface in surfaces])
        attributes = [texels, light * per_vertex("tint"), np.zeros((len(points), 1))]
        self._attributes = np.concatenate(attributes, 1, dtype=np.float32)

        halfway = shapes.unit(shapes.unit(np.array(lamps[0].direction)) - shapes.unit(points))
        self._gloss = (per_vertex("gloss") * np.minimum(3 * shares[0], 1)).astype(np.float32)
        sharpness = per_vertex("shininess")
        self._glint = (sharpness * (np.einsum("nk,nk->n", normals, halfway) - 1)).astype(np.float32)
        # A highlight slides over its surface as the eye moves: the first-order term of that.
        slide = (normals - halfway)[:, 1::-1].T * sharpness * self._baseline / (2 * points[:, 2])
        self._glint_slide = slide.astype(np.float32)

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
        height, width = self.rig.shape
        dy, dx = displacement(self._disparity, offset)
        y, x = (self._y + dy + 0.5) * samples - 0.5, (self._x + dx + 0.5) * samples - 0.5
        seen = rasterise(y, x, self._disparity, self._faces, (height * samples, width * samples))
        glint = self._glint + np.array(offset, np.float32) @ self._glint_slide
        self._attributes[:, 5] = self._gloss * np.exp(glint.clip(-20, 0))
        image = shade(
            seen.triangle,
            seen.weights,
            self._faces,
            self._face_texture,
            self._attributes,
            self._textures,
        )
        size = 2 * int(np.ceil(2 * self.rig.softness * samples)) + 1
        image = cv2.GaussianBlur(image, (size, size), self.rig.softness * samples)
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
        return linear_to_srgb(image.clip(0, 1))


def _joined(grids: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([grid.reshape(-1, grid.shape[-1]) for grid in grids], dtype=np.float32)
