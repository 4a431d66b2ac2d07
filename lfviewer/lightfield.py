"""The light field: a grid of views of one scene."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from math import pi, sqrt
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from lfviewer.errors import InputError

ViewIndex = tuple[int, int]
"""(row, column) of a view in the grid."""

# The RefocusNet paper's aperture is x² + y² ≤ 74 on a grid of radius 8: 61 views of a 9×9 grid.
_RIM_RATIO_SQUARED = 74 / 64

_MAX_NAME_LENGTH = 64
_CAPTURE_RANGES = {
    "exposure_s": (1e-6, 1e5),
    "iso": (1, 65535),
    "focal_length_mm": (0.1, 1e5),
    "f_number": (0.3, 1000),
    "view_f_number": (1, 1000),
}


@dataclass(frozen=True)
class Calibration:
    """The camera geometry that turns disparity into distance."""

    focal_length_px: float
    baseline_m: float
    focus_distance_m: float

    def metres(self, disparity: np.ndarray) -> np.ndarray:
        """Distance along the optical axis; infinite at and beyond the horizon."""
        inverse = disparity / (self.baseline_m * self.focal_length_px) + 1 / self.focus_distance_m
        return np.divide(1, inverse, out=np.full_like(inverse, np.inf), where=inverse > 0)


@dataclass(frozen=True)
class Orientation:
    """What was done to the stored grid: first the swap, then the reversals."""

    swap_axes: bool = False
    reverse_rows: bool = False
    reverse_columns: bool = False


@dataclass(frozen=True)
class Capture:
    """What the camera noted, with None for what is not known.

    `taken` has a time zone if the camera gave one. `f_number` is the lens's, and `view_f_number`
    that of an aperture one view step across.
    """

    taken: datetime | None = None
    make: str | None = None
    model: str | None = None
    lens_make: str | None = None
    lens_model: str | None = None
    exposure_s: float | None = None
    iso: int | None = None
    focal_length_mm: float | None = None
    f_number: float | None = None
    view_f_number: float | None = None

    @classmethod
    def of(cls, /, **values: Any) -> "Capture":
        """From a file's values. Any that makes no sense is left out, and `taken` may be text."""
        return cls(**{name: _sensible(name, values.get(name)) for name in cls.__match_args__})

    def as_json(self) -> dict[str, Any]:
        """The known values, as `of` takes them."""
        values = vars(self) | {"taken": self.taken and self.taken.isoformat()}
        return {name: value for name, value in values.items() if value is not None}


def _sensible(name: str, value: Any) -> Any:
    if name in _CAPTURE_RANGES:
        low, high = _CAPTURE_RANGES[name]
        if isinstance(value, Real) and not isinstance(value, bool):
            with suppress(ArithmeticError):
                if low <= (number := float(value)) <= high:
                    return round(number) if name == "iso" else number
    elif name == "taken":
        with suppress(TypeError, ValueError):
            return value if isinstance(value, datetime) else datetime.fromisoformat(value)
    elif isinstance(value, str):
        # EXIF holds ASCII, which cameras pad with zeros or spaces.
        letters = (c for c in value.partition("\0")[0] if c.isascii() and c.isprintable())
        return "".join(letters)[:_MAX_NAME_LENGTH].strip() or None
    return None


@dataclass(frozen=True)
class Origin:
    """Where a light field was read from, and what was decided on the way.

    With `undecided`, the scene has depth but did not show which side of it is near: the format's
    convention holds, and the field may be inside out.
    """

    path: Path
    format: str
    orientation: Orientation = Orientation()
    orientation_reason: str = ""
    undecided: bool = False
    given_grid: tuple[int, int] | None = None
    capture: Capture = Capture()


@dataclass(frozen=True, eq=False, init=False, repr=False)
class LightField:
    """Views of shape (rows, cols, height, width, 3): uint8 or uint16, sRGB, upright.

    The array is wrapped as it is. `valid` is False for missing or dark views, which no feature
    uses. `ground_truth` is the centre view's true disparity, where it is known.
    """

    views: np.ndarray
    valid: np.ndarray
    calibration: Calibration | None
    ground_truth: np.ndarray | None
    origin: Origin | None

    def __init__(
        self,
        views: np.ndarray,
        valid: np.ndarray | None = None,
        calibration: Calibration | None = None,
        ground_truth: np.ndarray | None = None,
        origin: Origin | None = None,
    ) -> None:
        if views.ndim != 5 or views.shape[-1] != 3 or views.size == 0:
            raise InputError(f"views must be (rows, cols, height, width, 3), not {views.shape}")
        if views.dtype not in (np.uint8, np.uint16):
            raise InputError(f"views must be uint8 or uint16, not {views.dtype}")
        valid = np.ones(views.shape[:2], bool) if valid is None else np.asarray(valid, bool)
        if valid.shape != views.shape[:2]:
            raise InputError(f"valid must have the grid's shape {views.shape[:2]}")
        if not valid.any():
            raise InputError("a light field needs at least one valid view")
        if ground_truth is not None and ground_truth.shape != views.shape[2:4]:
            raise InputError(f"ground_truth must have one view's shape {views.shape[2:4]}")
        vars(self).update(
            views=views,
            valid=valid,
            calibration=calibration,
            ground_truth=ground_truth,
            origin=origin,
        )

    def __repr__(self) -> str:
        (rows, cols), (height, width) = self.grid, self.view_shape
        return f"<LightField: {rows}×{cols} views of {width}×{height}, {self.views.dtype}>"

    @property
    def grid(self) -> tuple[int, int]:
        """(rows, cols)"""
        return self.views.shape[0], self.views.shape[1]

    @property
    def view_shape(self) -> tuple[int, int]:
        """(height, width)"""
        return self.views.shape[2], self.views.shape[3]

    @property
    def centre(self) -> ViewIndex:
        """The view that disparity and refocused pictures refer to. A sparse grid may lack it."""
        return self.grid[0] // 2, self.grid[1] // 2

    @property
    def capture(self) -> Capture:
        return self.origin.capture if self.origin else Capture()

    @property
    def full_f_number(self) -> float | None:
        """The f-number of the largest disc of valid views, where the camera's optics are known."""
        if not (self.capture.view_f_number and self.aperture_radius):
            return None
        diameter = 2 * sqrt(self.disc(self.aperture_radius).sum() / pi)
        return max(self.capture.view_f_number / diameter, self.capture.f_number or 0)

    def offset(self, view: ViewIndex) -> tuple[int, int]:
        """(Δrow, Δcol) of `view` from the centre."""
        return view[0] - self.centre[0], view[1] - self.centre[1]

    def valid_views(self) -> list[ViewIndex]:
        return [(row, col) for row, col in np.argwhere(self.valid).tolist()]

    def checked_view(self, view: Sequence[int]) -> ViewIndex:
        """A user's (row, col), if it names a valid view."""
        if tuple(view) not in self.valid_views():
            raise InputError(f"{self} has no valid view {tuple(view)}")
        return int(view[0]), int(view[1])

    def nearest_valid(self, row: float, col: float) -> ViewIndex:
        return min(self.valid_views(), key=lambda v: (v[0] - row) ** 2 + (v[1] - col) ** 2)

    @cached_property
    def reference_view(self) -> ViewIndex:
        """The centre, or the valid view nearest to it."""
        return self.nearest_valid(*self.centre)

    @cached_property
    def aperture_radius(self) -> int:
        """Radius, in view steps, of the largest complete disc of valid views around the centre.

        It is 0 where no such disc exists: on one row, a 2×2 grid or another sparse capture.
        """
        reach = min(size - 1 - middle for size, middle in zip(self.grid, self.centre, strict=True))
        complete = (r for r in range(reach, 0, -1) if self.valid[self.disc(r)].all())
        return next(complete, 0)

    def disc(self, radius: float) -> np.ndarray:
        """(rows, cols) mask of the round aperture of `radius` view steps, valid or not."""
        rows, cols = np.indices(self.grid)
        squared = (rows - self.centre[0]) ** 2 + (cols - self.centre[1]) ** 2
        return squared <= radius**2 * _RIM_RATIO_SQUARED

    def horizontal_epi(self, row: int, y: int) -> np.ndarray:
        """(cols, width, 3): pixel row `y` of each view in one row of the grid."""
        return self.views[row, :, y]

    def vertical_epi(self, col: int, x: int) -> np.ndarray:
        """(height, rows, 3): pixel column `x` of each view in one column of the grid."""
        return self.views[:, col, :, x].swapaxes(0, 1)

    def with_views(self, views: np.ndarray) -> "LightField":
        """The same scene and cameras with other pixels."""
        return replace(self, views=views)
