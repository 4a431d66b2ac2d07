"""The geometry of edits: which camera and which pixels of the source each edited pixel shows.

Turning only the pictures would turn their parallax away from the grid's axes, so the grid of
cameras turns too. Vectors here are (y, x), like offsets.
"""

import math
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from lfviewer.editing.edits import WHOLE_PICTURE, Edits
from lfviewer.errors import InputError
from lfviewer.focus.camera import MAX_DISPARITY, Camera
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.resampling import rescale, shifted_window, turn, warp_affine
from lfviewer.geometry.warping import Offset, displacement, positions, sample
from lfviewer.lightfield import Calibration, LightField, ViewIndex
from lfviewer.pixels import to_float, to_integer

# A turned camera further than this from any real one, in view steps, is outside the grid.
_LONGEST_REACH = 0.75


class Framing:
    """Cheap to make: it touches no pixels."""

    def __init__(self, source: LightField, edits: Edits) -> None:
        self.source, self.edits = source, edits
        self._to_source = _unturning(edits)
        self.cameras = self._place_cameras()
        self.grid: tuple[int, int] = self.cameras.shape[:2]
        self.centre_camera = self.camera((self.grid[0] // 2, self.grid[1] // 2))

        last_view = np.subtract(source.grid, 1)
        self._views = np.rint(self.cameras + source.centre).clip(0, last_view).astype(int)
        reach = np.linalg.norm(self._views - source.centre - self.cameras, axis=-1)
        self.valid = source.valid[*self._views.transpose(2, 0, 1)] & (reach <= _LONGEST_REACH)
        if not self.valid.any():
            raise InputError("the angular crop leaves no valid view")

        self._corner, self._size = self._place_window()
        height, width = (round(length * edits.scale) for length in self._size.tolist())
        if not (height and width):
            raise InputError(f"cropping and resizing by {edits.scale:g} leave less than a pixel")
        self.view_shape = height, width

    @classmethod
    def nominal(cls, edits: Edits, shape: tuple[int, ...] = (1, 1, 2**12, 2**12)) -> "Framing":
        """Where no source is at hand. A square picture is enough to carry a camera."""
        return cls(LightField(np.broadcast_to(np.uint8(0), (*shape, 3))), edits)

    def camera(self, view: ViewIndex) -> Offset:
        """Where the edited `view` is seen from, as an offset from the source's centre."""
        d_row, d_col = self.cameras[view].tolist()
        return d_row, d_col

    def source_view(self, view: ViewIndex) -> ViewIndex:
        """The source's view that lies nearest to the edited `view`."""
        row, col = self._views[view].tolist()
        return row, col

    def nearest_view(self, offset: Offset) -> ViewIndex:
        """The edited view at `offset` from the centre, or at the grid's edge short of it."""
        grid = np.array(self.grid)
        row, col = np.rint(grid // 2 + offset).clip(0, grid - 1).astype(int).tolist()
        return row, col

    def has_views_of(self, other: "Framing") -> bool:
        """Whether each valid view of `other` is seen from where one of these is."""
        own, wanted = ({*map(tuple, one.cameras[one.valid].round(6))} for one in (self, other))
        return wanted <= own

    def to_edited(self, vector: np.ndarray) -> np.ndarray:
        """A (y, x) direction of the source, along the edited axes."""
        return self._to_source.T @ vector

    def pixel_to_source(self, camera: Offset, scale: float | None = None) -> np.ndarray:
        """The 3×3 matrix from a pixel (y, x, 1) of the view from `camera` to the source's pixel."""
        step = 1 / (scale or self.edits.scale)
        corner = self._corner + self._shift(camera) + self._to_source @ np.full(2, (step - 1) / 2)
        return np.vstack([np.column_stack([step * self._to_source, corner]), (0, 0, 1)])

    def cut(
        self,
        picture: np.ndarray,
        camera: Offset,
        parallax: tuple[np.ndarray, Offset] | None = None,
    ) -> np.ndarray:
        """Frame a picture seen from `camera`, before resizing. Maps are not interpolated.

        A straightened picture may be taken from beside `camera`. `parallax` is then the framed
        disparity, and the offset to where it was taken.
        """
        is_map, shift = picture.ndim == 2, self._shift(camera)
        if not self.edits.straighten:
            span = self._to_source @ (self._size - 1)
            corner = self._corner + np.minimum(span, 0) + shift
            window = shifted_window(picture, np.rint(corner) if is_map else corner, abs(span) + 1)
            return turn(window, self.edits.quarter_turns)
        y, x = (places + step for places, step in zip(self._places, shift, strict=True))
        if parallax:
            y, x = positions(*parallax, (y, x))
        return sample(picture, y, x, cv2.INTER_NEAREST if is_map else cv2.INTER_CUBIC)

    def camera_at(self, offset: Offset) -> Offset:
        """`camera`, for any `offset` from the edited centre."""
        d_row, d_col = (self.centre_camera + self._to_source @ offset).tolist()
        return d_row, d_col

    def mask(self, weights: np.ndarray, camera: Offset) -> np.ndarray:
        """A mask seen from `camera`, framed and resized as smoothly as the picture is."""
        edits = self.edits
        if not (edits.straighten or edits.zero_plane or edits.scale != 1):
            return np.ascontiguousarray(self.cut(weights, camera))
        picture = cv2.merge([to_integer(weights, np.uint16)] * 3)
        return to_float(rescale(self.cut(picture, camera), edits.scale)[..., 0])

    def unframed_mask(self, weights: np.ndarray) -> np.ndarray:
        """A mask of the edited centre view in the source's frame, with nothing outside it."""
        to_pixel = np.linalg.inv(self.pixel_to_source(self.centre_camera))
        placed = warp_affine(cv2.merge([weights] * 3), to_pixel, self.source.view_shape, outside=0)
        return placed[..., 0].clip(0, 1)

    def then(self, later: "Framing") -> Edits:
        """One frame that does what this one and then `later`, on its result, do."""
        first, second = self.edits.frame, later.edits.frame
        if Edits() in (first, second):
            return second if first == Edits() else first
        whole = first.rotated(90 * second.quarter_turns + second.straighten)
        whole = replace(whole, grid=None, grid_shift=(0, 0), crop=WHOLE_PICTURE, scale=1.0)
        edits = replace(whole, zero_plane=first.source_disparity(second.zero_plane))
        if first.grid or second.grid:
            cameras = Framing(self.source, whole).cameras
            centre = self.centre_camera + self._to_source @ later.centre_camera
            index = np.unravel_index(
                np.linalg.norm(cameras - centre, axis=-1).argmin(), cameras.shape[:2]
            )
            down, right = np.subtract(index, np.array(cameras.shape[:2]) // 2).tolist()
            edits = replace(edits, grid=later.grid, grid_shift=(down, right))
        uncropped = Framing(self.source, edits)
        to_uncropped = np.linalg.inv(uncropped.pixel_to_source(uncropped.centre_camera))
        middle = later.pixel_to_source(later.centre_camera, 1) @ (*(later._size - 1) / 2, 1)
        middle = to_uncropped @ self.pixel_to_source(self.centre_camera) @ middle
        size = np.minimum(later._size / first.scale / uncropped.view_shape, 1)
        start = np.clip((middle[:2] + 0.5) / uncropped.view_shape - size / 2, 0, 1 - size)
        top, left, bottom, right = np.concatenate([start, start + size]).round(9).tolist()
        return replace(edits, crop=(left, top, right, bottom), scale=first.scale * second.scale)

    def depth(self, depth: DepthMap) -> DepthMap:
        """The edited light field's depth, from the source's."""
        edits, camera = self.edits, self.centre_camera
        if edits.frame == Edits():
            return depth
        disparity, confidence = (
            rescale(self.cut(values, camera), edits.scale)
            for values in (depth.seen_from(camera), depth.confidence)
        )
        disparity = (disparity - edits.zero_plane) * edits.scale
        return DepthMap(disparity, confidence.copy(), depth.final)

    def unframed(self, disparity: np.ndarray) -> np.ndarray:
        """An edited disparity map as one of the source's, with NaN outside the frame."""
        to_pixel = np.linalg.inv(self.pixel_to_source(self.centre_camera))
        placed = warp_affine(disparity, to_pixel, self.source.view_shape, outside=np.nan)
        return placed / self.edits.scale + self.edits.zero_plane

    def light_field(self, views: np.ndarray) -> LightField:
        """Edited `views`, with all else that is known of the source kept true."""
        return LightField(
            views, self.valid, self._calibration(), self._ground_truth(), self.source.origin
        )

    def _shift(self, camera: Offset) -> Offset:
        baseline = camera[0] - self.centre_camera[0], camera[1] - self.centre_camera[1]
        return displacement(self.edits.zero_plane, baseline)

    def _ground_truth(self) -> np.ndarray | None:
        # Another camera sees surfaces whose true disparity is unknown.
        if self.source.ground_truth is None or any(self.centre_camera):
            return None
        truth = self.source.ground_truth.astype(np.float32, copy=False)
        framed = rescale(self.cut(truth, self.centre_camera), self.edits.scale)
        return (framed - self.edits.zero_plane) * self.edits.scale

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
        baselines = abs(self.cameras[self.valid] - self.centre_camera).max(axis=0)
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


def carry_camera(camera: Camera, before: Framing, after: Framing) -> Camera:
    """The camera that keeps the same focus plane in the scene, once the frame has changed."""
    if before.edits.frame == after.edits.frame:
        return camera
    growth = after.edits.scale / before.edits.scale
    # The plane is linear in a picture's coordinates, taken from −1 at one edge to 1 at the other.
    to_before = np.linalg.inv(_edges_to_source(before)) @ _edges_to_source(after)
    bottom, right, focus = np.array([*camera.tilt, camera.focus]) @ to_before
    down, across = after.to_edited(before._to_source @ camera.viewpoint)
    return replace(
        camera,
        focus=_tidy(after.edits.edited_disparity(before.edits.source_disparity(focus))),
        depth_of_field=_tidy(camera.depth_of_field * growth),
        tilt=(_tidy(bottom * growth), _tidy(right * growth)),
        viewpoint=(_tidy(down), _tidy(across)),
    )


def _edges_to_source(framing: Framing) -> np.ndarray:
    half = np.array(framing.view_shape) / 2
    to_pixel = np.vstack([np.column_stack([np.diag(half), half - 0.5]), (0, 0, 1)])
    return framing.pixel_to_source(framing.centre_camera) @ to_pixel


def _tidy(value: float) -> float:
    return round(float(min(max(value, -MAX_DISPARITY), MAX_DISPARITY)), 9) + 0.0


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
