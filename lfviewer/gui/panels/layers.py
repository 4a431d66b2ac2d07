"""Selecting, the list of layers, and what the current one does."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QPushButton

from lfviewer.editing.edits import NEUTRAL, Tone
from lfviewer.editing.layers import (
    WIDEST_FEATHER,
    Correction,
    DepthCorrection,
    Layer,
    Paint,
    Removal,
    Selection,
)
from lfviewer.geometry.depth_map import DepthRange
from lfviewer.gui.canvas.tools.select import range_ends
from lfviewer.gui.commands import Commands
from lfviewer.gui.model.observable import follow
from lfviewer.gui.model.state import State
from lfviewer.gui.panels.tone import add_tone
from lfviewer.gui.widgets.basics import action_button, button, row, tool_button
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.layer_list import LayerList
from lfviewer.gui.widgets.sliders import Scale

_EFFECTS = {
    Tone: ("Adjust", "Change the selection’s light and colour"),
    Paint: ("Paint", "Paint the selection in a style"),
    Removal: ("Remove", "Fill the selection with what lies behind it, in all views"),
    DepthCorrection: ("Depth", "Correct the selection’s depth"),
}
_CORRECTIONS: dict[str, Correction] = {
    "Move nearer or farther": "shift",
    "Set to one depth": "set",
    "Fit a plane": "plane",
    "Smooth": "smooth",
}
_FIRST_SMOOTHING = 8


class LayersPanel(Form):
    def __init__(self, state: State, commands: Commands, show_styles: Callable[[], None]) -> None:
        super().__init__(state.work.dragging)
        self._state, self._layers, self._show_styles = state, state.layers, show_styles
        self._do = do = commands.layer
        self.heading("Select")
        self.add(row(*(action_button(tool, "tool") for tool in do.tools), spacing=4))
        self.heading("Layers", *map(tool_button, (do.new, do.up, do.down, do.delete)))
        self.layers = self.add(LayerList(state))
        self._advice = self.note()
        self._current = self.part()
        self._add_effects(self._current)
        self._add_mask(self._current)
        self._parts = {Tone: self.part(), Paint: self.part(), DepthCorrection: self.part()}
        self._add_fill(self._parts[Tone])
        add_tone(self._parts[Tone], self._layers.tone, tool_button(commands.edit.white_balance))
        tip, keeps = (
            "Take only the brushwork from the painting",
            self._layers.layer.field("keep_colours"),
        )
        self._parts[Paint].check("Keep the original colours", keeps, tip)
        self._add_correction(self._parts[DepthCorrection])
        self.column.addStretch()
        follow(self._show_layer, self._layers.layer, state.work.source_range)

    def _add_effects(self, form: Form) -> None:
        self._effects: dict[type, QPushButton] = {}
        for kind, (name, tip) in _EFFECTS.items():
            self._effects[kind] = button(name, tip, partial(self._choose_effect, kind), "segment")
            self._effects[kind].setCheckable(True)
        form.add(row(*self._effects.values(), spacing=2))
        form.slider(
            "Opacity", self._layers.layer.field("opacity"), Scale.percent(), "Of the effect"
        )

    def _add_mask(self, form: Form) -> None:
        do, mask = self._do, self._layers.mask
        form.heading("Mask", *map(tool_button, (do.rest, do.invert, do.show_mask)))
        feather = mask.through(
            lambda held: held.feather if isinstance(held, Selection) else 0.0,
            lambda held, new: replace(held, feather=new) if isinstance(held, Selection) else held,
        )
        tip = "The pixels over which the outline fades"
        self._feather = form.slider("Feather", feather, Scale(0, WIDEST_FEATHER / 2, 1), tip)
        depths = mask.through(
            lambda held: held if isinstance(held, DepthRange) else DepthRange(0, 0),
            lambda _, new: new,
        )
        self._ends = form.range_slider(
            "Depth range", range_ends(depths), Scale(-1, 1), "Far to near"
        )
        tip = "The disparity over which the range fades out"
        self._softness = form.slider("Softness", depths.field("softness"), Scale(0, 1), tip)
        self._whole = form.note("The whole picture. Select something to limit the layer to it.")

    def _add_fill(self, form: Form) -> None:
        tone, swatch = self._layers.tone, button("", "Choose the colour", self._choose_colour)
        swatch.setAccessibleName("Fill colour")
        swatch.setFixedSize(34, 18)
        tone.field("fill_colour").follow(
            lambda rgb: swatch.setStyleSheet(
                f"QPushButton {{ background: {QColor.fromRgbF(*rgb).name()}; min-height: 0 }}"
            )
        )
        form.column.addSpacing(6)
        form.heading("Colour fill", swatch)
        form.slider("Fill", tone.field("fill"), Scale.percent(), "Tint it, and keep its shading")

    def _add_correction(self, form: Form) -> None:
        effect = self._layers.layer.through(
            lambda held: (
                held.effect if isinstance(held.effect, DepthCorrection) else DepthCorrection()
            ),
            lambda held, new: replace(held, effect=new),
        )
        method = effect.through(lambda held: held.method, lambda _, new: self._correction(new))
        form.heading("Depth")
        form.choice("Correction", method, _CORRECTIONS, "Refocusing and all exports follow it")
        self._amount = form.slider(
            "Amount",
            effect.field("amount"),
            Scale(-1, 1),
            "In disparities, or in pixels for smoothing",
        )
        self._picker = form.add(action_button(self._do.pick_depth))

    def _correction(self, method: Correction) -> DepthCorrection:
        """Setting starts from the depth that the selection has."""
        amount = _FIRST_SMOOTHING if method == "smooth" else 0.0
        if method == "set":
            amount = self._layers.usual_depth
        return DepthCorrection(method, amount)

    def _choose_effect(self, kind: type) -> None:
        """A layer has one effect. A second goes on a layer of its own, so that none is lost."""
        layers, layer = self._layers, self._layers.layer()
        self._state.canvas.tool.set(None)
        twins = [
            n
            for n, one in enumerate(layers.all())
            if one.mask == layer.mask and isinstance(one.effect, kind)
        ]
        effect = NEUTRAL if kind is Paint else kind()
        if twins:
            layers.index.set(layers.place if layers.place in twins else twins[-1])
        elif layer.effect in (NEUTRAL, DepthCorrection()):
            layers.set(replace(layer, effect=effect), _EFFECTS[kind][0])
        else:
            layers.add(Layer(effect, layer.mask), _EFFECTS[kind][0])
        if kind is Paint:
            self._show_styles()
        self._show_layer()

    def _choose_colour(self) -> None:
        tone = self._layers.tone
        chosen = QColorDialog.getColor(QColor.fromRgbF(*tone().fill_colour), self, "Fill colour")
        if chosen.isValid():
            colour = tuple(round(part, 4) for part in chosen.getRgbF()[:3])  # type: ignore[index]
            tone.set(replace(tone(), fill_colour=colour, fill=tone().fill or 1.0))

    def _show_layer(self) -> None:
        layer, (far, near) = self._layers.current, self._state.work.source_range()
        self._advice.setVisible(not layer)
        self._advice.setText(
            "Your next selection makes a new layer."
            if self._layers.all()
            else "Choose a tool, and point at something in the picture. You can then recolour, "
            "paint or remove it in all views at once."
        )
        self._current.setVisible(bool(layer))
        for kind, part in self._parts.items():
            part.setVisible(bool(layer and isinstance(layer.effect, kind)))
        if not layer:
            return
        for kind, choice in self._effects.items():
            choice.setChecked(isinstance(layer.effect, kind))
            choice.setEnabled(bool(layer.mask) or kind is not Removal)
        self.show_row(self._feather, isinstance(layer.mask, Selection))
        self.show_row(self._softness, isinstance(layer.mask, DepthRange))
        self._ends.setVisible(isinstance(layer.mask, DepthRange))
        self._ends.set_scale(Scale(far, near))
        self._whole.setVisible(not layer.mask)
        if isinstance(effect := layer.effect, DepthCorrection):
            scales = {"set": Scale(far, near), "smooth": Scale(1, 50, 0, " px")}
            self._amount.set_scale(scales.get(effect.method, Scale(far - near, near - far)))
            self.show_row(self._amount, effect.method != "plane")
            self._picker.setVisible(effect.method == "set")
