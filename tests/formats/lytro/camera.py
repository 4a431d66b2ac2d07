"""A simulated lenslet camera, pointed at a card in front of a wall."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lfviewer.formats.lytro.lenslets import LensletGrid
from lfviewer.formats.lytro.view_sampler import ViewSampler
from lfviewer.geometry.warping import shift_view
from lfviewer.pixels import linear_to_srgb, srgb_to_linear, to_grey
from tests.formats.lytro.containers import GAINS, MATRIX, MODELS, describe, pack, raw_picture

NEAR, FAR = 0.6, -0.4
_ROW = np.sqrt(3) / 2
_TEXELS = 4


@dataclass(frozen=True)
class Camera:
    """Its lenslets are off the design's grid, as a real camera's are.

    `exposure` multiplies the scene's light, and `photons` fill a pixel. `dead` is the share of
    pixels that get no light.
    """

    model: str = "ILLUM"
    shape: tuple[int, int] = (720, 960)
    rotation: float = 0.004
    shift: tuple[float, float] = (4.3, -2.6)
    falloff: float = 0.3
    aperture: float = 0.45
    seed: int = 0
    exposure: float = 1
    photons: float = np.inf
    dead: float = 0

    @property
    def pitch(self):
        return MODELS[self.model]["lens_pitch"] / 1.4e-6 * 1.001

    @property
    def grid(self):
        turns = self.rotation + np.array([0, np.pi / 3])
        origin = np.array(self.shape[::-1]) / 2 + self.shift
        return LensletGrid(origin, self.pitch * np.array([np.cos(turns), np.sin(turns)]))

    def to_array(self, x, y):
        """Sensor pixels as distances along and across the rows from the middle lenslet."""
        x, y = x - self.shape[1] / 2 - self.shift[0], y - self.shape[0] / 2 - self.shift[1]
        cos, sin = float(np.cos(self.rotation)), float(np.sin(self.rotation))
        return x * cos + y * sin, y * cos - x * sin

    def from_centre(self, along, across):
        """The offset from the nearest lenslet. Even and odd rows each form a rectangular grid."""
        width, height = self.pitch, float(2 * _ROW * self.pitch)
        even, odd = (
            (
                (along + half * width) % width - width / 2,
                (across + half * height) % height - height / 2,
            )
            for half in (0.5, 0)
        )
        nearer = np.hypot(*even) < np.hypot(*odd)
        return np.where(nearer, even[0], odd[0]), np.where(nearer, even[1], odd[1])

    def scene(self, along, across, d_col, d_row):
        """sRGB that the lenslet at (along, across) sees in the view (d_row, d_col)."""
        view_pixel = float(_ROW * self.pitch)
        height, width = (side / view_pixel for side in self.shape)

        def layer(texture, disparity):
            x, y = along / view_pixel + disparity * d_col, across / view_pixel + disparity * d_row
            maps = (np.float32((at + 64) * _TEXELS) for at in (x, y))
            colours = cv2.remap(texture, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            return colours, np.minimum(width / 4 - abs(x), height / 4 - abs(y))

        wall, card = self._textures
        front, inside = layer(card, NEAR)
        # A lenslet on the card's edge sees some of each.
        cover = np.clip(inside + 0.5, 0, 1)[..., None]
        return cover * front + (1 - cover) * layer(wall, FAR)[0]

    def true_view(self, d_row, d_col):
        """One view as an ideal decoder would give it, with highlights that pass 1."""
        sampler = ViewSampler.covering(self.grid, self.shape)
        (height, width), lenslets = sampler.shape, sampler.centres.shape[1]
        left, top = self.to_array(*sampler.centres[0, 0])
        along = left + ((np.arange(width) + 0.5) * lenslets / width - 0.25) * self.pitch
        across = top + np.arange(height) * _ROW * self.pitch
        view = self.scene(*np.meshgrid(along, across), d_col, d_row)
        return linear_to_srgb(self.exposure * srgb_to_linear(view))

    def photograph(self, lit=None):
        """The raw mosaic of the scene, or of an even linear colour `lit` in the sensor's terms."""
        spec, rng = MODELS[self.model], np.random.default_rng([self.seed, lit is None])
        alive = np.random.default_rng(self.seed).random(self.shape, np.float32) >= self.dead
        mosaic = np.empty(self.shape, np.uint16)
        colours = ("b", "gb", "gr", "r") if spec["first"] == "b" else ("gr", "r", "b", "gb")
        for (top, left), colour in zip(np.ndindex(2, 2), colours, strict=True):
            y, x = np.mgrid[top : self.shape[0] : 2, left : self.shape[1] : 2].astype(np.float32)
            along, across = self.to_array(x, y)
            u, v = self.from_centre(along, across)
            channel = "rgb".index(colour[0])
            if lit is None:
                linear = self.exposure * srgb_to_linear(self.scene(along - u, across - v, u, v))
                to_sensor = np.linalg.inv(np.reshape(MATRIX, (3, 3)))[channel] / GAINS[colour]
                light = linear @ to_sensor.astype(np.float32)
            else:
                light = lit[channel]
            light = light * self._shading(along, across, u, v) * alive[top::2, left::2]
            full = 2 ** spec["bits"] - 1
            counts = spec["black"] + light * (full - spec["black"])
            # White images are taken in good light at the lowest ISO.
            photons = self.photons if lit is None else max(self.photons, 4000)
            noise = full * np.sqrt(1e-6 + np.maximum(light, 0) / photons)
            counts += rng.standard_normal(counts.shape, np.float32) * noise
            mosaic[top::2, left::2] = counts.round().clip(0, full)
        return mosaic

    @cached_property
    def packed_white(self):
        return self.pack(self.photograph(lit=(0.6, 0.85, 0.65)))

    @cached_property
    def packed_scene(self):
        return self.pack(self.photograph())

    def pack(self, mosaic):
        return pack(mosaic, MODELS[self.model]["bits"])

    def file(self, embedded_white=None, **settings):
        metadata = describe(self.model, self.shape, **settings)
        return raw_picture(metadata, self.packed_scene, embedded_white)

    def _shading(self, along, across, u, v):
        """Round pictures under the lenslets, dimmer and lopsided towards the sensor's corners."""
        half_diagonal = float(np.hypot(*self.shape)) / 2
        x, y = along / half_diagonal, across / half_diagonal
        lenslet = 1 / (1 + (np.hypot(u, v) / (self.aperture * self.pitch)) ** 6)
        lopsided = 1 - self.falloff * np.maximum(x * u + y * v, 0) ** 2 / (self.pitch / 2) ** 2
        return lenslet * lopsided * (1 - self.falloff * (x * x + y * y))

    @cached_property
    def _textures(self):
        rng = np.random.default_rng(self.seed)

        def texture(tint):
            noise = rng.standard_normal((128, 128, 4)).astype(np.float32)
            detail = cv2.resize(noise, None, fx=_TEXELS, fy=_TEXELS, interpolation=cv2.INTER_CUBIC)
            grey, hue = (cv2.GaussianBlur(detail, (0, 0), s * _TEXELS) for s in (1.2, 4))
            varied = 0.1 * grey[..., 3:] / grey.std() + 0.05 * hue[..., :3] / hue.std()
            return np.clip(np.float32(tint) + varied, 0.1, 0.95)

        return texture((0.4, 0.5, 0.6)), texture((0.7, 0.5, 0.35))


def disparity_within(lf, region, offset):
    """The disparity that best lines up `region` between the views at `offset` and opposite it."""
    offsets = offset, (-offset[0], -offset[1])
    greys = [to_grey(lf.views[tuple(np.add(lf.centre, step))]) for step in offsets]
    greys = [cv2.GaussianBlur(grey, (0, 0), 1) for grey in greys]

    def mismatch(disparity):
        first, second = map(shift_view, greys, offsets, [disparity] * 2)
        return abs(first - second)[region].mean()

    return min(np.arange(-1.5, 1.5, 0.025), key=mismatch)
