"""Edits that apply to all views at once."""

from dataclasses import replace

from lfviewer.editing.edits import LIMITS, Edits, Tone, Zone
from lfviewer.gui.commands import Commands
from lfviewer.gui.model.observable import Binding
from lfviewer.gui.model.state import State
from lfviewer.gui.widgets.basics import action_button, button, row, tool_button
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.sliders import Scale

_SIGNED_HUNDRED = Scale(-1, 1, decimals=0, factor=100)
_TONES = {
    "exposure": (Scale(*LIMITS["exposure"]), "In stops"),
    "temperature": (_SIGNED_HUNDRED, "White balance, from cool to warm"),
    "tint": (_SIGNED_HUNDRED, "White balance, from green to magenta"),
    "contrast": (_SIGNED_HUNDRED, "From soft to hard"),
    "saturation": (_SIGNED_HUNDRED, "From grey to vivid"),
}
_SMALLEST_CROP = 0.01


class AdjustPanel(Form):
    def __init__(self, state: State, commands: Commands) -> None:
        super().__init__(state.bind("dragging"))
        self._state = state
        edits = state.bind("edits")
        self._locked = self.note("Edits wait until the style run ends, since they would hide it.")
        self._add_tone(edits)
        self._add_frame(edits, commands)
        self._add_views(edits)
        self.column.addSpacing(6)
        self.add(action_button(commands.edit.reset))
        self.column.addStretch()
        state.follow(self._fit_scene, "source", "edits", "cropping", "adjusts_zone")
        state.follow(self._lock_while_painting, "run")

    def _add_tone(self, edits: Binding) -> None:
        state = self._state
        zone = edits.through(self._zone, lambda old, new: replace(old, zones=(new, *old.zones[1:])))
        tone = Binding(
            lambda: (zone if state.adjusts_zone else edits).get().tone,
            lambda new: (zone if state.adjusts_zone else edits).field("tone").set(new),
            lambda watcher: state.watch(watcher, "edits", "adjusts_zone"),
        )
        self.heading("Tone and colour")
        self.choice(
            "Apply to",
            state.bind("adjusts_zone"),
            {"The whole scene": False, "A depth range": True},
            "The whole scene and the depth range each keep their own settings",
        )
        ends = zone.through(
            lambda held: (held.far, held.near),
            lambda old, new: replace(old, far=new[0], near=new[1]),
        )
        self._zone_ends = self.range_slider("Depth range", ends, Scale(-1, 1), "From far to near")
        for name, (scale, tip) in _TONES.items():
            self.slider(name.title(), tone.field(name), scale, tip)

    def _add_frame(self, edits: Binding, commands: Commands) -> None:
        self.heading("Frame")
        crop = tool_button(commands.edit.crop, with_text=True)
        self.add(
            row(
                crop,
                None,
                tool_button(commands.edit.turn_left),
                tool_button(commands.edit.turn_right),
            )
        )
        self._crops = [
            self.range_slider(name, _crop_ends(edits, axis), Scale.percent(), name)
            for axis, name in enumerate(("Left and right edges", "Top and bottom edges"))
        ]
        degrees = Scale(*LIMITS["straighten"], decimals=1, unit="°")
        self.slider("Straighten", edits.field("straighten"), degrees, "Degrees clockwise")
        self.slider("Size", edits.field("scale"), Scale.percent(0.1, 2), "Resize every view")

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
        zero_plane = edits.field("zero_plane")
        tip = "The disparity that stands still when you look around"
        self._zero_plane = self.slider("Zero plane", zero_plane, Scale(-1, 1), tip)
        self.add(
            button(
                "Zero Plane at the Focus",
                "Make what is sharp now stand still when you look around",
                lambda: zero_plane.set(round(state.edits.source_disparity(state.camera.focus), 2)),
            )
        )
        tip = "Match each view’s brightness and colour to the centre view’s"
        self.check("Even out the views", edits.field("even_out"), tip)

    def _lock_while_painting(self) -> None:
        self.setEnabled(self._state.run is None)
        self._locked.setVisible(self._state.run is not None)

    def _zone(self, edits: Edits) -> Zone:
        """Until there is one, the nearer half of the scene."""
        far, near = self._state.source_range
        return edits.zones[0] if edits.zones else Zone(round((far + near) / 2, 2), near, Tone())

    def _whole_grid(self, edits: Edits) -> tuple[int, int]:
        rows, cols = self._state.source.grid
        return (cols, rows) if edits.quarter_turns % 2 else (rows, cols)

    def _angular_crop(self, edits: Edits, counts: tuple[float, float]) -> tuple[int, int] | None:
        grid = round(counts[0]), round(counts[1])
        return None if grid == self._whole_grid(edits) else grid

    def _fit_scene(self) -> None:
        state = self._state
        far, near = state.source_range
        self._zone_ends.setVisible(state.adjusts_zone)
        self._zone_ends.set_scale(Scale(far, near))
        self._zero_plane.set_scale(Scale(min(far, 0), max(near, 0)))
        for slider, count in zip(self._grid, self._whole_grid(state.edits), strict=True):
            slider.set_scale(Scale(1, count, decimals=0), default=count)
            slider.setEnabled(count > 1)
        for crop in self._crops:
            crop.setVisible(state.cropping)


def _crop_ends(edits: Binding, axis: int) -> Binding:
    def write(crop: tuple[float, ...], ends: tuple[float, float]) -> tuple[float, ...]:
        edges = list(crop)
        edges[axis::2] = ends
        return tuple(edges) if ends[1] - ends[0] >= _SMALLEST_CROP else crop

    return edits.field("crop").through(lambda crop: crop[axis::2], write)
