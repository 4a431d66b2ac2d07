"""The crop tool's ratio, and the changes of the crop that keep to it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from lfviewer.editing.cropping import ORIGINAL, CropBox, Grip
from lfviewer.editing.edits import Crop, Edits
from lfviewer.errors import InputError
from lfviewer.gui.model.observable import Binding, Value, together, watch
from lfviewer.gui.model.work import OpenWork

RATIOS = (ORIGINAL, "1:1", "5:4", "4:3", "7:5", "3:2", "16:10", "16:9", "2:1")

_SMALLEST = 0.03  # of the frame, each way


class CropState:
    def __init__(self, work: OpenWork) -> None:
        self._work = work
        self._chosen = Value[str | None](None)
        self.ratio = Binding(
            self._ratio, self._choose, lambda watcher: watch(watcher, self._chosen, work.edits)
        )
        """One of `RATIOS`, either way up, or None. It lapses while an undo gives another shape."""
        self.edits = replace(work.edits, set=self._reframe)
        """For straightening and the like, which round the crop anew and would spoil its ratio."""

    @property
    def box(self) -> CropBox:
        return CropBox.of(self._work.source(), self._work.edits())

    @property
    def lock(self) -> float | None:
        """The width over the height that a drag must keep."""
        name, box = self.ratio(), self.box
        return box.oriented(box.ratio(name)) if name else None

    def set(self, crop: Crop) -> None:
        if np.subtract(crop[2:], crop[:2]).min() >= _SMALLEST:
            self._work.edits.set(replace(self._work.edits(), crop=crop))

    def set_ends(self, axis: int, ends: tuple[float, float]) -> None:
        """The left and right edges, or along axis 1 the top and bottom ones, as fractions."""
        box = self.box
        end = int(abs(np.subtract(ends, box.crop[axis::2])).argmax())
        grip: Grip = (0, 2 * end - 1) if axis else (2 * end - 1, 0)
        self.set(box.dragged(grip, np.multiply(box.size, ends[end]), self.lock))

    def swap_sides(self) -> None:
        """From landscape to portrait, or back."""
        box = self.box
        self.set(box.swapped(self.lock or box.sides[0] / box.sides[1]))

    def _reframe(self, edits: Edits) -> None:
        if name := self.ratio():
            with suppress(InputError):  # the work reports edits that do not fit
                box = CropBox.of(self._work.source(), edits)
                edits = replace(edits, crop=box.corrected(box.oriented(box.ratio(name))))
        self._work.edits.set(edits)

    def _ratio(self) -> str | None:
        if not (name := self._chosen()):
            return None
        box = self.box
        return name if box.has_ratio(box.oriented(box.ratio(name))) else None

    def _choose(self, name: str | None) -> None:
        box = self.box
        with together():
            self._chosen.set(name)
            if name:
                self.set(box.reshaped(box.oriented(box.ratio(name))))
