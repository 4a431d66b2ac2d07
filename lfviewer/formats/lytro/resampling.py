"""From the picture of the lenslets to views on a square grid of pixels."""

from dataclasses import dataclass
from math import ceil, floor

import cv2
import numpy as np

from lfviewer.formats.lytro.lenslets import LensletGrid

_KERNEL_ROWS, _KERNEL_HALF_STEPS = 2, 4
_ROW_SPACING = np.sqrt(3) / 2


@dataclass(frozen=True, eq=False)
class ViewSampler:
    """A view takes the pixel at one offset from the centre of every lenslet.

    `centres` is (rows, columns, 2) of (x, y), and its odd rows lie half a lenslet to the right.
    The columns of `axes` are the unit vectors along those rows and across them.
    """

    centres: np.ndarray
    axes: np.ndarray
    shape: tuple[int, int]

    @classmethod
    def covering(cls, grid: LensletGrid, sensor_shape: tuple[int, int]) -> "ViewSampler":
        """Over the largest block of lenslets that lie whole on the sensor."""
        near, far = grid.pitch / 2 - 1, np.array(sensor_shape[::-1]) - grid.pitch / 2
        corners = np.stack(np.meshgrid([near, far[0]], [near, far[1]]), axis=-1)
        i, j = np.moveaxis(grid.to_indices(corners), -1, 0)
        first_row, last_row = ceil(j[0].max()), floor(j[1].min())
        along = i + (j - first_row) / 2
        first, last = ceil(along[:, 0].max()), floor(along[:, 1].min() - 0.5)
        columns, rows = np.meshgrid(np.arange(first, last + 1), np.arange(last_row + 1 - first_row))
        centres = grid.to_pixels(np.dstack([columns - rows // 2, rows + first_row]))
        steps = grid.basis @ [[1, -0.5], [0, 1]]
        across, down = np.hypot(*steps)
        shape = len(centres), round(centres.shape[1] * across / down)
        return cls(centres.astype(np.float32), steps / [across, down], shape)

    def pixel_offsets(self, side: int) -> np.ndarray:
        """(side, side, 2): the (x, y) from a lenslet's centre that each view of the grid takes.

        Rays from a near point meet behind the lenslets, so a pixel further right sees that point
        through a lenslet further left. That is the project's convention with nothing reversed.
        """
        steps = np.arange(side) - side // 2
        return np.stack(np.meshgrid(steps, steps), axis=-1) @ self.axes.T

    def sample(self, lenslet_picture: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """One view, still on the hexagonal grid."""
        x, y = (self.centres[..., axis] + np.float32(offset[axis]) for axis in range(2))
        return cv2.remap(lenslet_picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def to_square_pixels(self, hexagonal: np.ndarray) -> np.ndarray:
        """Resample a float32 view, drawing on the rows above and below each pixel too.

        Interpolating along rows alone would leave a zipper on every upright edge.
        """
        rows, columns, _ = hexagonal.shape
        chequered = np.zeros((rows, columns, 2, 3), np.float32)
        chequered[0::2, :, 0], chequered[1::2, :, 1] = hexagonal[0::2], hexagonal[1::2]
        filled = cv2.filter2D(chequered.reshape(rows, -1, 3), -1, _KERNEL)
        return cv2.resize(filled, self.shape[::-1], interpolation=cv2.INTER_CUBIC)


def _hexagonal_kernel() -> np.ndarray:
    """A round low-pass filter for a chequerboard of samples and zeros, half a lenslet apart."""
    rows, steps = np.mgrid[-2:3, -3:4]
    radius = np.hypot(rows * _ROW_SPACING, steps / 2)
    kernel = np.sinc(radius / 1.0) * np.sinc(radius / 2) * (radius < 2)
    for parity in (0, 1):
        taps = (rows + steps) % 2 == parity
        kernel[taps] /= kernel[taps].sum()
    return kernel.astype(np.float32)


_KERNEL = _hexagonal_kernel()
