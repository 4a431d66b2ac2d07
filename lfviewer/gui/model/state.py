"""Everything that the window shows, in one place and free of Qt."""

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import TYPE_CHECKING

import numpy as np

from lfviewer.editing.edits import Edits, Tone
from lfviewer.export import DisplayName, Route
from lfviewer.focus.aperture import viewpoint_limits
from lfviewer.focus.camera import Camera
from lfviewer.geometry.warping import Offset
from lfviewer.gui.model import probe
from lfviewer.gui.model.arrays import Picture, view_size
from lfviewer.gui.model.depth_layers import DepthLayer, DepthPicture
from lfviewer.gui.model.notices import Notice
from lfviewer.gui.model.observable import Observable
from lfviewer.gui.model.results import Result, Run
from lfviewer.gui.model.viewport import Point, Viewport
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.style.options import StyleOptions
from lfviewer.style.paintings import builtin_networks, builtin_styles

if TYPE_CHECKING:
    from lfviewer.depth.estimate import DepthMap
    from lfviewer.focus.renderer import Frame
    from lfviewer.style.evaluation import Evaluation

NOTHING = LightField(np.zeros((1, 1, 1, 1, 3), np.uint8))
"""Stands in until a light field is open."""

SHOWN = ("edited", "results", "shows_result")
"""The values to watch for a change of `State.shown`."""


class Mode(Enum):
    REFOCUS = "Refocus"
    VIEW = "View"
    DEPTH = "Depth"
    ST_ARRAY = "st-array"
    UV_ARRAY = "uv-array"


@dataclass(frozen=True)
class ExportOptions:
    route: Route = "double-snake"
    compensate: bool = False
    two_results: bool = False
    display: DisplayName = "portrait"


@dataclass(eq=False)
class State(Observable):
    """Read and changed on the GUI thread only. Pixels are (x, y) and views are (row, col)."""

    # The document.
    name: str = ""
    source: LightField = NOTHING
    edits: Edits = field(default_factory=Edits)
    camera: Camera = field(default_factory=Camera)
    results: tuple[Result, ...] = ()
    modified: bool = False
    undo_label: str | None = None
    redo_label: str | None = None

    # What is worked out from it.
    source_range: tuple[float, float] = (-1.0, 1.0)
    source_depth: "DepthMap | None" = None
    estimating_depth: bool = False
    depth_is_final: bool = False
    applied: Edits = field(default_factory=Edits)
    """The edits that `edited` and `depth` have. They catch up with `edits` after a drag."""
    edited: LightField = NOTHING
    depth: "DepthMap | None" = None
    shown_depth: "DepthMap | None" = None
    """A fresh estimate from the edited or painted views, to compare with `depth`."""

    # How the user looks at it.
    mode: Mode = Mode.REFOCUS
    view: ViewIndex = (0, 0)
    viewport: Viewport = field(default_factory=Viewport)
    pin: tuple[int, int] = (0, 0)
    """Where the crosshair rests while there is no `pointer` on the picture."""
    pointer: tuple[int, int] | None = None
    divider: float | None = None
    dragging: bool = False
    cropping: bool = False
    adjusts_zone: bool = False
    peaking: bool = False
    shows_epis: bool = True
    shows_result: bool = True
    shows_heat_map: bool = True
    in_metres: bool = False
    compares_engines: bool = False
    depth_layer: DepthLayer = DepthLayer.DEPTH
    least_confidence: float = 0.0

    # The next stylisation, and the one under way.
    painting: str = field(default_factory=lambda: next(iter(builtin_styles()), ""))
    network: str = field(default_factory=lambda: next(iter(builtin_networks()), ""))
    style_options: StyleOptions = field(default_factory=StyleOptions)
    wants_forecast: bool = False
    forecast: float | None = None
    """In seconds."""
    run: Run | None = None
    paused: bool = False
    losses: tuple[float, ...] = ()
    evaluation: "Evaluation | None" = None
    export_options: ExportOptions = field(default_factory=ExportOptions)

    # What is on the screen.
    arriving: np.ndarray | None = None
    """The centre view of a light field that is still being read."""
    picture: Picture = field(default_factory=lambda: Picture(NOTHING.views[0, 0], (1, 1)))
    frame: "Frame | None" = None
    agreement: tuple[float, float] | None = None
    """PSNR and SSIM between the two engines."""
    mosaic: np.ndarray = field(default_factory=lambda: NOTHING.views[0, 0])
    depth_picture: DepthPicture | None = None
    notice: Notice | None = None
    recent_files: tuple[str, ...] = ()
    recent_paintings: tuple[str, ...] = ()
    recent_networks: tuple[str, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.source is not NOTHING and self.arriving is None

    @property
    def is_settled(self) -> bool:
        """Whether the views have caught up with the edits."""
        return self.is_open and self.applied == self.edits and not self.cropping

    @property
    def fitting_results(self) -> list[Result]:
        """Those painted with the present edits. The last is the one on show."""
        return [result for result in self.results if result.stylisation.edits == self.applied]

    @property
    def result(self) -> Result | None:
        fitting = self.fitting_results
        return fitting[-1] if fitting and self.shows_result else None

    @property
    def shown(self) -> LightField:
        return self.result.lf if self.result else self.edited

    @property
    def original(self) -> LightField:
        """What `shown` is compared with: the views before painting, or else before editing."""
        same_framing = replace(self.applied, tone=Tone(), zones=(), even_out=False) == Edits()
        return self.source if same_framing and not self.result else self.edited

    @property
    def style(self) -> str:
        return self.network if self.style_options.method == "network" else self.painting

    @property
    def resumable(self) -> Result | None:
        """An unfinished result that has the settings now chosen."""
        for result in self.fitting_results:
            settings = result.stylisation.style, result.stylisation.options
            if settings == (self.style, self.style_options) and not result.is_complete:
                return result
        return None

    @property
    def focus_range(self) -> tuple[float, float]:
        far, near = map(self.edits.edited_disparity, self.source_range)
        return far, near

    @property
    def viewpoint(self) -> Offset:
        """Where the picture is seen from."""
        if self.mode is Mode.REFOCUS:
            row, col = np.clip(self.camera.viewpoint, *viewpoint_limits(self.edited)).tolist()
            return row, col
        return self.edited.offset(self.view) if self.mode in (Mode.VIEW, Mode.ST_ARRAY) else (0, 0)

    @property
    def aligned_with(self) -> Offset:
        """The view whose pixels line up with the picture's. A moved camera pivots on its focus."""
        return (0, 0) if self.mode is Mode.REFOCUS else self.viewpoint

    @property
    def nearest_view(self) -> ViewIndex:
        return self.edited.nearest_valid(*np.add(self.edited.centre, self.viewpoint).tolist())

    @property
    def picture_fits_field(self) -> bool:
        """Whether the picture's pixels are those of the views, as the crosshair needs."""
        return self.is_open and not self.cropping and self.picture.size == view_size(self.edited)

    @property
    def crosshair(self) -> tuple[int, int]:
        return self.within_view(self.pointer or self.pin)

    def within_view(self, pixel: tuple[int, int]) -> tuple[int, int]:
        (x, y), (width, height) = pixel, view_size(self.edited)
        return min(max(x, 0), width - 1), min(max(y, 0), height - 1)

    def tilt_at(self, pixel: tuple[int, int]) -> float:
        return probe.tilt_at(self.camera, pixel, view_size(self.edited))

    def disparity_at(self, pixel: tuple[int, int]) -> float | None:
        if self.depth is None:
            return None
        pixel, pivot = self.within_view(pixel), self.camera.focus * (self.mode is Mode.REFOCUS)
        return probe.disparity_at(
            self.depth.disparity, pixel, self.viewpoint, self.focus_range, pivot
        )

    def set_focus(self, focus: float) -> None:
        """Views and their grid look the same at any focus, so the picture turns to refocusing."""
        mode = self.mode if self.mode is Mode.DEPTH else Mode.REFOCUS
        self.change(camera=replace(self.camera, focus=focus), mode=mode)

    def show_view(self, row: float, col: float) -> None:
        self.change(view=self.edited.nearest_valid(row, col), mode=Mode.VIEW)

    def step_view(self, down: int, right: int) -> None:
        """Show the next valid view in one direction, across any gap in a sparse grid."""
        here = self.nearest_view
        steps = np.argwhere(self.edited.valid) - here
        ahead = steps[steps @ (down, right) > 0]
        step = ahead[np.square(ahead).sum(axis=1).argmin()] if len(ahead) else (0, 0)
        self.show_view(*np.add(here, step).tolist())

    def show_result(self, result: Result) -> None:
        """It moves to the end, since a project renders its last. Edits and settings follow it."""
        options = result.stylisation.options
        self.change(
            results=(*(other for other in self.results if other is not result), result),
            shows_result=True,
            edits=result.stylisation.edits,
            style_options=options,
            **{"network" if options.method == "network" else "painting": result.stylisation.style},
        )

    def zoom(self, factor: float, anchor: Point | None = None) -> None:
        self.change(viewport=self.viewport.zoomed(self.picture.size, factor, anchor))

    def notify(self, notice: Notice) -> None:
        self.change(notice=notice)
