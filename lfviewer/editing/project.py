"""A project: a source light field and all that the user has done with it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from weakref import WeakKeyDictionary

from lfviewer import formats
from lfviewer.editing.edits import NEUTRAL, Edits, Zone
from lfviewer.editing.layers import Asset, Effect, Layer, Paint
from lfviewer.errors import InputError
from lfviewer.focus.camera import Camera
from lfviewer.lightfield import LightField, Orientation
from lfviewer.style.options import StyleOptions

UNDECIDED = "undecided"
"""The fingerprint of a version 1 project that finds two different light fields of its name."""

LOADED: WeakKeyDictionary[LightField, "Project"] = WeakKeyDictionary()
"""The project behind each light field that `lfviewer.load` made from one."""


@dataclass(frozen=True)
class Project:
    """The settings of every stage of the pipeline. Change one with `dataclasses.replace`.

    `edits.zones` mirrors the layers that are plain tones for a depth range: set either.
    """

    source: Path | None
    """None is the built-in sample."""
    orientation: Orientation | None = None
    edits: Edits = field(default_factory=Edits)
    camera: Camera = field(default_factory=Camera)
    """In the disparities and axes of the edited light field."""
    layers: tuple[Layer, ...] = ()
    """From the bottom up."""
    depth: Asset | None = None
    """The user's own disparity map of the source's centre view, in place of the estimate."""
    fingerprint: str | None = None
    """Of the source's files. None takes whatever is at `source`."""
    orientation_chosen: bool = False
    """Whether the user set the orientation, rather than leaving it to be detected."""
    revision: str | None = field(default=None, compare=False, repr=False)
    """Of the file that this was read from, so that a save can tell if another came between."""
    _mirrored: tuple[Zone, ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        layers = tuple(self.layers)
        if self.edits.zones != self._mirrored:
            layers = _with_zones(layers, self.edits.zones)
        zones = tuple(zone for layer in layers if (zone := layer.zone))
        edits = self.edits if zones == self.edits.zones else replace(self.edits, zones=zones)
        vars(self).update(layers=layers, edits=edits, _mirrored=zones)

    @classmethod
    def of(cls, lf: LightField, fingerprint: bool = True) -> "Project":
        """A new project on a light field from `load`, held to its files and its orientation."""
        if lf in LOADED:
            return LOADED[lf]
        if (origin := lf.origin) is None:
            raise InputError("a project needs a light field that was read from a file: save it")
        return cls(
            origin.path.absolute(),
            origin.orientation,
            fingerprint=formats.fingerprint(origin.path) if fingerprint else None,
            orientation_chosen=origin.orientation_reason == formats.CHOSEN,
        )

    @property
    def paintings(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.paint]

    @property
    def unfinished(self) -> list[Paint]:
        """The paintings on show that have views left to paint."""
        shown = (layer.paint for layer in self.layers if layer.is_active)
        return [paint for paint in shown if paint and not paint.complete]

    @property
    def covering_paint(self) -> Paint | None:
        """The painting on top, if it hides all else and is in the present frame."""
        active = [layer for layer in self.layers if layer.is_active]
        if not (active and (paint := active[-1].paint) and paint.views and active[-1].is_opaque):
            return None
        then, now = (paint.made_with.frame, paint.orientation), (self.edits.frame, self.orientation)
        return paint if then == now else None

    @property
    def assets(self) -> list[Asset]:
        painted = (layer.paint.views for layer in self.layers if layer.paint)
        return list(dict.fromkeys(asset for asset in (self.depth, *painted) if asset))

    def relocated(self, source: Path) -> "Project":
        """With the source where the user says that it is. Its files must still be the same."""
        known = None if self.fingerprint == UNDECIDED else self.fingerprint
        return replace(self, source=source.absolute(), fingerprint=known)

    def with_layers(self, layers: Iterable[Layer]) -> "Project":
        return replace(self, layers=tuple(layers))

    def then(self, later: Edits) -> "Project":
        """With `later` edits on top, which speak of the light field that the project shows."""
        before = self.edits
        edits = before.rotated(90 * later.quarter_turns + later.straighten).cropped(later.crop)
        grid = later.grid or edits.grid
        if later.grid and edits.grid:
            grid = min(later.grid[0], edits.grid[0]), min(later.grid[1], edits.grid[1])
        (down, right), shift = edits.grid_shift, later.grid_shift
        layers = []
        if before.tone == NEUTRAL and all(layer.paint for layer in self.layers):
            edits = replace(edits, tone=later.tone)
        elif later.tone != NEUTRAL:
            layers.append(Layer(later.tone))
        for zone in later.zones:
            far, near = map(before.source_disparity, (zone.far, zone.near))
            layers.append(Layer.of_zone(Zone(far, near, zone.tone, zone.softness / before.scale)))
        edits = replace(
            edits,
            even_out=before.even_out or later.even_out,
            grid=grid,
            grid_shift=(down + shift[0], right + shift[1]),
            zero_plane=before.source_disparity(later.zero_plane),
            scale=before.scale * later.scale,
        )
        return replace(self, edits=edits).with_layers([*self.layers, *layers])

    def with_layer(self, old: Layer, new: Layer | None) -> "Project":
        """With `new` in the place of the very object `old`, or without that."""
        return self.with_layers(filter(None, (new if one is old else one for one in self.layers)))

    def with_painting(self, style: str | Asset, options: StyleOptions) -> "Project":
        """With a new layer on top, still to be painted from what the project now shows."""
        paint = Paint(style, options, self.edits, self.orientation)
        return self.with_layers([*self.layers, Layer.of_paint(paint)])

    def with_effect(self, old: Effect, new: Effect) -> "Project":
        """With `new` wherever the very object `old` is."""
        if not any(layer.effect is old for layer in self.layers):
            return self
        layers = (replace(one, effect=new) if one.effect is old else one for one in self.layers)
        return self.with_layers(layers)

    def with_paintings_hidden(self) -> "Project":
        layers = (replace(one, visible=False) if one.paint else one for one in self.layers)
        return self.with_layers(layers)

    def beneath(self, paint: Paint) -> "Project":
        """What was on the screen when `paint` was begun."""
        index = next(n for n, layer in enumerate(self.layers) if layer.effect is paint)
        below = self.with_layers(self.layers[:index])
        return replace(below, edits=paint.made_with, orientation=paint.orientation)

    def unedited(self) -> "Project":
        """The photograph in the same frame, so that before and after line up."""
        return replace(self, edits=self.edits.frame, layers=())

    def applied_to(self, other: "Project") -> "Project":
        """`other` with these edits, tone layers and camera. Its depth and paintings stay.

        The depth map and a detected orientation belong to this project's own source.
        """
        tones = [layer for layer in self.layers if not layer.paint]
        result = replace(other, edits=replace(self.edits, zones=()), camera=self.camera)
        result = result.with_layers([*other.paintings, *tones])
        is_own = other.fingerprint == self.fingerprint or other.source == self.source
        if is_own and self.fingerprint in (None, other.fingerprint):
            return replace(result, orientation=self.orientation, depth=other.depth or self.depth)
        return replace(result, orientation=self.orientation) if self.orientation_chosen else result


def _with_zones(layers: tuple[Layer, ...], zones: tuple[Zone, ...]) -> tuple[Layer, ...]:
    """Zones that stay keep their places, and new or changed ones go on top of any painting."""
    waiting, kept = list(zones), list[Layer]()
    for layer in layers:
        if layer.zone and layer.zone in waiting:
            kept += map(Layer.of_zone, waiting[: (at := waiting.index(layer.zone)) + 1])
            del waiting[: at + 1]
        elif not layer.zone:
            kept.append(layer)
    return (*kept, *map(Layer.of_zone, waiting))


def is_present(path: Path) -> bool:
    """A scene within an archive counts as present when the archive is."""
    try:
        return path.exists() or any(parent.is_file() for parent in path.parents)
    except OSError:  # such as another user's home folder
        return False
