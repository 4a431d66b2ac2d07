"""Stylising, training a style network, and checking the result."""

from functools import partial

from PySide6.QtWidgets import QWidget

from lfviewer.gui.commands.group import CommandGroup
from lfviewer.gui.controllers.crew import Crew
from lfviewer.gui.model.state import State


class StyleCommands(CommandGroup):
    def __init__(self, state: State, crew: Crew, window: QWidget) -> None:
        super().__init__(state, window, "run", "paused", "style_options", "network")
        action, styling = self._action, crew.styling
        idle = partial(action, when=self._is_idle)
        tip = "Any picture will do"
        self.choose_painting = action("Choose a Painting…", tip, styling.choose_painting, "", "add")
        tip = "One that you have trained"
        self.choose_network = action("Choose a Network…", tip, styling.choose_network)
        tip = "Use a file of yours in place of the download. Cancel goes back to the download."
        self.choose_vgg_file = action("Choose VGG Weights…", tip, styling.choose_vgg_file)
        tip = "Learn the chosen painting once, to apply it to any light field in one pass"
        self.train = idle("Train a Network…", tip, styling.train)
        self.start = action(
            "Stylise",
            "Paint all the views",
            styling.start,
            "Ctrl+Return",
            when=lambda: self._is_idle() and state.style,
        )
        tip = "Wait after this evaluation, or go on"
        self.pause = self._switch("Pause", tip, "paused", "Ctrl+P", "pause", lambda: state.run)
        tip = "Keep what is painted so far"
        self.stop = action("Stop", tip, styling.stop, "Ctrl+.", "stop", when=lambda: state.run)
        self.remove = action(
            "Remove Stylisation",
            "Remove the stylisation on show",
            styling.remove_result,
            symbol="close",
            when=lambda: state.result and not state.run,
        )
        tip = "Score the views on show beside the original’s"
        self.measure = idle("Measure Flicker", tip, crew.checking.measure, "Ctrl+M")

    def _is_idle(self) -> bool:
        return self._state.is_settled and not self._state.run
