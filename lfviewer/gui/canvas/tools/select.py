"""The tools that make the current layer's mask: by object, by brush and by depth."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QGuiApplication, QPainter
from PySide6.QtWidgets import QWidget

from lfviewer.editing.layers import DepthCorrection, Mask
from lfviewer.geometry.depth_map import DepthRange
from lfviewer.gui.canvas.gestures import Gesture
from lfviewer.gui.canvas.tools.base import CanvasTool
from lfviewer.gui.controllers.selecting import Prompt
from lfviewer.gui.drawing import outline
from lfviewer.gui.model.observable import Binding, Value, watch
from lfviewer.gui.model.state import State
from lfviewer.gui.model.viewport import Placement, Point
from lfviewer.gui.theme import colour
from lfviewer.gui.widgets.basics import Choice, check_box, label
from lfviewer.gui.widgets.sliders import RangeSlider, Scale, Slider
from lfviewer.pipeline.selecting import source_box, source_pixel, source_point
from lfviewer.selection.combining import Combine

_CLICKED_RANGE = 0.06  # of the scene's depth, on either side


class _MaskTool(CanvasTool):
    def __init__(self, state: State) -> None:
        self._work, self._canvas, self._layers = state.work, state.canvas, state.layers

    def options(self) -> list[QWidget]:
        how = Choice({one.value: one for one in Combine}, self._layers.combine)
        how.setAccessibleName("Combine")
        how.setToolTip("What the tool does to the selection. Hold Alt to subtract.")
        how.setFixedWidth(92)
        return [how]

    @property
    def _how(self) -> Combine:
        is_held = QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.AltModifier
        return Combine.SUBTRACT if is_held else self._layers.combine()

    @property
    def _seen_from(self) -> tuple[tuple[float, float], float]:
        return self._canvas.viewpoint, self._canvas.pivot


class ObjectTool(_MaskTool):
    hint = "Click an object or drag a box. Click again for a part."

    def __init__(self, state: State, ask: Callable[[Prompt], None]) -> None:
        super().__init__(state)
        self._ask, self._box = ask, Value[tuple[Point, Point] | None](None)
        self.redraws_on = (self._box,)
        watch(lambda: self._box.set(None), state.canvas.tool)

    def options(self) -> list[QWidget]:
        status = label(role="accent")
        self._layers.model_status.follow(status.setText)
        return [status, *super().options()]

    def click(self, pixel: tuple[int, int]) -> None:
        self._ask(
            Prompt(source_pixel(self._layers.beneath, pixel, *self._seen_from), None, self._how)
        )

    def drag(self, placement: Placement, start: Point) -> Gesture:
        return lambda now: self._box.set((_at(placement, start), _at(placement, now)))

    def release(self) -> None:
        if corners := self._box():
            self._box.set(None)
            self._ask(Prompt(None, source_box(self._layers.beneath, *corners), self._how))

    def draw(self, painter: QPainter, placement: Placement) -> None:
        if corners := self._box():
            box = QRectF(*(QPointF(*placement.to_screen(x + 0.5, y + 0.5)) for x, y in corners))
            _draw_twice(painter, lambda: painter.drawRect(box))


class BrushTool(_MaskTool):
    hint = "Paint the selection"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._tip = Value[Point | None](None)
        self.redraws_on = self._tip, self._layers.brush_size

    def options(self) -> list[QWidget]:
        size = Slider(self._layers.brush_size, Scale(1, 200, 0, " px"), Value(False))
        size.setAccessibleName("Brush size")
        size.setToolTip("The brush’s width  (, and .)")
        size.setFixedWidth(150)
        tip = "Paint only the surface on which the stroke begins"
        return [
            size,
            check_box("Stay on surface", tip, self._layers.stays_on_surface),
            *super().options(),
        ]

    def click(self, pixel: tuple[int, int]) -> None:
        self._begin()(pixel)

    def drag(self, placement: Placement, start: Point) -> Gesture:
        paint = self._begin()

        def move(now: Point) -> None:
            nonlocal start
            self._tip.set(_at(placement, now))
            paint(_at(placement, start), _at(placement, now))
            start = now

        return move

    def release(self) -> None:
        self._tip.set(None)

    def draw(self, painter: QPainter, placement: Placement) -> None:
        if tip := self._tip() or self._canvas.pointer():
            middle = QPointF(*placement.to_screen(tip[0] + 0.5, tip[1] + 0.5))
            radius = self._layers.brush_size() / 2 * placement.scale
            _draw_twice(painter, lambda: painter.drawEllipse(middle, radius, radius))

    def _begin(self) -> Callable[..., None]:
        """Returns what takes the stroke on through more points."""
        from lfviewer.geometry.layered_scene import grid_reach
        from lfviewer.selection.surfaces import Stroke, parallax_map

        layers, how, seen_from = self._layers, self._how, self._seen_from
        scene, before, parallax = layers.beneath, layers.weights(layers.mask(), how), None
        if layers.stays_on_surface() and (depth := scene.known_source_depth):
            parallax = parallax_map(depth.disparity, grid_reach(scene.source))
        stroke = Stroke(
            scene.source.view_shape, layers.brush_size() / 2 / scene.edits.scale, parallax
        )

        def paint(*points: Point) -> None:
            weights = stroke.extend([source_point(scene, point, *seen_from) for point in points])
            layers.select(how(before, weights), "Brush")

        return paint


class DepthRangeTool(_MaskTool):
    """On its own a range stays adjustable. Combined with another mask, it becomes part of that."""

    hint = "Drag across the depths to select"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._range = Value(DepthRange(0, 0))
        self._begin(None, Combine.ADD)
        self._after: object = ()
        watch(self._take_up, state.canvas.tool, state.layers.index)
        watch(self._start_anew, state.layers.combine)

    def options(self) -> list[QWidget]:
        ends = range_ends(Binding(self._range, self._adjust, self._range.watch))
        slider = RangeSlider(ends, Scale(-1, 1), self._work.dragging)
        slider.setAccessibleName("Depth range")
        slider.setToolTip("From far to near")
        slider.setFixedWidth(250)
        self._work.source_range.follow(lambda span: slider.set_scale(Scale(*span)))
        return [slider, *super().options()]

    def click(self, pixel: tuple[int, int]) -> None:
        self._begin(self._layers.mask(), self._how)
        self._select_depths([self._depth_at(pixel)], _CLICKED_RANGE)

    def drag(self, placement: Placement, start: Point) -> Gesture:
        self._begin(self._layers.mask(), self._how)
        met = [self._depth_at(_at(placement, start))]

        def move(now: Point) -> None:
            met.append(self._depth_at(_at(placement, now)))
            self._select_depths(met, _CLICKED_RANGE / 3)

        return move

    def _take_up(self) -> None:
        far, near = self._work.source_range()
        nearer_half, mask = DepthRange(round((far + near) / 2, 2), near), self._layers.mask()
        if mask != self._after or not self._canvas.tool():
            self._range.set(mask if isinstance(mask, DepthRange) else nearer_half)
            self._start_anew()

    def _start_anew(self) -> None:
        self._after = ()

    def _depth_at(self, point: Point) -> float | None:
        scene = self._layers.beneath
        if depth := scene.known_source_depth:
            return depth.subject(source_pixel(scene, point, *self._seen_from))
        return None

    def _select_depths(self, depths: list[float | None], share: float) -> None:
        if known := [one for one in depths if one is not None]:
            spare = share * float(np.ptp(self._work.source_range()))
            far, near = round(min(known) - spare, 2), round(max(known) + spare, 2)
            self._select(replace(self._range(), far=far, near=near))

    def _begin(self, before: Mask | None, how: Combine) -> None:
        self._before, self._operation = before, how

    def _adjust(self, wanted: DepthRange) -> None:
        """The slider changes the last range that was selected, or the layer's own."""
        if (mask := self._layers.mask()) != self._after:
            is_own = isinstance(mask, DepthRange) and self._how is Combine.ADD
            self._begin(None if is_own else mask, self._how)
        self._select(wanted)

    def _select(self, wanted: DepthRange) -> None:
        layers, how = self._layers, self._operation
        self._range.set(wanted)
        if how is Combine.ADD and self._before is None:
            layers.set(replace(layers.layer(), mask=wanted), "Depth Range")
        else:
            before, region = (layers.weights(mask, how) for mask in (self._before, wanted))
            layers.select(how(before, region), "Depth Range")
        self._after = layers.mask()


class DepthPicker(_MaskTool):
    hint = "Click something at the depth that the selection should have"

    def options(self) -> list[QWidget]:
        return []

    def click(self, pixel: tuple[int, int]) -> None:
        layers, scene = self._layers, self._layers.beneath
        if (depth := scene.known_source_depth) and isinstance(
            layers.layer().effect, DepthCorrection
        ):
            picked = round(depth.subject(source_pixel(scene, pixel, *self._seen_from)), 3)
            layers.set(replace(layers.layer(), effect=DepthCorrection("set", picked)), "Set Depth")
            self._canvas.tool.set(None)


def range_ends(mask: Binding[DepthRange]) -> Binding[tuple[float, float]]:
    return mask.through(
        lambda held: (held.far, held.near), lambda old, new: replace(old, far=new[0], near=new[1])
    )


def _at(placement: Placement, point: Point) -> Point:
    """In pixels of the picture, whose middles are whole numbers."""
    x, y = placement.to_picture(*point)
    return x - 0.5, y - 0.5


def _draw_twice(painter: QPainter, draw: Callable[[], None]) -> None:
    """Light on dark, so that it shows on any picture."""
    for shade, width in ((colour("backdrop", 0.5), 3), (colour("text"), 1)):
        outline(painter, shade, width)
        draw()
