"""Undo, redo, and the edits that are not sliders."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from lfviewer.editing.edits import Edits
from lfviewer.gui.commands.group import CommandGroup
from lfviewer.gui.controllers.crew import Crew
from lfviewer.gui.model.observable import Binding
from lfviewer.gui.model.state import Mode, State


class EditCommands(CommandGroup):
    def __init__(self, state: State, crew: Crew, window: QWidget) -> None:
        super().__init__(state, window, "run", "undo_label", "redo_label")
        self.undo = self._history("Undo", "Ctrl+Z", crew.documents.undo, state.bind("undo_label"))
        self.redo = self._history(
            "Redo", "Ctrl+Shift+Z", crew.documents.redo, state.bind("redo_label")
        )
        edit = partial(self._action, when=self._may_edit)
        tip = "Turn the pictures and their grid"
        self.turn_left = edit("Rotate Left", tip, partial(self._turn, -1), "Ctrl+[", "turn-left")
        self.turn_right = edit("Rotate Right", tip, partial(self._turn, 1), "Ctrl+]", "turn-right")
        tip = "Drag a frame on the picture, then press Enter"
        self.crop = edit(
            "Crop", tip, self._toggle_crop, "C", "crop", checked=lambda: state.cropping
        )
        self.reset = self._action(
            "Reset All Edits",
            "Go back to the light field as it was opened",
            lambda: state.change(edits=Edits()),
            when=lambda: self._may_edit() and state.edits != Edits(),
        )

    def _history(self, verb: str, keys: str, step: Callable[[], None], label: Binding) -> QAction:
        action = self._action(
            verb, verb, step, keys, verb.lower(), when=lambda: self._may_edit() and label.get()
        )
        label.follow(lambda name: action.setText(f"{verb} {name}" if name else verb))
        return action

    def _may_edit(self) -> bool:
        """An edit would hide the views being painted."""
        return self._state.is_open and not self._state.run

    def _turn(self, quarters: int) -> None:
        self._state.change(edits=self._state.edits.turned(quarters))

    def _toggle_crop(self) -> None:
        state = self._state
        mode = Mode.VIEW if state.mode is Mode.VIEW else Mode.REFOCUS
        state.change(cropping=not state.cropping, mode=mode, viewport=state.viewport.fitted())
