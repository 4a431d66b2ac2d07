"""A project: a source light field and all that the user has done with it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from weakref import WeakKeyDictionary

from lfviewer import formats
from lfviewer.editing.edits import NEUTRAL, Edits, Tone, Zone
from lfviewer.editing.framing import Framing
from lfviewer.editing.layers import Asset, DepthCorrection, Effect, Layer, Paint, Selection
from lfviewer.editing.sharpening import Sharpening
from lfviewer.errors import FileError, InputError
from lfviewer.focus.camera import Camera
from lfviewer.geometry.depth_map import DepthRange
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
    grid: tuple[int, int] | None = None
    """The source's rows and columns, where the user has overruled their detection."""
    sharpening: Sharpening = field(default_factory=Sharpening)
    """Of the camera's pictures. The views stay as they are."""
    revision: str | None = field(default=None, compare=False, repr=False)
    """Of the file that this was read from, so that a save can tell if another came between."""
    _mirrored: tuple[Zone, ...] = field(default=(), compare=False, repr=False)

    _fingerprinted: Path | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self._fingerprinted not in (None, self.source):  # given another light field
            vars(self)["fingerprint"] = None
        layers = tuple(self.layers)
        if self.edits.zones != self._mirrored:
            layers = _with_zones(layers, self.edits.zones)
        zones = tuple(zone for layer in layers if (zone := layer.zone))
        edits = self.edits if zones == self.edits.zones else replace(self.edits, zones=zones)
        vars(self).update(layers=layers, edits=edits, _mirrored=zones, _fingerprinted=self.source)

    @classmethod
    def of(cls, lf: LightField, fingerprint: bool = True) -> "Project":
        """A new project on a light field from `load`, held to its files and its orientation."""
        if lf in LOADED:
            return LOADED[lf]
        if (origin := lf.origin) is None:
            raise InputError("a project needs a light field that was read from a file: save it")
        chosen = origin.orientation_reason == formats.CHOSEN
        path, grid = origin.path.absolute(), origin.given_grid
        project = cls(path, origin.orientation, orientation_chosen=chosen, grid=grid)
        return project.with_fingerprint() if fingerprint else project

    @property
    def paintings(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.paint]

    @property
    def retouches(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.is_active and layer.retouches]

    @property
    def has_own_depth(self) -> bool:
        """Whether an estimate from the views would not be this project's depth."""
        return bool(self.depth or self.retouches)

    @property
    def pixel_layers(self) -> list[Layer]:
        """Those that show in the views."""
        active = (layer for layer in self.layers if layer.is_active)
        return [layer for layer in active if not isinstance(layer.effect, DepthCorrection)]

    @property
    def selections(self) -> list[Selection]:
        return [layer.mask for layer in self.layers if isinstance(layer.mask, Selection)]

    @property
    def unfinished(self) -> list[Paint]:
        """The paintings on show that have views left to paint."""
        shown = (layer.paint for layer in self.layers if layer.is_active)
        return [paint for paint in shown if paint and not paint.complete]

    @property
    def covering_paint(self) -> Paint | None:
        """The painting on top, if it hides all else and is in the present frame."""
        active = self.pixel_layers
        if not (active and (paint := active[-1].paint) and paint.views and active[-1].is_opaque):
            return None
        then, now = (paint.made_with.frame, paint.orientation), (self.edits.frame, self.orientation)
        return paint if then == now else None

    @property
    def assets(self) -> list[Asset]:
        painted = (layer.paint.views for layer in self.layers if layer.paint)
        masks = (selection.pixels for selection in self.selections)
        return list(dict.fromkeys(asset for asset in (self.depth, *painted, *masks) if asset))

    def paint_needs_depth(self, framing: Framing) -> bool:
        """To carry it to views from other places than the painted ones."""
        paints = [layer.paint for layer in self.pixel_layers if layer.paint]
        return any(
            paint.made_with.frame != Edits()
            if paint.orientation != self.orientation
            else not Framing(framing.source, paint.made_with).has_views_of(framing)
            for paint in paints
        )

    def reoriented(self, orientation: Orientation) -> "Project":
        """With the grid read as the user says.

        Reversing both axes negates every disparity, so the settings follow, at the rows' reversal.
        """
        project = replace(self, orientation=orientation, orientation_chosen=True)
        if self.depth or orientation.reverse_rows == (self.orientation or orientation).reverse_rows:
            return project
        camera, (bottom, right) = self.camera, self.camera.tilt
        camera = replace(camera, focus=0 - camera.focus, tilt=(0 - bottom, 0 - right))
        edits = replace(self.edits, zero_plane=0 - self.edits.zero_plane)
        return replace(project, edits=edits, camera=camera).with_layers(map(_negated, self.layers))

    def with_fingerprint(self) -> "Project":
        if self.source and not self.fingerprint:
            with suppress(FileError):  # the work is worth keeping even if its source is away
                return replace(self, fingerprint=formats.fingerprint(self.source))
        return self

    def relocated(self, source: Path) -> "Project":
        """With the source where the user says that it is. Its files must still be the same."""
        known = None if self.fingerprint == UNDECIDED else self.fingerprint
        return replace(self, source=source.absolute(), fingerprint=known, _fingerprinted=None)

    def with_layers(self, layers: Iterable[Layer]) -> "Project":
        return replace(self, layers=tuple(layers))

    def then(self, later: Edits, frame: Edits) -> "Project":
        """In another `frame`, with the tones of `later` on top of what the project shows."""
        before = self.edits
        even_out = before.even_out or later.even_out
        edits = replace(frame, even_out=even_out, tone=before.tone, zones=before.zones)
        layers = []
        if before.tone == NEUTRAL and all(layer.paint for layer in self.layers):
            edits = replace(edits, tone=later.tone)
        elif later.tone != NEUTRAL:
            layers.append(Layer(later.tone))
        for zone in later.zones:
            far, near = map(before.source_disparity, (zone.far, zone.near))
            layers.append(Layer.of_zone(Zone(far, near, zone.tone, zone.softness / before.scale)))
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
        # A zone that has since been named or masked anew is still there, and must not come twice.
        is_recast = any(isinstance(one.effect, Tone) and not one.zone for one in below.layers)
        zones = below.edits.zones if is_recast else paint.made_with.zones
        return replace(
            below, edits=replace(paint.made_with, zones=zones), orientation=paint.orientation
        )

    def unedited(self) -> "Project":
        """The photograph in the same frame, so that before and after line up."""
        return replace(self, edits=self.edits.frame, layers=(), sharpening=Sharpening())

    def applied_to(self, other: "Project") -> "Project":
        """`other` with these edits, tone layers, camera and sharpening.

        Its depth, paintings and selections stay. This project's depth map, selections, retouching
        and detected orientation belong to its own source.
        """
        is_own = (
            bool(other.fingerprint) and other.fingerprint == self.with_fingerprint().fingerprint
        )
        kept = [layer for layer in other.layers if layer.paint or _is_of_one_scene(layer)]
        given = [
            one for one in self.layers if not one.paint and (is_own or not _is_of_one_scene(one))
        ]
        result = replace(other, edits=replace(self.edits, zones=()), camera=self.camera)
        layers = [*(layer for layer in kept if layer not in given), *given]
        result = replace(result, sharpening=self.sharpening).with_layers(layers)
        if (is_own or self.orientation_chosen) and not other.orientation_chosen:
            result = replace(result, orientation=self.orientation or other.orientation)
        return replace(result, depth=other.depth or self.depth) if is_own else result


def _is_of_one_scene(layer: Layer) -> bool:
    return layer.retouches or isinstance(layer.mask, Selection)


def _negated(layer: Layer) -> Layer:
    if isinstance(mask := layer.mask, DepthRange):
        layer = replace(layer, mask=replace(mask, far=-mask.near, near=-mask.far))
    if isinstance(effect := layer.effect, DepthCorrection) and effect.method in ("shift", "set"):
        layer = replace(layer, effect=replace(effect, amount=0 - effect.amount))
    return layer


def _with_zones(layers: tuple[Layer, ...], zones: tuple[Zone, ...]) -> tuple[Layer, ...]:
    """Zones of the same range keep their places, and new ones go on top of any painting."""
    waiting, kept = list(map(Layer.of_zone, zones)), list[Layer]()
    for layer in layers:
        masks = [one.mask for one in waiting]
        if not layer.zone:
            kept.append(layer)
        elif layer.mask in masks:
            kept += waiting[: (count := masks.index(layer.mask) + 1)]
            del waiting[:count]
    return (*kept, *waiting)


def is_present(path: Path) -> bool:
    """A scene within an archive counts as present when the archive is."""
    try:
        return path.exists() or any(parent.is_file() for parent in path.parents)
    except OSError:  # such as another user's home folder
        return False
