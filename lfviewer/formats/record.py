"""The JSON record that lfviewer writes with a light field, so that nothing is guessed later."""

import json
from dataclasses import asdict, dataclass

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats.files import Entry
from lfviewer.formats.read_result import ReadResult
from lfviewer.lightfield import Calibration, Capture, LightField, Orientation

VERSION = 1
KEY = "lfviewer"
"""Name of the record's PNG text chunk, MAT variable or NPZ member."""

FILE_NAME = "lfviewer-views.json"
"""Name of the record in a view folder."""


@dataclass(frozen=True)
class Record:
    """`files` names what lfviewer wrote into a folder, which is all that it may replace there."""

    format: str
    view_shape: tuple[int, ...]
    valid: np.ndarray
    orientation: Orientation
    calibration: Calibration | None
    files: frozenset[str]
    capture: Capture

    @property
    def grid(self) -> tuple[int, int]:
        return self.valid.shape[0], self.valid.shape[1]

    def read_result(
        self, views: np.ndarray, truth: np.ndarray | None = None, present: np.ndarray | bool = True
    ) -> ReadResult:
        calibration = self.calibration if views.shape[2:4] == self.view_shape else None
        lf = LightField(views, self.valid & present, calibration, truth)
        return ReadResult(
            lf, self.format, self.orientation, "the file records it", capture=self.capture
        )


def record_text(lf: LightField, format_name: str, files: list[str] | None = None) -> str:
    fields = {
        "version": VERSION,
        "format": format_name,
        "grid": lf.grid,
        "view_shape": lf.view_shape,
        "orientation": asdict(Orientation()),
        "valid": ["".join("1" if valid else "0" for valid in row) for row in lf.valid],
        "calibration": lf.calibration and {k: float(v) for k, v in vars(lf.calibration).items()},
        "capture": lf.capture.as_json(),
        "files": files or [],
    }
    return json.dumps(fields, indent=1) + "\n"


def parse_record(text: str | bytes, source: Entry) -> Record:
    try:
        fields = json.loads(text)
        if fields["version"] > VERSION:
            raise FileError(str(source), "was written by a newer lfviewer: update to open it")
        valid = np.array([[mark == "1" for mark in row] for row in fields["valid"]])
        if list(valid.shape) != fields["grid"] or valid.ndim != 2 or not valid.any():
            raise ValueError("the valid views do not fit the grid")
        camera, capture = fields["calibration"], fields.get("capture")
        return Record(
            str(fields["format"]),
            tuple(fields["view_shape"]),
            valid,
            Orientation(**fields["orientation"]),
            Calibration(**{k: float(v) for k, v in dict(camera).items()}) if camera else None,
            frozenset(fields["files"]),
            Capture.of(**capture) if isinstance(capture, dict) else Capture(),
        )
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise FileError(str(source), f"its record of the views is damaged ({error})") from error


def view_name(row: int, col: int) -> str:
    """The file of a view in a folder that lfviewer wrote."""
    return f"view_{row:02}_{col:02}.png"
