"""Edits that apply to all views at once."""

from dataclasses import replace

from lfviewer.editing.edits import LIMITS, Edits, Tone
from lfviewer.editing.layers import Layer
from lfviewer.geometry.depth_map import DepthRange
from lfviewer.gui.commands import Commands
from lfviewer.gui.model.observable import Binding, Value, follow, watch
from lfviewer.gui.model.state import State
from lfviewer.gui.widgets.basics import Choice, action_button, button, icon_button, row, tool_button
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
        super().__init__(state.work.dragging)
        self._state = state
        edits = state.work.edits
        self._add_tone()
        self._add_frame(edits, commands)
        self._add_views(edits)
        self.column.addSpacing(6)
        self.add(action_button(commands.edit.reset))
        self.column.addStretch()
        follow(
            self._fit_scene, state.work.source_range, edits.field("frame"), state.canvas.cropping
        )

    def _add_tone(self) -> None:
        work = self._state.work
        self._target = target = Value[int | None](None)
        """The index of the layer that the sliders set, one past the last for a new one."""
        layers = work.project.field("layers")
        layer = Binding(
            self._layer, self._set_layer, lambda w: watch(w, layers, target, work.source_range)
        )
        whole, part = work.edits.field("tone"), layer.field("effect")
        tone = Binding(
            lambda: (whole if target() is None else part)(),
            lambda new: (whole if target() is None else part).set(new),
            lambda watcher: watch(watcher, whole, layer),
        )
        self.heading("Tone and colour")
        self._targets = Choice({}, target)
        self._targets.setAccessibleName("Apply to")
        self._remove = icon_button(
            "close", "Remove this depth range", lambda: self._set_layer(None)
        )
        tip = "The whole scene and each depth range keep their own settings"
        self.named("Apply to", tip, row(self._targets, self._remove)).setAccessibleName("")
        mask = layer.field("mask").through(
            lambda held: held or DepthRange(0, 0), lambda _, new: new
        )
        ends = mask.through(
            lambda held: (held.far, held.near),
            lambda old, new: replace(old, far=new[0], near=new[1]),
        )
        self._ends = self.range_slider("Depth range", ends, Scale(-1, 1), "From far to near")
        tip = "The disparity over which the range fades out"
        self._softness = self.slider("Softness", mask.field("softness"), Scale(0, 1), tip)
        for name, (scale, tip) in _TONES.items():
            self.slider(name.title(), tone.field(name), scale, tip)
        # A tone under the paint would not show, so the sliders turn back to the whole scene.
        watch(
            lambda: target.set(None), work.loaded, work.project.through(lambda p: len(p.paintings))
        )
        follow(self._offer_targets, layers, target)

    def _layer(self) -> Layer:
        """Until there is one, the nearer half of the scene."""
        layers, at = self._state.work.project().layers, self._target()
        if at is not None and at < len(layers) and isinstance(layers[at].effect, Tone):
            return layers[at]
        far, near = self._state.work.source_range()
        return Layer(Tone(), DepthRange(round((far + near) / 2, 2), near))

    def _set_layer(self, new: Layer | None) -> None:
        work, at = self._state.work, self._target()
        layers = list(work.project().layers)
        if at is not None:
            layers[at : at + 1] = [new] if new else []
            self._target.set(at if new else None)
            work.change(work.project().with_layers(layers))

    def _offer_targets(self) -> None:
        layers, at = self._state.work.project().layers, self._target()
        targets: dict[str, int | None] = {"The whole scene": None}
        for index, layer in enumerate(layers):
            covered = any(above.paint and above.is_active for above in layers[index:])
            if isinstance(layer.effect, Tone):
                targets[f"{len(targets)}. {layer.name}" + ", under paint" * covered] = index
        targets["A depth range" if len(targets) == 1 else "Another depth range"] = len(layers)
        if at not in targets.values():
            self._target.set(None)
            return
        self._targets.offer(targets)
        self._remove.setVisible(at is not None and at < len(layers))
        self._ends.setVisible(at is not None and bool(self._layer().mask))
        self.show_row(self._softness, not self._ends.isHidden())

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
        zero_plane = edits.field("zero_plane")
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
        self._ends.set_scale(Scale(far, near))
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


def _crop_ends(edits: Binding, axis: int) -> Binding:
    def write(crop: tuple[float, ...], ends: tuple[float, float]) -> tuple[float, ...]:
        edges = list(crop)
        edges[axis::2] = ends
        return tuple(edges) if ends[1] - ends[0] >= _SMALLEST_CROP else crop

    return edits.field("crop").through(lambda crop: crop[axis::2], write)
