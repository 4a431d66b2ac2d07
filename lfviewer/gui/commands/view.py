"""Ways of looking at the light field."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from lfviewer.gui.commands.group import CommandGroup
from lfviewer.gui.controllers.crew import Crew
from lfviewer.gui.model.state import Mode, State

_ZOOM_STEP = 2**0.5
_FOCUS_STEPS = 40
_MODES = {
    Mode.REFOCUS: ("R", "The refocused picture: click to focus, drag to look around"),
    Mode.VIEW: ("E", "One view: drag or use the arrows to step through them"),
    Mode.DEPTH: ("D", "The depth panel’s map, large"),
    Mode.ST_ARRAY: ("G", "All views in their grid"),
    Mode.UV_ARRAY: ("U", "The lenslets: each pixel as all the views see it"),
}


class ViewCommands(CommandGroup):
    def __init__(self, state: State, crew: Crew, window: QWidget) -> None:
        super().__init__(
            state, window, "mode", "divider", "peaking", "shows_epis", "estimating_depth"
        )
        action, switch = self._action, self._switch
        self.modes = [self._mode(mode, keys, tip) for mode, (keys, tip) in _MODES.items()]
        self.compare = self._divider("Before and After", "Compare across a divider", 0.5, "Y")
        self.original = self._divider("Before Only", "Without the edits and the style", 1.0, "\\")
        self.peaking = switch("Focus Peaking", "Colour the sharp edges", "peaking", "P", "peaking")
        self.epis = switch("EPIs", "Show the EPIs beside the picture", "shows_epis", "I", "epi")
        tip = "The wheel zooms too"
        self.zoom_in = action("Zoom In", tip, partial(state.zoom, _ZOOM_STEP), "Ctrl+=")
        self.zoom_out = action("Zoom Out", tip, partial(state.zoom, 1 / _ZOOM_STEP), "Ctrl+-")
        self.fit = action("Fit to Window", "Show the whole picture", self._fit, "Ctrl+0", "fit")
        self.actual_size = action("Actual Size", "Pixel for pixel", self._actual_size, "Ctrl+1")
        self.farther = action("Focus Farther", "By one step", partial(self._step_focus, -1), "[")
        self.nearer = action("Focus Nearer", "By one step", partial(self._step_focus, 1), "]")
        self.estimate_depth = action(
            "Estimate Depth",
            "Finish the depth map",
            crew.depth.estimate,
            when=lambda: state.is_open and not (state.estimating_depth or state.depth_is_final),
        )

    def _mode(self, mode: Mode, keys: str, tip: str) -> QAction:
        state = self._state
        show = partial(state.change, mode=mode, cropping=False)
        return self._action(
            mode.value, tip, show, keys, mode.value.lower(), checked=lambda: state.mode is mode
        )

    def _divider(self, text: str, tip: str, place: float, keys: str) -> QAction:
        state = self._state

        def is_on() -> bool:
            return state.divider is not None and (state.divider == 1) == (place == 1)

        def toggle() -> None:
            state.change(divider=None if is_on() else place)

        return self._action(text, tip, toggle, keys, "compare", checked=is_on)

    def _fit(self) -> None:
        self._state.change(viewport=self._state.viewport.fitted())

    def _actual_size(self) -> None:
        scale = self._state.viewport.place(self._state.picture.size).scale
        self._state.zoom(1 / (scale * self._window.devicePixelRatioF()))

    def _step_focus(self, direction: int) -> None:
        far, near = self._state.focus_range
        focus = self._state.camera.focus + direction * (near - far) / _FOCUS_STEPS
        self._state.set_focus(round(min(max(focus, far), near), 2))
