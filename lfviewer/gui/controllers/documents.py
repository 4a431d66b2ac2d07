"""Keeps the state and the open `Document` alike: undo, saving, and asking before work is lost."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from lfviewer.editing import PROJECT_SUFFIX
from lfviewer.editing.edits import Edits
from lfviewer.errors import LfviewerError
from lfviewer.gui import dialogs
from lfviewer.gui.controllers.reading import Opened
from lfviewer.gui.model import engines
from lfviewer.gui.model.arrays import middle_pixel
from lfviewer.gui.model.depth_layers import DepthLayer
from lfviewer.gui.model.notices import Notice
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.preferences import with_newest
from lfviewer.gui.tasks import Tasks

if TYPE_CHECKING:
    from lfviewer.editing.document import Document

PROJECT_KINDS = {"lfviewer project": (PROJECT_SUFFIX,)}

_EDIT_NAMES = {
    "quarter_turns": "Rotate",
    "even_out": "Even Out Views",
    "straighten": "Straighten",
    "grid": "Angular Crop",
    "grid_shift": "Angular Crop",
    "zero_plane": "Zero Plane",
    "crop": "Crop",
    "scale": "Resize",
    "zones": "Depth Range",
}


class Documents(QObject):
    _autosave_failed = Signal(object)

    def __init__(self, state: State, tasks: Tasks, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._tasks, self._window = state, tasks, window
        self.document: Document | None = None
        self._autosave_failed.connect(self._warn_of_autosave)
        state.watch(self._record_edits, "edits", "dragging")
        state.watch(self._record_rest, "camera", "results")

    def adopt(self, opened: Opened) -> None:
        """Replace the open document. Ask `when_safe` first."""
        if self.document:
            self._tasks.call(self.document.close)  # deleting a large autosave takes a while
            self.document = None
        source, project = opened.source, opened.project
        document = engines.document.Document(
            opened.stored,
            opened.path,
            recovered=opened.recovered,
            autosave_failed=self._autosave_failed.emit,
        )
        document.update(project)
        self._state.change(
            source=source,
            source_range=opened.source_range,
            edits=project.edits,
            camera=project.camera,
            results=opened.results,
            applied=Edits(),
            edited=source,
            source_depth=None,
            depth=None,
            depth_layer=DepthLayer.DEPTH,
            frame=None,
            agreement=None,
            arriving=None,
            divider=None,
            cropping=False,
            dragging=False,
            shows_result=True,
            mode=Mode.REFOCUS,
            view=source.reference_view,
            viewport=self._state.viewport.fitted(),
            pin=middle_pixel(source),
        )
        for result in opened.results:
            self._state.show_result(result)
        self.document = document
        self._mirror()

    def close(self) -> None:
        if self.document:
            self.document.close()
            self.document = None

    def undo(self) -> None:
        if self.document:
            self.document.undo()
            self._mirror()

    def redo(self) -> None:
        if self.document:
            self.document.redo()
            self._mirror()

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if self.document and self.document.path:
            self._write(self.document, self.document.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        suggestion = self.suggest_output(PROJECT_SUFFIX)
        path = dialogs.choose_output(self._window, "Save the project", suggestion, PROJECT_KINDS)
        if path and self.document:
            self._write(self.document, path, then)

    def when_safe(self, then: Callable[[], object]) -> None:
        """Call `then` once nothing would be lost, or the user accepts the loss."""
        if not self._state.modified:
            then()
            return
        answer = dialogs.ask(
            self._window,
            f"Save the changes to “{self._state.name}”?",
            "A project keeps the edits and stylisations. The light field itself is never altered.",
            "Save",
            "Don’t Save",
        )
        if answer == "Save":
            self.save(then)
        elif answer:
            then()

    def suggest_output(self, ending: str) -> Path:
        """A path beside the project or its source, named after it."""
        known = self.document and (self.document.path or self.document.project.source)
        if not known:
            return Path.home() / f"sample{ending}"
        folder = next(parent for parent in known.parents if parent.is_dir())
        return folder / f"{known.name if known.is_dir() else known.stem}{ending}"

    def _write(self, document: "Document", path: Path, then: Callable[[], object]) -> None:
        def saved(_: None) -> None:
            self._state.change(recent_files=with_newest(self._state.recent_files, path))
            self._mirror()
            then()

        self._tasks.start("Saving the project", lambda: document.save_job(path, True), saved)

    def _record_edits(self) -> None:
        state, document = self._state, self.document
        if document is None:
            return
        if state.edits != document.edits:
            try:
                engines.editing.Framing(state.source, state.edits)
            except LfviewerError as error:
                state.notify(Notice(f"That edit cannot be made: {error}.", is_failure=True))
            else:
                document.edit(state.edits, _name_edit(document.edits, state.edits), dragging=True)
        if not state.dragging:
            document.history.end_drag()
        self._mirror()

    def _record_rest(self) -> None:
        if self.document:
            self.document.set_camera(self._state.camera)
            self.document.set_stylisations(result.stylisation for result in self._state.results)
            self._state.change(modified=self.document.modified)

    def _mirror(self) -> None:
        if document := self.document:
            known = document.path or document.project.source
            self._state.change(
                name=known.name if known else "Sample",
                edits=document.edits,
                camera=document.project.camera,
                modified=document.modified,
                undo_label=document.history.undo_label,
                redo_label=document.history.redo_label,
            )

    def _warn_of_autosave(self, error: LfviewerError) -> None:
        self._state.notify(Notice(f"Unsaved work has no backup: {error}", is_failure=True))


def _name_edit(before: Edits, after: Edits) -> str:
    """What the Undo menu calls the step from one to the other."""
    if after == Edits():
        return "Reset"
    tones = [name for name, value in vars(after.tone).items() if value != vars(before.tone)[name]]
    others = [text for name, text in _EDIT_NAMES.items() if vars(after)[name] != vars(before)[name]]
    return [*others, *tones][0].title()
