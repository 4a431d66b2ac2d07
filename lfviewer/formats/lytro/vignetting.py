"""How much of the light each pixel of the sensor gets."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from lfviewer.formats.lytro.lenslets import LensletGrid, fit_grid
from lfviewer.formats.lytro.raw_picture import spread

Shading = Callable[[slice], np.ndarray]
"""The float32 share of full light, 0..1, that each pixel gets in a band of the sensor's rows."""

_CELL_SAMPLES = 16
_AVERAGED_LENSLETS = 4000
_DIMMEST_VIEW = 0.25
_PEAK_PERCENTILE = 99.5
_COMPARED_LENSLETS, _MAX_DRIFT = 100, 0.1


@dataclass(frozen=True, eq=False)
class LensletProfile:
    """The mean picture under a lenslet, with a peak of 1.

    `cell` is 256×256 and repeats with the grid: [j, i] lies (i, j) / 256 lenslets from a centre.
    """

    grid: LensletGrid
    cell: np.ndarray
    width: int

    @classmethod
    def measure(cls, mosaic: np.ndarray, grid: LensletGrid) -> "LensletProfile":
        steps = np.fft.fftfreq(_CELL_SAMPLES)
        within = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) @ grid.basis.T
        places = grid.spread_centres(mosaic.shape, _AVERAGED_LENSLETS)[:, None] + within
        samples = cv2.remap(mosaic, places.astype(np.float32), None, cv2.INTER_NEAREST)
        means = samples.mean(axis=1)
        # Without these weights the few lenslets under a lamp would decide.
        coarse = 1 / (means + np.median(means) + 1) @ samples + 1e-6
        cell = cv2.warpAffine(
            coarse.reshape(_CELL_SAMPLES, -1).astype(np.float32),
            np.eye(2, 3) * 256 / _CELL_SAMPLES,
            (256, 256),
            flags=cv2.INTER_CUBIC,
            borderMode=cv2.BORDER_WRAP,
        )
        return cls(grid, np.maximum(cell / cell.max(), 0), mosaic.shape[1])

    def brightness(self, offsets: np.ndarray) -> np.ndarray:
        """The share of the light at (..., 2) `offsets` (x, y) from a lenslet's centre."""
        return self.cell.take(self._places(self.grid.origin + offsets).view("<u2")[..., 0])

    def is_lit(self, offsets: np.ndarray) -> np.ndarray:
        """Which `offsets` make a usable view."""
        # Within half a pixel of the rim, a view would mix in the next lenslet.
        inside = np.linalg.norm(offsets, axis=-1) <= self.grid.pitch / 2 - 0.5
        return inside & (self.brightness(offsets) >= _DIMMEST_VIEW * self.cell[0, 0])

    def shading(self, rows: slice) -> np.ndarray:
        """The white image that the profile implies. It knows nothing of the main lens's falloff."""
        x, y = np.arange(self.width), np.arange(rows.start, rows.stop)
        across = self._places(np.column_stack([x, np.full(len(x), self.grid.origin[1])]))
        down = self._places(np.column_stack([np.full(len(y), self.grid.origin[0]), y]))
        # Bytes wrap around just as the grid repeats.
        i, j = (down[:, None, axis] + across[:, axis].copy() for axis in range(2))
        return self.cell.take(cv2.merge([i, j]).view("<u2")[..., 0])

    def _places(self, pixels: np.ndarray) -> np.ndarray:
        """Byte pairs (i, j) which, read as one little-endian number, index the flat `cell`."""
        return (self.grid.to_indices(pixels) * 256).round().astype(np.int64).astype(np.uint8)


@dataclass(frozen=True)
class Vignetting:
    """It is `calibrated` if a white image gave it, and else only the same under every lenslet."""

    profile: LensletProfile
    shading: Shading
    calibrated: bool


def from_picture(mosaic: np.ndarray, grid: LensletGrid) -> Vignetting:
    profile = LensletProfile.measure(mosaic, grid)
    return Vignetting(profile, profile.shading, calibrated=False)


def from_white_image(
    white: np.ndarray, nominal: LensletGrid, seen: LensletGrid | None
) -> Vignetting | None:
    """None unless the mosaic `white` shows lenslets, and just where the picture's were `seen`.

    Dividing by another camera's white image would print its pattern on every view.
    """
    grid = fit_grid(white, nominal)
    if grid is None:
        return None
    centres = grid.spread_centres(white.shape, _COMPARED_LENSLETS)
    if seen and seen.distance_to_centre(centres).mean() > _MAX_DRIFT * grid.pitch:
        return None
    # Each colour is scaled to peak at 1, so the lamp's tint drops out.
    some_tiles = white.reshape(len(white) // 2, 2, -1, 2)[::11, :, ::3]
    peaks = np.percentile(some_tiles, _PEAK_PERCENTILE, axis=(0, 2)).astype(np.float32)

    def shading(rows: slice) -> np.ndarray:
        return white[rows] / spread(np.maximum(peaks, 1), white[rows].shape)

    return Vignetting(LensletProfile.measure(white, grid), shading, calibrated=True)
