"""Zoom and pan: where a picture lies on the screen. Points and sizes are (x, y), as in Qt."""

import math
from dataclasses import dataclass, replace

Point = tuple[float, float]
Size = tuple[int, int]

_LARGEST_SCALE = 64.0


@dataclass(frozen=True)
class Placement:
    """A picture of `size` pixels, each `scale` screen pixels wide, drawn from `corner` on."""

    size: Size
    corner: Point
    scale: float

    def to_screen(self, x: float, y: float) -> Point:
        return self.corner[0] + x * self.scale, self.corner[1] + y * self.scale

    def to_picture(self, x: float, y: float) -> Point:
        return (x - self.corner[0]) / self.scale, (y - self.corner[1]) / self.scale

    def pixel_at(self, x: float, y: float) -> tuple[int, int] | None:
        """The picture's pixel under a point of the screen, if there is one."""
        x, y = map(math.floor, self.to_picture(x, y))
        return (x, y) if 0 <= x < self.size[0] and 0 <= y < self.size[1] else None


@dataclass(frozen=True)
class Viewport:
    """Suits a picture of any size: `zoom` 1 fits the window, and `centre` is in fractions."""

    window: Size = (1, 1)
    zoom: float = 1.0
    centre: Point = (0.5, 0.5)

    def place(self, size: Size) -> Placement:
        scale = self.zoom * self._fitting_scale(size)
        left, top = (
            _start(room, length * scale, middle)
            for room, length, middle in zip(self.window, size, self.centre, strict=True)
        )
        return Placement(size, (left, top), scale)

    def visible(self, size: Size) -> tuple[int, int, int, int]:
        """(left, top, right, bottom) of the picture's pixels that are on the screen."""
        placement = self.place(size)
        left, top = (max(0, math.floor(edge)) for edge in placement.to_picture(0, 0))
        right, bottom = map(min, map(math.ceil, placement.to_picture(*self.window)), size)
        return left, top, right, bottom

    def fitted(self) -> "Viewport":
        return Viewport(self.window)

    def zoomed(self, size: Size, factor: float, anchor: Point | None = None) -> "Viewport":
        """Zoom about a point of the screen, by default its middle."""
        anchor = anchor or (self.window[0] / 2, self.window[1] / 2)
        fitting = self._fitting_scale(size)
        zoom = min(max(self.zoom * factor, min(1, 1 / fitting)), max(1, _LARGEST_SCALE / fitting))
        return replace(self, zoom=zoom).holding(size, self.place(size).to_picture(*anchor), anchor)

    def holding(self, size: Size, point: Point, anchor: Point) -> "Viewport":
        """Pan so that the picture's `point` lies at `anchor` on the screen."""
        scale = self.place(size).scale
        x, y = (
            (point[axis] + (self.window[axis] / 2 - anchor[axis]) / scale) / size[axis]
            for axis in (0, 1)
        )
        return replace(self, centre=(x, y))

    def _fitting_scale(self, size: Size) -> float:
        return min(self.window[0] / size[0], self.window[1] / size[1])


def _start(room: int, length: float, middle: float) -> float:
    """A picture smaller than the window is centred, and a larger one leaves no gap."""
    if length <= room:
        return round((room - length) / 2)
    return min(max(room / 2 - middle * length, room - length), 0)
