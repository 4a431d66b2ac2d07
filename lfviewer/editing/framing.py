"""The geometry of edits: which camera and which pixels of the source each edited pixel shows.

Turning only the pictures would turn their parallax away from the grid's axes, so the grid of
cameras turns too. Vectors here are (y, x), like offsets.
"""

import math
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from lfviewer.editing.edits import Edits
from lfviewer.errors import InputError
from lfviewer.geometry.resampling import rescale, shifted_window, turn
from lfviewer.geometry.warping import Offset, displacement
from lfviewer.lightfield import Calibration, LightField, ViewIndex

# A turned camera further than this from any real one, in view steps, is outside the grid.
_LONGEST_REACH = 0.75


class Framing:
    """Cheap to make: it touches no pixels."""

    def __init__(self, source: LightField, edits: Edits) -> None:
        self.source, self.edits = source, edits
        self._to_source = _unturning(edits)
        self._cameras = self._place_cameras()
        self.grid: tuple[int, int] = self._cameras.shape[:2]
        self.centre_camera = self.camera((self.grid[0] // 2, self.grid[1] // 2))

        last_view = np.subtract(source.grid, 1)
        self._views = np.rint(self._cameras + source.centre).clip(0, last_view).astype(int)
        reach = np.linalg.norm(self._views - source.centre - self._cameras, axis=-1)
        self.valid = source.valid[*self._views.transpose(2, 0, 1)] & (reach <= _LONGEST_REACH)
        if not self.valid.any():
            raise InputError("the angular crop leaves no valid view")

        self._corner, self._size = self._place_window()
        height, width = (round(length * edits.scale) for length in self._size.tolist())
        if not (height and width):
            raise InputError(f"cropping and resizing by {edits.scale:g} leave less than a pixel")
        self.view_shape = height, width

    def camera(self, view: ViewIndex) -> Offset:
        """Where the edited `view` is seen from, as an offset from the source's centre."""
        d_row, d_col = self._cameras[view].tolist()
        return d_row, d_col

    def source_view(self, view: ViewIndex) -> ViewIndex:
        """The source's view that lies nearest to the edited `view`."""
        row, col = self._views[view].tolist()
        return row, col

    def cut(
        self,
        picture: np.ndarray,
        camera: Offset,
        parallax: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> np.ndarray:
        """Frame a picture seen from `camera`, before resizing. Maps are not interpolated.

        `parallax` moves each straightened pixel's place in `picture` by a further (dy, dx).
        """
        is_map = picture.ndim == 2
        baseline = camera[0] - self.centre_camera[0], camera[1] - self.centre_camera[1]
        shift = displacement(self.edits.zero_plane, baseline)
        if not self.edits.straighten:
            span = self._to_source @ (self._size - 1)
            corner = self._corner + np.minimum(span, 0) + shift
            window = shifted_window(picture, np.rint(corner) if is_map else corner, abs(span) + 1)
            return turn(window, self.edits.quarter_turns)
        y, x = (places + step for places, step in zip(self._places, shift, strict=True))
        if parallax is not None:
            y += parallax[0]
            x += parallax[1]
        interpolation = cv2.INTER_NEAREST if is_map else cv2.INTER_CUBIC
        return cv2.remap(picture, x, y, interpolation, borderMode=cv2.BORDER_REPLICATE)

    def cut_disparity(self, disparity: np.ndarray, camera: Offset) -> np.ndarray:
        """The source centre's `disparity` as `camera` sees it, framed, in the source's units."""
        from lfviewer.geometry.visibility import view_disparity  # numba would slow the start

        if disparity.shape != self.source.view_shape:
            raise InputError(f"disparity must have one view's shape {self.source.view_shape}")
        disparity = disparity.astype(np.float32, copy=False)
        return self.cut(view_disparity(disparity, camera) if any(camera) else disparity, camera)

    def disparity(self, disparity: np.ndarray) -> np.ndarray:
        """The edited centre view's disparity map, from the source's."""
        framed = rescale(self.cut_disparity(disparity, self.centre_camera), self.edits.scale)
        return (framed - self.edits.zero_plane) * self.edits.scale

    def light_field(self, views: np.ndarray) -> LightField:
        """Edited `views`, with all else that is known of the source kept true."""
        return LightField(
            views, self.valid, self._calibration(), self._ground_truth(), self.source.origin
        )

    def _ground_truth(self) -> np.ndarray | None:
        # Another camera sees surfaces whose true disparity is unknown.
        if self.source.ground_truth is None or any(self.centre_camera):
            return None
        return self.disparity(self.source.ground_truth)

    def _calibration(self) -> Calibration | None:
        before = self.source.calibration
        if before is None:
            return None
        shift = self.edits.zero_plane / (before.baseline_m * before.focal_length_px)
        nearness = 1 / before.focus_distance_m + shift
        return replace(
            before,
            focal_length_px=before.focal_length_px * self.edits.scale,
            focus_distance_m=1 / nearness if nearness else math.inf,
        )

    def _place_cameras(self) -> np.ndarray:
        """(rows, cols, 2): the offset of each edited view's camera from the source's centre."""
        edits, source = self.edits, self.source
        offsets = np.indices(source.grid).transpose(1, 2, 0) - source.centre
        turned = np.rot90(offsets, -edits.quarter_turns)
        rows, cols = map(_kept, turned.shape[:2], edits.grid or turned.shape[:2], edits.grid_shift)
        return turned[rows, cols] @ _unturning(Edits(straighten=edits.straighten)).T

    def _place_window(self) -> tuple[np.ndarray, np.ndarray]:
        """Where the first edited pixel lies in the source, and the size before resizing."""
        edits, whole = self.edits, np.array(self.source.view_shape)
        baselines = abs(self._cameras[self.valid] - self.centre_camera).max(axis=0)
        covered = whole - 2 * np.ceil(abs(edits.zero_plane) * baselines - 1e-6)
        if covered.min() < 1:
            raise InputError(f"with the zero plane at {edits.zero_plane:g} the views share no area")
        frame = np.roll(covered, edits.quarter_turns)
        shrinkage = (covered / (abs(self._to_source) @ frame)).min()
        frame = np.maximum(np.floor(frame * shrinkage), 1)

        left, top, right, bottom = edits.crop
        start = np.minimum(np.rint(frame * (top, left)), frame - 1)
        size = np.maximum(np.rint(frame * (bottom, right)) - start, 1)
        return (whole - 1) / 2 + self._to_source @ (start - (frame - 1) / 2), size.astype(int)

    @cached_property
    def _places(self) -> list[np.ndarray]:
        """Maps (y, x) of where each pixel of the straightened centre view lies in the source."""
        rows, cols = (np.arange(length, dtype=np.float32) for length in self._size)
        axes = zip(self._corner.tolist(), self._to_source.tolist(), strict=True)
        return [start + down * rows[:, None] + across * cols for start, (down, across) in axes]


def _unturning(edits: Edits) -> np.ndarray:
    """The matrix that takes an edited (y, x) vector to the source's; exact for quarter turns."""
    angle = math.radians(90 * edits.quarter_turns + edits.straighten)
    cos, sin = round(math.cos(angle), 12), round(math.sin(angle), 12)
    return np.array([[cos, -sin], [sin, cos]])


def _kept(length: int, wanted: int, shift: int) -> slice:
    """The views kept along one axis, pushed back inside the grid where they would leave it."""
    count = min(wanted, length)
    start = min(max(length // 2 + shift - count // 2, 0), length - count)
    return slice(start, start + count)
