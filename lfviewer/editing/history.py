"""Undo and redo."""

from typing import NamedTuple

from lfviewer.editing.edits import Edits


class _Step(NamedTuple):
    label: str
    edits: Edits


class History:
    """The edits so far. A drag is one step, however many values it passes through."""

    def __init__(self, edits: Edits) -> None:
        self._done = [_Step("", edits)]
        self._undone: list[_Step] = []
        self._drag: _Step | None = None

    @property
    def edits(self) -> Edits:
        return (self._drag or self._done[-1]).edits

    @property
    def undo_label(self) -> str | None:
        """None where there is nothing to undo."""
        if self._drag and self._drag.edits != self._done[-1].edits:
            return self._drag.label
        return self._done[-1].label if len(self._done) > 1 else None

    @property
    def redo_label(self) -> str | None:
        unchanged = self.edits == self._done[-1].edits
        return self._undone[-1].label if self._undone and unchanged else None

    def record(self, edits: Edits, label: str, dragging: bool = False) -> None:
        """A drag lasts until a call without `dragging`, or with another label."""
        if self._drag and self._drag.label != label:
            self.end_drag()
        self._drag = _Step(label, edits)
        if not dragging:
            self.end_drag()

    def end_drag(self) -> None:
        step, self._drag = self._drag, None
        if step and step.edits != self.edits:
            self._done.append(step)
            self._undone.clear()

    def undo(self) -> None:
        self.end_drag()
        if len(self._done) > 1:
            self._undone.append(self._done.pop())

    def redo(self) -> None:
        self.end_drag()
        if self._undone:
            self._done.append(self._undone.pop())
