"""Layers: each lays one effect on the picture beneath it, through a mask."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal, get_args
from uuid import uuid4

import cv2
import numpy as np

from lfviewer.cache import content_key
from lfviewer.editing.edits import NEUTRAL, Edits, Tone, Zone
from lfviewer.errors import InputError, check_range
from lfviewer.geometry.depth_map import DepthRange
from lfviewer.lightfield import Orientation, ViewIndex
from lfviewer.pixels import to_float, to_integer
from lfviewer.style.options import StyleOptions
from lfviewer.style.progress import StyleProgress

PAINT_SOFTNESS = 0.05
WIDEST_FEATHER = 100

Correction = Literal["shift", "set", "plane", "smooth"]


@dataclass(frozen=True)
class Asset:
    """A large array that never changes. Assets compare by `key`, the hash of their content."""

    array: np.ndarray = field(compare=False, repr=False)
    key: str

    @classmethod
    def of(cls, array: np.ndarray) -> "Asset":
        return cls(array, content_key(array))


@dataclass(frozen=True)
class Selection:
    """A mask of the source's centre view, as uint8 (height, width). It follows its surfaces."""

    pixels: Asset
    feather: float = 0.0
    """The pixels of the source over which its outline fades, on either side."""

    def __post_init__(self) -> None:
        check_range("feather", self.feather, 0, WIDEST_FEATHER)
        if self.pixels.array.ndim != 2 or self.pixels.array.dtype != np.uint8:
            raise InputError("a selection is a (height, width) array of uint8")

    @classmethod
    def of(cls, weights: np.ndarray, feather: float = 0.0) -> "Selection":
        """From (height, width) booleans, numbers in 0..1, or levels of 8 or 16 bits."""
        return cls(Asset.of(to_integer(mask_weights(weights))), feather)

    @property
    def weights(self) -> np.ndarray:
        """float32 in 0..1, feathered. Never change it."""
        return _feathered(self)


def mask_weights(mask: np.ndarray) -> np.ndarray:
    """A user's mask as float32."""
    is_levels = mask.dtype in (np.uint8, np.uint16) and mask.max(initial=0) > 1
    weights = to_float(mask) if is_levels else mask.astype(np.float32, copy=False)
    if weights.ndim != 2 or not (weights.size and weights.min() >= 0 and weights.max() <= 1):
        raise InputError("a mask is a (height, width) array of booleans, or of numbers from 0 to 1")
    return weights


@lru_cache(maxsize=8)  # kept on each selection, the undo history would hold them all
def _feathered(selection: Selection) -> np.ndarray:
    weights, feather = to_float(selection.pixels.array), selection.feather
    return cv2.GaussianBlur(weights, (0, 0), feather / 2).clip(0, 1) if feather else weights


Mask = DepthRange | Selection


def centre_weights(mask: Mask | None, disparity: np.ndarray) -> np.ndarray:
    """Any mask as float32 weights of the source's centre view, whose `disparity` is given."""
    if mask is None:
        return np.ones_like(disparity)
    return mask.weights if isinstance(mask, Selection) else mask.weights(disparity)


@dataclass(frozen=True)
class Removal:
    """Puts what lies behind the selected object in its place, in the views and in the depth."""


@dataclass(frozen=True)
class DepthCorrection:
    """Moves the depth nearer by `amount`, sets it to that, fits a plane, or smooths it so widely.

    Disparities and pixels are the source's.
    """

    method: Correction = "shift"
    amount: float = 0.0

    def __post_init__(self) -> None:
        if self.method not in (methods := get_args(Correction)):
            raise InputError(f"depth is corrected by {', '.join(methods)}, not {self.method!r}")
        limits = (0, WIDEST_FEATHER) if self.method == "smooth" else (-1000, 1000)
        check_range("a depth correction's amount", self.amount, *limits)


@dataclass(frozen=True)
class Paint:
    """Painted views, in the frame and with the tone that the picture had when they were made."""

    style: str | Asset
    """A built-in style's name, the path of a painting or a style network, or pixels."""
    options: StyleOptions
    """A look among them is in the pixels, as in a version 1 file. See `Layer.of_paint`."""
    made_with: Edits
    orientation: Orientation | None
    views: Asset | None = None
    """None until the painting has begun."""
    finished: frozenset[ViewIndex] = frozenset()
    """The views that will not change again."""
    complete: bool = False

    @property
    def name(self) -> str:
        style = Path(self.style).stem if isinstance(self.style, str) else "Painting"
        method = self.options.method
        return f"{style}, {method}" + f", {self.options.quality}" * (method != "network")

    def finished_mask(self, grid: tuple[int, ...]) -> np.ndarray:
        marks = [view in self.finished for view in np.ndindex(grid[:2])]
        return np.array(marks, bool).reshape(grid[:2])

    def drafted(self, progress: StyleProgress) -> "Paint":
        """As far as a run has got. It shares the run's buffer, so it is only for showing."""
        views = Asset(progress.field.views, uuid4().hex)
        return self.with_views(views, progress.finished, progress.field.valid)

    def with_views(self, views: Asset, finished: np.ndarray, valid: np.ndarray) -> "Paint":
        done = frozenset((row, col) for row, col in np.argwhere(finished).tolist())
        return replace(self, views=views, finished=done, complete=bool(finished[valid].all()))


Effect = Tone | Paint | Removal | DepthCorrection


@dataclass(frozen=True)
class Layer:
    effect: Effect
    mask: Mask | None = None
    """In the source's pixels and disparities, so that no other edit changes what it selects."""
    opacity: float = 1.0
    keep_colours: bool = False
    """Take only the change of brightness from the effect."""
    visible: bool = True
    title: str = ""
    """The user's own name for it."""

    def __post_init__(self) -> None:
        check_range("opacity", self.opacity, 0, 1)

    @classmethod
    def of_zone(cls, zone: Zone) -> "Layer":
        return cls(zone.tone, DepthRange(zone.far, zone.near, zone.softness))

    @classmethod
    def of_paint(cls, paint: Paint) -> "Layer":
        """The layer takes over the part of the paint's options that needs no repainting."""
        options, ends = paint.options, paint.options.depth_range
        plain = replace(
            options, strength=max(options.strength, 1.0), keep_colours=False, depth_range=None
        )
        mask = None
        if ends:
            far, near = np.clip(ends, -1e6, 1e6).tolist()
            to_source = paint.made_with.source_disparity
            mask = DepthRange(
                to_source(far), to_source(near), PAINT_SOFTNESS / paint.made_with.scale
            )
        opacity = min(options.strength, 1.0)
        return cls(replace(paint, options=plain), mask, opacity, options.keep_colours)

    @property
    def zone(self) -> Zone | None:
        """This layer as `Edits` would hold it, if it is a plain tone for a depth range."""
        if not (isinstance(self.effect, Tone) and isinstance(self.mask, DepthRange)):
            return None
        zone = Zone(self.mask.far, self.mask.near, self.effect, self.mask.softness)
        return zone if self == Layer.of_zone(zone) else None

    @property
    def paint(self) -> Paint | None:
        return self.effect if isinstance(self.effect, Paint) else None

    @property
    def retouches(self) -> bool:
        """Whether it changes the scene itself, and so acts before all tones and paintings."""
        return isinstance(self.effect, Removal | DepthCorrection)

    @property
    def is_bare_selection(self) -> bool:
        return self.mask is not None and self.effect == NEUTRAL

    @property
    def name(self) -> str:
        if self.title or self.paint:
            return self.title or self.effect.name  # type: ignore[union-attr]
        kinds = {Tone: "Adjustment", Removal: "Removal", DepthCorrection: "Depth"}
        kind = "Selection" if self.is_bare_selection else kinds[type(self.effect)]
        if isinstance(self.mask, DepthRange):
            return f"{kind} at {self.mask.far:.2f} to {self.mask.near:.2f}"
        return kind

    @property
    def is_active(self) -> bool:
        """Whether it can change a pixel or the depth."""
        is_idle = self.effect in (NEUTRAL, DepthCorrection()) or (
            self.effect == Removal() and not self.mask
        )
        return self.visible and self.opacity > 0 and not is_idle

    @property
    def weight(self) -> float:
        """The share of the effect's own pixels, which may have been thinned when painted."""
        thinned = min(self.paint.options.strength, 1) if self.paint else 1
        return self.opacity / max(thinned, 1e-3)

    @property
    def is_opaque(self) -> bool:
        return self.weight == 1 and not (self.mask or self.keep_colours)
