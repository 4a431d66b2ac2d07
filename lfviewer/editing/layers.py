"""Layers: each lays one effect on the picture beneath it, through a mask."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

import numpy as np

from lfviewer.cache import content_key
from lfviewer.editing.edits import NEUTRAL, Edits, Tone, Zone
from lfviewer.errors import check_range
from lfviewer.geometry.depth_map import DepthRange
from lfviewer.lightfield import Orientation, ViewIndex
from lfviewer.style.options import StyleOptions
from lfviewer.style.progress import StyleProgress

PAINT_SOFTNESS = 0.05


@dataclass(frozen=True)
class Asset:
    """A large array that never changes. Assets compare by `key`, the hash of their content."""

    array: np.ndarray = field(compare=False, repr=False)
    key: str

    @classmethod
    def of(cls, array: np.ndarray) -> "Asset":
        return cls(array, content_key(array))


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


Effect = Tone | Paint


@dataclass(frozen=True)
class Layer:
    effect: Effect
    mask: DepthRange | None = None
    """In the source's disparities, so that no other edit changes what it selects."""
    opacity: float = 1.0
    keep_colours: bool = False
    """Take only the change of brightness from the effect."""
    visible: bool = True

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
        if not (isinstance(self.effect, Tone) and self.mask):
            return None
        zone = Zone(self.mask.far, self.mask.near, self.effect, self.mask.softness)
        return zone if self == Layer.of_zone(zone) else None

    @property
    def paint(self) -> Paint | None:
        return self.effect if isinstance(self.effect, Paint) else None

    @property
    def name(self) -> str:
        if self.paint:
            return self.paint.name
        kind = type(self.effect).__name__
        return f"{kind} at {self.mask.far:.2f} to {self.mask.near:.2f}" if self.mask else kind

    @property
    def is_active(self) -> bool:
        """Whether it can change a pixel."""
        return self.visible and self.opacity > 0 and self.effect != NEUTRAL

    @property
    def weight(self) -> float:
        """The share of the effect's own pixels, which may have been thinned when painted."""
        thinned = min(self.paint.options.strength, 1) if self.paint else 1
        return self.opacity / max(thinned, 1e-3)

    @property
    def is_opaque(self) -> bool:
        return self.weight == 1 and not (self.mask or self.keep_colours)
