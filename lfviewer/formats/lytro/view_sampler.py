"""Where the views lie under the lenslets, and how they come to square pixels."""

from dataclasses import dataclass
from math import ceil, floor

import cv2
import numpy as np

from lfviewer.formats.lytro.lenslets import LensletGrid

# Fills the gaps in a chequerboard of samples: the mean of the two beside a gap, corrected by the
# curvature of the rows above and below. It is exact for cubics and leaves the samples alone.
_KERNEL = np.array([[-1, 0, 2, 0, -1], [0, 8, 16, 8, 0], [-1, 0, 2, 0, -1]], np.float32) / 16


@dataclass(frozen=True, eq=False)
class ViewSampler:
    """A view takes the pixel at one offset from the centre of every lenslet.

    `centres` is (rows, columns, 2) of (x, y), and its odd rows lie half a lenslet to the right.
    `offsets` is the (x, y) for each (row, col) of views, and `shape` is a finished view's.

    Rays from a near point meet behind the lenslets, so a pixel further right sees that point
    through a lenslet further left. That is the project's convention with nothing reversed.
    """

    centres: np.ndarray
    offsets: np.ndarray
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
        reach = np.arange(-floor(grid.pitch / 2), floor(grid.pitch / 2) + 1)
        offsets = np.dstack(np.meshgrid(reach, reach)) @ (steps / [across, down]).T
        return cls(centres.astype(np.float32), offsets, shape)

    def to_square_pixels(self, hexagonal: np.ndarray) -> np.ndarray:
        """Resample a float32 view, drawing on the rows above and below each pixel too.

        Interpolating along rows alone would leave a zipper on every upright edge.
        """
        rows, columns, _ = hexagonal.shape
        chequered = np.zeros((rows, columns, 2, 3), np.float32)
        chequered[0::2, :, 0], chequered[1::2, :, 1] = hexagonal[0::2], hexagonal[1::2]
        filled = cv2.filter2D(chequered.reshape(rows, -1, 3), -1, _KERNEL)
        return cv2.resize(filled, self.shape[::-1], interpolation=cv2.INTER_CUBIC)
