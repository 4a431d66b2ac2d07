"""Everything that the user can ask for, each with its words, its shortcut and when it applies."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from lfviewer.editing.edits import Edits
from lfviewer.editing.project import Project
from lfviewer.editing.sharpening import Sharpening
from lfviewer.export import EXPORTS
from lfviewer.gui.controllers import Controllers
from lfviewer.gui.model.observable import Binding, follow, together
from lfviewer.gui.model.state import Mode, State, Tool
from lfviewer.gui.theme import icon
from lfviewer.gui.widgets.basics import finish_typing
from lfviewer.pipeline import GROUND_TRUTH
from lfviewer.selection.combining import Combine

Condition = Callable[[], object]

_ZOOM_STEP = 2**0.5
_FOCUS_STEPS = 40
_MODES = {
    Mode.REFOCUS: ("R", "The refocused picture: click to focus, drag to look around"),
    Mode.VIEW: ("E", "One view: drag or use the arrows to step through them"),
    Mode.DEPTH: ("D", "The depth panel’s map, large"),
    Mode.ST_ARRAY: ("G", "All views in their grid"),
    Mode.UV_ARRAY: ("U", "The lenslets: each pixel as all the views see it"),
}
_MASK_TOOLS = {
    Tool.OBJECT: ("S", "object", "Select an object with a click or a box"),
    Tool.BRUSH: ("B", "brush", "Paint a selection, on one surface at a time"),
    Tool.DEPTH_RANGE: ("Z", "depth-range", "Select all that lies between two depths"),
}


class _Group:
    """Actions that keep themselves enabled and checked. Their conditions may also read `values`."""

    def __init__(self, state: State, window: QWidget, *values: Binding[Any]) -> None:
        self._state, self._window = state, window
        self._values: list[Binding[Any]] = [state.work.loaded, state.work.arriving, *values]

    def _action(
        self,
        text: str,
        tip: str,
        triggered: Callable[[], object],
        keys: str = "",
        symbol: str = "",
        *,
        when: Condition | None = None,
        checked: Condition | None = None,
    ) -> QAction:
        """It is enabled while a light field is open and `when` holds."""
        action = self._always(text, tip, triggered, keys, symbol)
        action.setCheckable(bool(checked))

        def update() -> None:
            action.setEnabled(bool(self._state.work.is_open and (not when or when())))
            action.setChecked(bool(checked and checked()))

        action.triggered.connect(lambda: update())  # Qt has toggled it, whatever the state did
        follow(update, *self._values)
        return action

    def _always(
        self, text: str, tip: str, triggered: Callable[[], object], keys: str = "", symbol: str = ""
    ) -> QAction:
        action = QAction(text, self._window, iconVisibleInMenu=False)
        action.setIconText(text)
        action.setShortcut(QKeySequence(keys))
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{tip}  ({keys})" if keys else tip)
        if symbol:
            action.setIcon(icon(symbol))
        action.triggered.connect(lambda: finish_typing())
        action.triggered.connect(lambda: triggered())
        return action

    def _switch(
        self, text: str, tip: str, on: Binding[bool], *looks: str, when: Condition | None = None
    ) -> QAction:
        return self._action(text, tip, lambda: on.set(not on()), *looks, when=when, checked=on)


class FileCommands(_Group):
    def __init__(self, state: State, do: Controllers, window: QWidget) -> None:
        work, opening, documents = state.work, do.opening, do.documents
        own_depth = work.project.field("depth")
        super().__init__(state, window, own_depth)
        action, always = self._action, self._always
        tip = "A folder of views, or one that holds several light fields"
        self.open_folder = always(
            "Open Folder…", tip, opening.choose_folder, "Ctrl+Shift+O", "open"
        )
        tip = "A Lytro picture, an ESLF, an array file, a zip, one view or a project"
        self.open_file = always("Open File…", tip, opening.choose_file, "Ctrl+O", "file")
        tip = "A scene that lfviewer has rendered itself"
        self.open_sample = always("Open the Sample", tip, lambda: opening.open(None))
        tip = "Open the light field again, with rows and columns of your choice"
        self.open_as_grid = action(
            "Reopen as Grid…", tip, opening.choose_grid, when=lambda: work.project().source
        )
        tip = "Your own map of the centre view, as PFM, npy or 16-bit PNG, in place of the estimate"
        self.load_depth = action("Load Depth Map…", tip, opening.choose_depth)
        self.use_truth = action(
            "Use Ground Truth",
            "The light field’s true disparity, in place of the estimate",
            partial(opening.load_depth, GROUND_TRUTH),
            when=lambda: work.loaded().ground_truth is not None,
        )
        self.use_estimate = action(
            "Use Estimated Depth",
            "Set your own depth map aside",
            lambda: work.change(replace(work.project(), depth=None), "Depth Map"),
            when=own_depth,
        )
        tip = "Keep the edits, the camera, the paintings and your depth map"
        self.save = action("Save Project", tip, documents.save, "Ctrl+S")
        self.save_as = action("Save Project As…", tip, documents.save_as, "Ctrl+Shift+S")
        self.quit = always("Quit", "Close the window", window.close, "Ctrl+Q")
        self.exports = {
            one: action(
                f"{one.title}…", one.tip, partial(do.exporting.export, one), one.shortcut, one.icon
            )
            for one in EXPORTS
            if one.title
        }


class EditCommands(_Group):
    def __init__(self, state: State, window: QWidget) -> None:
        work, canvas = state.work, state.canvas
        super().__init__(state, window, work.status, work.project, canvas.tool)
        self.undo = self._history("Undo", "Ctrl+Z", work.undo, work.status.field("undo_label"))
        self.redo = self._history(
            "Redo", "Ctrl+Shift+Z", work.redo, work.status.field("redo_label")
        )
        action, tip = self._action, "Turn the pictures and their grid"
        self.turn_left = action("Rotate Left", tip, partial(self._turn, -1), "Ctrl+[", "turn-left")
        self.turn_right = action(
            "Rotate Right", tip, partial(self._turn, 1), "Ctrl+]", "turn-right"
        )
        tip = "Drag a frame on the picture, then press Enter"
        self.crop = action("Crop", tip, self._toggle_crop, "C", "crop", checked=canvas.cropping)
        self.swap_crop = action(
            "Swap Crop Sides",
            "From landscape to portrait, or back",
            state.crop.swap_sides,
            "X",
            "swap-sides",
            when=canvas.cropping,
        )
        tip, picking = "Pick a spot that should be grey", canvas.using(Tool.WHITE_BALANCE)
        self.white_balance = self._switch("Pick White Balance", tip, picking, "W", "picker")
        self.reset = action(
            "Reset All Edits",
            "Go back to the light field as it was opened. Paintings stay.",
            lambda: work.change(self._without_edits(), "Reset"),
            when=self._has_edits,
        )

    def _history(
        self, verb: str, keys: str, step: Callable[[], None], label: Binding[str]
    ) -> QAction:
        action = self._action(verb, verb, step, keys, verb.lower(), when=label)
        label.follow(lambda name: action.setText(f"{verb} {name}" if name else verb))
        return action

    def _has_edits(self) -> bool:
        project = self._state.work.project()
        is_plain = (project.edits, project.sharpening) == (Edits(), Sharpening())
        return not is_plain or any(not layer.paint for layer in project.layers)

    def _without_edits(self) -> Project:
        project = self._state.work.pipeline().edited(Edits()).project
        return replace(project, sharpening=Sharpening()).with_layers(project.paintings)

    def _turn(self, quarters: int) -> None:
        self._state.work.edits.set(self._state.work.edits().turned(quarters))

    def _toggle_crop(self) -> None:
        canvas = self._state.canvas
        with together():
            canvas.cropping.set(not canvas.cropping())
            canvas.fit()


class ViewCommands(_Group):
    def __init__(self, state: State, do: Controllers, window: QWidget) -> None:
        self._canvas, work = canvas, _ = state.canvas, state.work
        switches = canvas.mode, canvas.divider, canvas.peaking, canvas.shows_epis
        clipped = canvas.shows_clipped.values()
        super().__init__(state, window, *switches, *clipped, work.estimating_depth, work.depth)
        action, switch = self._action, self._switch
        self.modes = [self._mode(mode, keys, tip) for mode, (keys, tip) in _MODES.items()]
        self.compare = self._divider("Before and After", "Compare across a divider", 0.5, "Y")
        self.original = self._divider("Before Only", "Without the edits and the style", 1.0, "\\")
        self.peaking = switch("Focus Peaking", "Colour sharp edges", canvas.peaking, "P", "peaking")
        self.clipping = action(
            "Clipping",
            "Mark clipped highlights in red and clipped shadows in blue",
            self._toggle_clipping,
            "J",
            checked=lambda: any(shown() for shown in clipped),
        )
        self.epis = switch(
            "EPIs", "Show the EPIs beside the picture", canvas.shows_epis, "I", "epi"
        )
        tip = "The wheel zooms too"
        self.zoom_in = action("Zoom In", tip, partial(canvas.zoom, _ZOOM_STEP), "Ctrl+=")
        self.zoom_out = action("Zoom Out", tip, partial(canvas.zoom, 1 / _ZOOM_STEP), "Ctrl+-")
        self.fit = action("Fit to Window", "Show the whole picture", canvas.fit, "Ctrl+0", "fit")
        self.actual_size = action("Actual Size", "Pixel for pixel", self._actual_size, "Ctrl+1")
        self.farther = action("Focus Farther", "By one step", partial(self._step_focus, -1), "[")
        self.nearer = action("Focus Nearer", "By one step", partial(self._step_focus, 1), "]")
        self.estimate_depth = action(
            "Estimate Depth",
            "Finish the depth map",
            do.evaluating.estimate_depth,
            when=lambda: not (work.estimating_depth() or work.depth_is_final),
        )

    def _mode(self, mode: Mode, keys: str, tip: str) -> QAction:
        def show() -> None:
            self._canvas.mode.set(mode)
            if not self._canvas.is_selecting:
                self._canvas.tool.set(None)

        name = mode.value
        return self._action(
            name, tip, show, keys, name.lower(), checked=lambda: self._canvas.mode() is mode
        )

    def _divider(self, text: str, tip: str, place: float, keys: str) -> QAction:
        on = self._canvas.divider.through(
            lambda now: now is not None and (now == 1) == (place == 1),
            lambda _, wanted: place if wanted else None,
        )
        return self._switch(text, tip, on, keys, "compare")

    def _toggle_clipping(self) -> None:
        ends = self._canvas.shows_clipped.values()
        wanted = not any(shown() for shown in ends)
        with together():
            for shown in ends:
                shown.set(wanted)

    def _actual_size(self) -> None:
        scale = self._canvas.viewport().place(self._canvas.picture().size).scale
        self._canvas.zoom(1 / (scale * self._window.devicePixelRatioF()))

    def _step_focus(self, direction: int) -> None:
        far, near = self._state.work.focus_range
        focus = self._state.work.camera().focus + direction * (near - far) / _FOCUS_STEPS
        self._canvas.set_focus(round(min(max(focus, far), near), 2))


class LayerCommands(_Group):
    def __init__(self, state: State, do: Controllers, window: QWidget) -> None:
        layers, canvas, selecting = state.layers, state.canvas, do.selecting
        super().__init__(state, window, layers.layer, layers.shows_mask, canvas.tool)
        action, switch = self._action, self._switch
        self.tools = [
            action(
                tool.value,
                tip,
                partial(canvas.using(tool).set, True),
                keys,
                symbol,
                checked=canvas.using(tool),
            )
            for tool, (keys, symbol, tip) in _MASK_TOOLS.items()
        ]
        self.sizes = [
            action(
                text, text, partial(self._resize_brush, factor), keys, when=canvas.using(Tool.BRUSH)
            )
            for text, factor, keys in (("Smaller Brush", 0.8, ","), ("Larger Brush", 1.25, "."))
        ]
        masked, current = layers.mask, lambda: layers.current
        tip = "Select all else instead"
        self.invert = action(
            "Invert Selection", tip, layers.invert, "Ctrl+I", "invert", when=masked
        )
        tip = "A new layer for all that this one leaves out, such as the background"
        self.rest = action(
            "Select the Rest", tip, layers.select_the_rest, "Ctrl+Shift+I", "stack", when=masked
        )
        self.show_mask = switch(
            "Show Mask", "Tint what is selected", layers.shows_mask, "O", "mask"
        )
        tip = "A picture’s white parts, as a new layer or as the tool in hand would add them"
        self.import_mask = action("Import Mask…", tip, selecting.import_mask)
        tip = "As a PNG in which white is selected"
        self.export_mask = action("Export Mask…", tip, selecting.export_mask, when=masked)
        tip = "Use a folder of yours in place of the download. Cancel goes back to the download."
        self.choose_model = action("Choose Selection Model…", tip, selecting.choose_model)
        self.new = action("New Layer", "Select something else", self._new, "N", "add")
        self.up = action(
            "Move Layer Up",
            "Later layers act on earlier ones",
            partial(layers.move, 1),
            "",
            "chevron-up",
            when=lambda: layers.place < len(layers.all()) - 1,
        )
        self.down = action(
            "Move Layer Down",
            "Later layers act on earlier ones",
            partial(layers.move, -1),
            "",
            "chevron-down",
            when=lambda: current() and layers.place,
        )
        self.delete = action(
            "Delete Layer", "Delete this layer", layers.delete, "", "trash", when=current
        )
        tip, picking = "Take the depth from a point of the picture", canvas.using(Tool.DEPTH_PICKER)
        self.pick_depth = switch("Pick Depth", tip, picking, "", "picker", when=current)

    def _new(self) -> None:
        layers, canvas = self._state.layers, self._state.canvas
        with together():
            layers.index.set(None)
            layers.combine.set(Combine.ADD)
            if not canvas.is_selecting:
                canvas.using(Tool.OBJECT).set(True)

    def _resize_brush(self, factor: float) -> None:
        size = self._state.layers.brush_size
        size.set(float(min(max(round(size() * factor + (factor - 1) * 2), 1), 200)))


class StyleCommands(_Group):
    def __init__(self, state: State, do: Controllers, window: QWidget) -> None:
        style, styling, layers = state.style, do.styling, state.layers
        values = style.run, style.paused, style.options, style.network, layers.layer
        super().__init__(state, window, *values)

        def idle(
            text: str,
            tip: str,
            act: Callable[[], object],
            keys: str = "",
            when: Condition = lambda: True,
        ) -> QAction:
            return self._action(text, tip, act, keys, when=lambda: not style.run() and when())

        action, tip = self._action, "Any picture will do"
        self.choose_painting = action("Choose a Painting…", tip, styling.choose_painting, "", "add")
        tip = "One that you have trained"
        self.choose_network = action("Choose a Network…", tip, styling.choose_network)
        tip = "Use a file of yours in place of the download. Cancel goes back to the download."
        self.choose_vgg_file = action("Choose VGG Weights…", tip, styling.choose_vgg_file)
        tip = "Learn the chosen painting once, to apply it to any light field in one pass"
        self.train = idle("Train a Network…", tip, styling.train)
        tip = "Paint what is on the screen, or what is selected, in all views"
        self.start = idle("Stylise", tip, styling.start, "Ctrl+Return", lambda: style.chosen)
        self.start_instead = idle(
            "Stylise Instead",
            "Hide the selected painting, and paint what lies under it",
            partial(styling.start, instead=True),
            "Ctrl+Shift+Return",
            lambda: (
                style.chosen
                and (one := styling.selected)
                and one.visible
                and not layers.layer().is_bare_selection
            ),
        )
        self.resume = idle(
            "Resume",
            "Paint the rest of the selected painting",
            styling.resume,
            when=lambda: (one := styling.selected) and one.paint and not one.paint.complete,
        )
        tip = "Wait after this evaluation, or go on"
        self.pause = self._switch("Pause", tip, style.paused, "Ctrl+P", "pause", when=style.run)
        tip = "Keep what is painted so far"
        self.stop = action("Stop", tip, styling.stop, "Ctrl+.", "stop", when=style.run)
        tip = "Score the views on show beside the original’s"
        self.measure = idle("Measure Flicker", tip, do.checking.measure, "Ctrl+M")


class Commands:
    def __init__(self, state: State, controllers: Controllers, window: QWidget) -> None:
        self.file = FileCommands(state, controllers, window)
        self.edit = EditCommands(state, window)
        self.view = ViewCommands(state, controllers, window)
        self.layer = LayerCommands(state, controllers, window)
        self.style = StyleCommands(state, controllers, window)
