"""Everything that the user can ask for, each with its words, its shortcut and when it applies."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from lfviewer.editing.edits import Edits
from lfviewer.gui import exports
from lfviewer.gui.controllers.crew import Crew
from lfviewer.gui.state import SHOWN, Mode, State
from lfviewer.gui.theme import icon

_ZOOM_STEP = 2**0.5
_FOCUS_STEPS = 40
_MODES = {
    Mode.REFOCUS: ("R", "The refocused picture: click to focus, drag to look around"),
    Mode.VIEW: ("E", "One view: drag or use the arrows to step through them"),
    Mode.DEPTH: ("D", "The depth panel’s map, large"),
    Mode.ST_ARRAY: ("G", "All views in their grid"),
    Mode.UV_ARRAY: ("U", "The lenslets: each pixel as all the views see it"),
}
_EXPORT_KEYS = {exports.PICTURE.title: "Ctrl+Shift+E", exports.FLICKER.title: "Ctrl+Shift+F"}
_CONDITIONS = (
    *SHOWN,
    *("source", "arriving", "edits", "cropping", "undo_label", "redo_label", "run", "paused"),
    *("depth", "depth_is_final", "estimating_depth", "style_options", "network"),
    *("mode", "divider", "peaking", "shows_epis"),
)


class Commands:
    def __init__(self, state: State, crew: Crew, window: QWidget) -> None:
        self._state, self._crew, self._window = state, crew, window
        self._updates: list[Callable[[], object]] = []
        self._make_file_commands()
        self._make_edit_commands()
        self._make_view_commands()
        self._make_style_commands()
        state.follow(self._update, *_CONDITIONS)

    def _make_file_commands(self) -> None:
        opening, documents = self._crew.opening, self._crew.documents
        anytime = partial(self._action, when=lambda: True)
        tip = "Open a folder of views, or choose among the light fields in one"
        self.open_folder = anytime(
            "Open Folder…", "Ctrl+Shift+O", tip, opening.choose_folder, "open"
        )
        tip = "Open a Lytro picture, an ESLF, an array file, a zip, one view or a project"
        self.open_file = anytime("Open File…", "Ctrl+O", tip, opening.choose_file, "file")
        tip = "Open a scene that lfviewer renders itself"
        self.open_sample = anytime("Open the Sample", "", tip, lambda: opening.open(None))
        self.quit = anytime("Quit", "Ctrl+Q", "Close the window", self._window.close)
        tip = "Keep the edits, the camera and the stylisations"
        self.save = self._action("Save Project", "Ctrl+S", tip, documents.save, "save")
        self.save_as = self._action("Save Project As…", "Ctrl+Shift+S", tip, documents.save_as)
        self.exports = {
            export.title: self._export(export)
            for group in exports.GROUPS.values()
            for export in group
        }

    def _make_edit_commands(self) -> None:
        state, documents = self._state, self._crew.documents
        edit = partial(self._action, when=self._may_edit)
        self.undo = self._history("Undo", "Ctrl+Z", documents.undo, lambda: state.undo_label)
        self.redo = self._history("Redo", "Ctrl+Shift+Z", documents.redo, lambda: state.redo_label)
        tip = "Turn the pictures and their grid"
        self.turn_left = edit("Rotate Left", "Ctrl+[", tip, partial(self._turn, -1), "turn-left")
        self.turn_right = edit("Rotate Right", "Ctrl+]", tip, partial(self._turn, 1), "turn-right")
        tip = "Drag a frame on the picture, then press Enter"
        self.crop = edit(
            "Crop", "C", tip, self._toggle_crop, "crop", checked=lambda: state.cropping
        )
        self.reset_edits = self._action(
            "Reset All Edits",
            "",
            "Go back to the light field as it was opened",
            lambda: state.change(edits=Edits()),
            when=lambda: self._may_edit() and state.edits != Edits(),
        )

    def _make_view_commands(self) -> None:
        state = self._state
        self.modes = [self._mode(mode, key, tip) for mode, (key, tip) in _MODES.items()]
        self.compare = self._divider(
            "Before and After", "Y", "Compare across a divider", 0.5, "compare"
        )
        self.original = self._divider(
            "Before Only", "\\", "Show the picture without its edits", 1.0
        )
        self.peaking = self._switch(
            "Focus Peaking", "P", "Colour the sharp edges", "peaking", "peaking"
        )
        self.epis = self._switch(
            "EPIs", "I", "Show the EPIs beside the picture", "epi", "shows_epis"
        )
        self.zoom_in = self._action(
            "Zoom In", "Ctrl+=", "Or the wheel", lambda: state.zoom(_ZOOM_STEP)
        )
        self.zoom_out = self._action(
            "Zoom Out", "Ctrl+-", "Or the wheel", lambda: state.zoom(1 / _ZOOM_STEP)
        )
        self.fit = self._action(
            "Fit to Window", "Ctrl+0", "Show the whole picture", self._fit, "fit"
        )
        self.actual_size = self._action(
            "Actual Size", "Ctrl+1", "Pixel for pixel", self._actual_size
        )
        self.farther = self._action("Focus Farther", "[", "One step", partial(self._step_focus, -1))
        self.nearer = self._action("Focus Nearer", "]", "One step", partial(self._step_focus, 1))
        self.estimate_depth = self._action(
            "Estimate Depth",
            "",
            "Finish the depth map",
            self._crew.depth.estimate,
            when=lambda: state.is_open and not (state.estimating_depth or state.depth_is_final),
        )

    def _make_style_commands(self) -> None:
        state, styling = self._state, self._crew.styling
        idle = partial(self._action, when=lambda: state.is_settled and not state.run)
        running = partial(self._action, when=lambda: bool(state.run))
        tip = "Any picture will do"
        self.choose_painting = self._action(
            "Choose a Painting…", "", tip, styling.choose_painting, "add"
        )
        tip = "One that you have trained"
        self.choose_network = self._action("Choose a Network…", "", tip, styling.choose_network)
        tip = "Use a file of yours in place of the download. Cancel goes back to the download."
        self.choose_vgg_file = self._action("Choose VGG Weights…", "", tip, styling.choose_vgg_file)
        tip = "Learn this painting once, to apply it to any light field in one pass"
        self.train = idle("Train a Network…", "", tip, styling.train)
        self.stylise = self._action(
            "Stylise",
            "Ctrl+Return",
            "Paint all the views",
            styling.start,
            when=lambda: state.is_settled and not state.run and bool(state.style),
        )
        tip = "Wait after this evaluation, or go on"
        self.pause = running(
            "Pause", "Ctrl+P", tip, self._flip("paused"), "pause", checked=lambda: state.paused
        )
        self.stop = running("Stop", "Ctrl+.", "Keep what is painted so far", styling.stop, "stop")
        self.remove_result = self._action(
            "Remove Stylisation",
            "",
            "Remove the stylisation on show",
            styling.remove_result,
            "close",
            when=lambda: bool(state.result) and not state.run,
        )
        tip = "Score the views on show beside the original’s"
        self.measure = idle("Measure Flicker", "Ctrl+M", tip, self._crew.checking.measure)

    def _action(
        self,
        text: str,
        shortcut: str,
        tip: str,
        triggered: Callable[[], object],
        symbol: str = "",
        *,
        when: Callable[[], bool] | None = None,
        checked: Callable[[], bool] | None = None,
    ) -> QAction:
        """It applies `when` that says so, by default whenever a light field is open."""
        action = QAction(text, self._window, checkable=bool(checked))
        action.setIconText(text)
        action.setShortcut(QKeySequence(shortcut))
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{tip}  ({keys})" if keys else tip)
        if symbol:
            action.setIcon(icon(symbol))
            action.setIconVisibleInMenu(False)
        action.triggered.connect(lambda: triggered())
        action.triggered.connect(lambda: self._update())
        self._updates.append(lambda: action.setEnabled(when() if when else self._state.is_open))
        if checked:
            self._updates.append(lambda: action.setChecked(checked()))
        return action

    def _export(self, export: exports.Export) -> QAction:
        state = self._state
        return self._action(
            f"{export.title}…",
            _EXPORT_KEYS.get(export.title, ""),
            export.tip,
            partial(self._crew.exporting.export, export),
            export.icon,
            when=lambda: state.is_settled and (state.depth_is_final or not export.needs_depth),
        )

    def _history(
        self, verb: str, key: str, step: Callable[[], None], label: Callable[[], str | None]
    ) -> QAction:
        action = self._action(
            verb, key, verb, step, verb.lower(), when=lambda: self._may_edit() and bool(label())
        )
        self._updates.append(lambda: action.setText(f"{verb} {label() or ''}".strip()))
        return action

    def _mode(self, mode: Mode, key: str, tip: str) -> QAction:
        state = self._state
        show = partial(state.change, mode=mode, cropping=False)
        return self._action(
            mode.value, key, tip, show, mode.value.lower(), checked=lambda: state.mode is mode
        )

    def _divider(self, text: str, key: str, tip: str, place: float, symbol: str = "") -> QAction:
        state = self._state

        def is_on() -> bool:
            return state.divider is not None and (state.divider == 1) == (place == 1)

        def toggle() -> None:
            state.change(divider=None if is_on() else place)

        return self._action(text, key, tip, toggle, symbol, checked=is_on)

    def _switch(self, text: str, key: str, tip: str, symbol: str, name: str) -> QAction:
        return self._action(
            text, key, tip, self._flip(name), symbol, checked=self._state.bind(name).get
        )

    def _flip(self, name: str) -> Callable[[], None]:
        value = self._state.bind(name)
        return lambda: value.set(not value.get())

    def _update(self) -> None:
        for update in self._updates:
            update()

    def _may_edit(self) -> bool:
        return self._state.is_open and not self._state.run

    def _turn(self, quarters: int) -> None:
        self._state.change(edits=self._state.edits.turned(quarters))

    def _toggle_crop(self) -> None:
        state = self._state
        mode = Mode.VIEW if state.mode is Mode.VIEW else Mode.REFOCUS
        state.change(cropping=not state.cropping, mode=mode, viewport=state.viewport.fitted())

    def _fit(self) -> None:
        self._state.change(viewport=self._state.viewport.fitted())

    def _actual_size(self) -> None:
        scale = self._state.viewport.place(self._state.picture.size).scale
        self._state.zoom(1 / (scale * self._window.devicePixelRatioF()))

    def _step_focus(self, direction: int) -> None:
        far, near = self._state.focus_range
        focus = self._state.camera.focus + direction * (near - far) / _FOCUS_STEPS
        self._state.set_focus(round(float(np.clip(focus, far, near)), 2))
