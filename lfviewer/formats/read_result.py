"""What every reader hands back."""

from dataclasses import dataclass, field

import numpy as np

from lfviewer.formats.grid_layout import GridLayout
from lfviewer.jobs import Progress
from lfviewer.lightfield import Capture, LightField, Orientation


@dataclass(frozen=True)
class CentreView(Progress):
    """The centre view, ready before the others."""

    image: np.ndarray


@dataclass(frozen=True)
class ReadResult:
    """Pictures in their file's own order, in contiguous views that may be rearranged.

    `layouts` are the grids that they may make, likeliest first; without any, `lf` has its grid.
    Views past the layouts' pictures are spare room. Unless the source has `stated` that they make a
    grid, they are a sequence that may be anything.

    `convention` is how the format is usually turned. `certainty`, if any, says why that and the
    valid views are beyond doubt.
    """

    lf: LightField
    format: str
    convention: Orientation = field(default_factory=Orientation)
    certainty: str = ""
    layouts: list[GridLayout] = field(default_factory=list)
    stated: bool = True
    capture: Capture = field(default_factory=Capture)
