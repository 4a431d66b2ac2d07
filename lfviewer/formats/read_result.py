"""What every reader hands back."""

from dataclasses import dataclass, field

import numpy as np

from lfviewer.jobs import Progress
from lfviewer.lightfield import LightField, Orientation


@dataclass(frozen=True)
class CentreView(Progress):
    """The centre view, ready before the others."""

    image: np.ndarray


@dataclass(frozen=True)
class ReadResult:
    """A light field in its file's own order, in contiguous views that may be rearranged.

    `convention` is how the format is usually turned. `certainty`, if any, says why that and the
    valid views are beyond doubt.
    """

    lf: LightField
    format: str
    convention: Orientation = field(default_factory=Orientation)
    certainty: str = ""
