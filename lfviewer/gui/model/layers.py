"""The layer that the tools and sliders act on, and the selection tools' settings."""

from dataclasses import replace

import numpy as np

from lfviewer.editing.edits import NEUTRAL, Tone
from lfviewer.editing.layers import Layer, Mask, Removal, Selection, centre_weights
from lfviewer.editing.project import Project
from lfviewer.gui.model.observable import Binding, Value, together, watch
from lfviewer.gui.model.work import OpenWork
from lfviewer.pipeline import Pipeline
from lfviewer.selection.combining import Combine

BLANK = Layer(NEUTRAL)


class LayerState:
    def __init__(self, work: OpenWork) -> None:
        self._work = work
        self.index = Value[int | None](None)
        """With none, or one that Undo has taken away, the next change makes a new layer."""
        self.all: Binding[tuple[Layer, ...]] = work.project.field("layers")
        self.layer = Binding(
            lambda: self.current or BLANK, self.set, lambda w: watch(w, self.all, self.index)
        )
        self.mask: Binding[Mask | None] = self.layer.field("mask")
        self.tone: Binding[Tone] = self.layer.through(
            lambda layer: layer.effect if isinstance(layer.effect, Tone) else NEUTRAL,
            lambda layer, tone: replace(layer, effect=tone),
        )
        self.panel_is_shown, self.shows_mask = Value(False), Value(False)
        self.overlay = Value[np.ndarray | None](None)
        """The mask on the picture, as premultiplied RGBA."""
        self.combine = Value(Combine.ADD)
        self.brush_size, self.stays_on_surface = Value(40.0), Value(True)
        self.model_status = Value("")
        watch(self._start_afresh, work.loaded)

    @property
    def current(self) -> Layer | None:
        layers, at = self.all(), self.index()
        return layers[at] if at is not None and at < len(layers) else None

    @property
    def place(self) -> int:
        """The current layer's index, or the one that a new layer will have."""
        return min(len(self.all()), len(self.all()) if (at := self.index()) is None else at)

    @property
    def takes_tone(self) -> bool:
        """Whether the white-balance picker is for the current layer."""
        return bool(
            self.panel_is_shown() and self.current and isinstance(self.current.effect, Tone)
        )

    @property
    def beneath(self) -> Pipeline:
        """The scene on which the current layer's mask is made."""
        return self._work.pipeline().changed(layers=self.all()[: self.place])

    @property
    def usual_depth(self) -> float:
        """The median of what the current layer selects, in the source's disparities."""
        depth, selected = (
            self.beneath.known_source_depth,
            self.weights(self.mask(), Combine.SUBTRACT),
        )
        values = depth.disparity[selected > 0.5] if depth else np.zeros(0)
        return round(float(np.median(values)), 2) if values.size else 0.0

    def set(self, layer: Layer, label: str = "") -> None:
        self._splice(self.place, 1, [layer], label)

    def add(self, layer: Layer, label: str) -> None:
        self._splice(len(self.all()), 0, [layer], label)

    def delete(self) -> None:
        self._splice(self.place, 1, [], "Delete Layer")

    def move(self, step: int) -> None:
        layers, at = list(self.all()), self.place
        layers.insert(at + step, layers.pop(at))
        with together():
            self._work.change(self._work.project().with_layers(layers), "Move Layer")
            self.index.set(at + step)

    def weights(self, mask: Mask | None, how: Combine) -> np.ndarray:
        """What a tool starts from. With no mask yet, it adds to nothing or takes from all."""
        if isinstance(mask, Selection):
            return mask.weights if not mask.feather else replace(mask, feather=0).weights
        depth = self.beneath.known_source_depth
        if mask is None or depth is None:
            return np.full(self._work.source().view_shape, how is not Combine.ADD, np.float32)
        return centre_weights(mask, depth.disparity)

    def select(self, weights: np.ndarray, label: str) -> None:
        mask = Selection.of(weights.clip(0, 1), getattr(self.mask(), "feather", 0.0))
        self.set(replace(self.layer(), mask=mask), label)

    def invert(self) -> None:
        self.select(1 - self.weights(self.mask(), Combine.ADD), "Invert Selection")

    def select_the_rest(self) -> None:
        """As a new layer. Beneath a removal, it also covers what that reveals."""
        weights, feather = (
            self.weights(self.mask(), Combine.ADD),
            getattr(self.mask(), "feather", 0),
        )
        at = self.place if self.layer().effect == Removal() else len(self.all())
        rest = Selection.of((1 - weights).clip(0, 1), feather)
        self._splice(at, 0, [Layer(NEUTRAL, rest)], "Select the Rest")

    def with_object_back(self, project: Project) -> Project:
        """While a removal's mask is being changed, its object must be there to point at."""
        if (layer := self.current) and layer.effect == Removal():
            return project.with_layers(
                one for n, one in enumerate(project.layers) if n != self.place
            )
        return project

    def _splice(self, at: int, count: int, new: list[Layer], label: str) -> None:
        layers = [*self.all()[:at], *new, *self.all()[at + count :]]
        with together():
            self._work.change(self._work.project().with_layers(layers), label)
            self.index.set(at if new else max(at - 1, 0) if layers else None)

    def _start_afresh(self) -> None:
        shown = [number for number, layer in enumerate(self.all()) if layer.visible]
        self.index.set(shown[-1] if shown else None)
        self.combine.set(Combine.ADD)
        self.brush_size.set(float(max(round(max(self._work.source().view_shape) / 16), 4)))
