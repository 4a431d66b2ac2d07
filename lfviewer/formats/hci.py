"""The files that the HCI benchmark keeps beside its views."""

import math
import re
from dataclasses import dataclass

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats.files import Entry, child_named, read_bytes
from lfviewer.formats.pfm import read_pfm
from lfviewer.lightfield import Calibration

TRUTH_NAME = "gt_disp_lowres.pfm"

_SETTING = re.compile(r"^[ \t]*(\w+)[ \t]*[=:](.*)$", re.MULTILINE)
_CAMERA = ("focal_length_mm", "sensor_size_mm", "baseline_mm", "focus_distance_m")
_GRID = ("num_cams_y", "num_cams_x")
_RESOLUTION = ("image_resolution_y_px", "image_resolution_x_px")


@dataclass(frozen=True)
class Parameters:
    """The numbers of a parameters.cfg that matter here. A folder without one has none."""

    numbers: dict[str, float]

    @property
    def grid(self) -> tuple[int, int] | None:
        rows, cols = (int(self.numbers.get(key, 0)) for key in _GRID)
        return (rows, cols) if rows and cols else None

    def calibration(self, view_shape: tuple[int, ...]) -> Calibration | None:
        """None for views of another size: a crop and a reduction would need different numbers."""
        stated = tuple(map(self.numbers.get, _RESOLUTION, view_shape))
        if stated != view_shape or not all(self.numbers.get(key) for key in _CAMERA):
            return None
        focal_mm, sensor_mm, baseline_mm, focus_m = (self.numbers[key] for key in _CAMERA)
        return Calibration(focal_mm * max(view_shape) / sensor_mm, baseline_mm / 1000, focus_m)


def read_parameters(folder: Entry) -> Parameters:
    file = child_named(folder, "parameters.cfg")
    if file is None:
        return Parameters({})
    # Keys and numbers are ASCII. Dropping the rest reads UTF-8, UTF-16 and code pages alike.
    text = read_bytes(file).decode("ascii", "ignore").replace("\0", "").replace("\r", "\n")
    if not text:
        raise FileError(str(file), "is empty")
    numbers: dict[str, float] = {}
    for key, value in _SETTING.findall(text.lower()):
        if key in _CAMERA + _GRID + _RESOLUTION:
            number = _number(file, key, value)
            if numbers.setdefault(key, number) != number:
                raise FileError(str(file), f"gives {key} twice, as {numbers[key]} and {number}")
    return Parameters(numbers)


def read_truth(folder: Entry, view_shape: tuple[int, ...]) -> np.ndarray | None:
    """The centre view's true disparity, if it is there and fits the views."""
    file = child_named(folder, TRUTH_NAME)
    truth = None if file is None else read_pfm(file)
    return truth if truth is not None and truth.shape == view_shape else None


def _number(file: Entry, key: str, value: str) -> float:
    written = re.split("[#;]", value)[0].strip(" \t\"'")
    try:
        number = float(written.replace(",", "."))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise FileError(str(file), f"{key} must be a number from 0 up, not {written!r}")
    return number
