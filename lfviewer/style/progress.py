"""What a stylisation reports while it runs."""

from dataclasses import dataclass

import numpy as np

from lfviewer.jobs import Progress
from lfviewer.lightfield import LightField, ViewIndex


@dataclass(frozen=True, eq=False)
class StyleProgress(Progress):
    """Yielded after every loss evaluation and every view drawn.

    `field` is the same light field throughout, and becomes the result. It starts as a copy of
    the original or of the resumed views. The job replaces them in place: copy it to keep a state.
    """

    field: LightField
    changed: tuple[ViewIndex, ...]
    """Views replaced since the previous record."""
    finished: np.ndarray
    """(rows, cols) mask of the views that will not change again."""
    loss: float | None
    """None in records that follow no loss evaluation."""
    seconds_left: float | None
    """None until enough work has been timed. Pauses between records are not counted."""
