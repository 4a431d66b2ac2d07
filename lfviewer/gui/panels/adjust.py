"""Edits that apply to all views at once."""

from dataclasses import replace
from functools import partial

from lfviewer.editing import sharpening
from lfviewer.editing.edits import LIMITS, Edits
from lfviewer.gui.commands import Commands
from lfviewer.gui.model.observable import Binding, follow, together
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.panels.tone import add_tone
from lfviewer.gui.widgets.basics import action_button, button, tool_button
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.histogram import Histogram
from lfviewer.gui.widgets.sliders import Scale


class AdjustPanel(Form):
    def __init__(self, state: State, commands: Commands) -> None:
        super().__init__(state.work.dragging)
        self._state = state
        edits = state.work.edits
        self.add(Histogram(state))
        add_tone(self, edits.field("tone"), tool_button(commands.edit.white_balance))
        self._add_sharpening()
        self._add_frame(edits, commands)
        self._add_views(edits)
        self.column.addSpacing(6)
        self.add(action_button(commands.edit.reset))
        self.column.addStretch()
        follow(
            self._fit_scene, state.work.source_range, edits.field("frame"), state.canvas.cropping
        )

    def _add_sharpening(self) -> None:
        canvas, kept = self._state.canvas, self._state.work.project.field("sharpening")

        def set_and_show(new: sharpening.Sharpening) -> None:
            with together():
                canvas.mode.set(Mode.REFOCUS)  # the views are never sharpened
                kept.set(new)

        settings, limits = replace(kept, set=set_and_show), sharpening.LIMITS
        self.heading("Detail")
        amount, scale = settings.field("amount"), Scale(*limits["amount"], 0, factor=100)
        self.slider("Sharpening", amount, scale, "Of the whole refocused picture")
        tip = "The size of the detail that gains, in pixels of a view"
        radius = self.slider("Radius", settings.field("radius"), Scale(*limits["radius"], 1), tip)
        tip = "Leave noise and faint texture alone, and sharpen only edges"
        masking = self.slider("Masking", settings.field("masking"), Scale(0, 1, 0, factor=100), tip)
        for slider in (radius, masking):
            amount.through(bool).follow(partial(self.show_row, slider))

    def _add_frame(self, edits: Binding, commands: Commands) -> None:
        edit = commands.edit
        turns = map(tool_button, (edit.turn_left, edit.turn_right))
        self.heading("Frame", tool_button(edit.crop, with_text=True), *turns)
        self._crops = [
            self.range_slider(name, _crop_ends(self._state, axis), Scale.percent(), name)
            for axis, name in enumerate(("Left and right edges", "Top and bottom edges"))
        ]
        degrees = Scale(*LIMITS["straighten"], decimals=1, unit="°")
        straighten = self._state.crop.edits.field("straighten")
        self.slider("Straighten", straighten, degrees, "Degrees clockwise")
        self.slider(
            "Size",
            edits.field("scale"),
            Scale.percent(0.1, LIMITS["scale"][1]),
            "Resize every view",
        )

    def _add_views(self, edits: Binding) -> None:
        state = self._state
        self.heading("Views")
        grid = edits.through(
            lambda held: held.grid or self._whole_grid(held),
            lambda old, new: replace(old, grid=self._angular_crop(old, new)),
        )
        self._grid = [
            self.slider(
                name, grid.item(axis), Scale(1, 1, 0), f"Keep so many {name.lower()} of views"
            )
            for axis, name in enumerate(("Rows", "Columns"))
        ]
        shift, tip = edits.field("grid_shift"), "Keep the views around one beside the centre"
        self._shifts = [
            self.whole_number(name, shift.item(axis), Scale(0, 0, 0), tip)
            for axis, name in enumerate(("Shift down", "Shift right"))
        ]
        zero_plane = state.crop.edits.field("zero_plane")
        tip = "The disparity that stands still when you look around"
        self._zero_plane = self.slider("Zero plane", zero_plane, Scale(-1, 1), tip)
        self.add(
            button(
                "Zero Plane at the Focus",
                "Make what is sharp now stand still when you look around",
                lambda: zero_plane.set(edits().source_disparity(state.work.camera().focus)),
            )
        )
        tip = "Match each view’s brightness and colour to the centre view’s"
        self.check("Even out the views", edits.field("even_out"), tip)

    def _whole_grid(self, edits: Edits) -> tuple[int, int]:
        rows, cols = self._state.work.source().grid
        return (cols, rows) if edits.quarter_turns % 2 else (rows, cols)

    def _angular_crop(self, edits: Edits, counts: tuple[float, float]) -> tuple[int, int] | None:
        grid = round(counts[0]), round(counts[1])
        return None if grid == self._whole_grid(edits) else grid

    def _fit_scene(self) -> None:
        state = self._state
        far, near = state.work.source_range()
        self._zero_plane.set_scale(Scale(min(far, 0), max(near, 0)))
        for slider, count in zip(self._grid, self._whole_grid(state.work.edits()), strict=True):
            slider.set_scale(Scale(1, count, decimals=0), default=count)
            slider.setEnabled(count > 1)
        whole = self._whole_grid(state.work.edits())
        for slider, count, kept in zip(
            self._shifts, whole, state.work.edits().grid or whole, strict=True
        ):
            slider.set_scale(
                Scale(kept // 2 - count // 2, count - kept + kept // 2 - count // 2, 0)
            )
            self.show_row(slider, kept < count)
        for crop in self._crops:
            crop.setVisible(state.canvas.cropping())


def _crop_ends(state: State, axis: int) -> Binding:
    ends = state.work.edits.through(lambda edits: edits.crop[axis::2])
    return replace(ends, set=partial(state.crop.set_ends, axis))
