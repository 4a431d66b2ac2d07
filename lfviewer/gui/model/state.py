"""What the window shows beside the document. Pixels are (x, y) and views are (row, col)."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import TYPE_CHECKING, Any

import numpy as np

from lfviewer.editing.edits import WHOLE_PICTURE
from lfviewer.editing.layers import Removal
from lfviewer.export import EXPORTS
from lfviewer.focus.aperture import viewpoint_limits
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.warping import Offset
from lfviewer.gui.model.arrays import Picture, view_size
from lfviewer.gui.model.crop import CropState
from lfviewer.gui.model.depth_pictures import DepthLayer, DepthPicture
from lfviewer.gui.model.layers import LayerState
from lfviewer.gui.model.levels import Clipping
from lfviewer.gui.model.observable import Binding, Value, together, watch
from lfviewer.gui.model.viewport import Point, Viewport
from lfviewer.gui.model.work import NOTHING, Notice, OpenWork
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pipeline import Pipeline
from lfviewer.style.options import StyleOptions
from lfviewer.style.paintings import builtin_networks, builtin_styles

if TYPE_CHECKING:
    from lfviewer.focus.renderer import Frame
    from lfviewer.style.evaluation import Evaluation


class Mode(Enum):
    REFOCUS = "Refocus"
    VIEW = "View"
    DEPTH = "Depth"
    ST_ARRAY = "st-array"
    UV_ARRAY = "uv-array"


class Tool(Enum):
    CROP = "Crop"
    WHITE_BALANCE = "White Balance"
    OBJECT = "Object"
    BRUSH = "Brush"
    DEPTH_RANGE = "Depth Range"
    DEPTH_PICKER = "Pick Depth"


MASK_TOOLS = Tool.OBJECT, Tool.BRUSH, Tool.DEPTH_RANGE


class CanvasState:
    """How one canvas looks at the work, and the picture that it has."""

    def __init__(self, work: OpenWork) -> None:
        self._work = work
        self.mode = Value(Mode.REFOCUS)
        self.view = Value[ViewIndex]((0, 0))
        self.viewport = Value(Viewport())
        self.pin = Value((0, 0))
        """Where the crosshair rests while there is no `pointer` on the picture."""
        self.pointer = Value[tuple[int, int] | None](None)
        self.divider = Value[float | None](None)
        self.tool = Value[Tool | None](None)
        self.cropping = self.using(Tool.CROP)
        self.peaking, self.shows_epis = Value(False), Value(True)
        self.shows_clipped = {end: Value(False) for end in Clipping}
        self.compares_engines = Value(False)

        self.picture = Value(Picture(NOTHING.views[0, 0], (1, 1)))
        self.frame: Value[Frame | None] = Value(None)
        self.agreement = Value[tuple[float, float] | None](None)
        """PSNR and SSIM between the two engines."""
        self.mosaic = Value(NOTHING.views[0, 0])
        watch(lambda: None if self.takes_tools else self.tool.set(None), self.mode)

    def using(self, tool: Tool) -> Binding[bool]:
        """Whether `tool` is in hand. Taking it up puts down any other."""
        held = self.tool.through(lambda now: now is tool, lambda _, on: tool if on else None)

        def take(on: bool) -> None:
            with together():
                held.set(on)
                if on and not self.takes_tools:
                    self.mode.set(Mode.REFOCUS)

        return replace(held, set=take)

    @property
    def takes_tools(self) -> bool:
        """Wrong depth is best selected on the depth map."""
        is_for_depth = self.is_selecting or self.tool() is Tool.DEPTH_PICKER
        return self.mode() in (Mode.REFOCUS, Mode.VIEW, *[Mode.DEPTH] * is_for_depth)

    @property
    def is_selecting(self) -> bool:
        return self.tool() in MASK_TOOLS

    @property
    def pivot(self) -> float:
        """The disparity that stands still as the `viewpoint` moves."""
        return self._work.camera().focus * (self.mode() is Mode.REFOCUS)

    @property
    def photograph(self) -> np.ndarray | None:
        """The pixels on show, without marks or what is being cropped away. A depth map is none."""
        picture = self.picture()
        if self.mode() is Mode.DEPTH:
            return None
        if self.divider() == 1 and picture.before is not None:
            return picture.before
        pixels = picture.pixels if picture.unmarked is None else picture.unmarked
        if not self.cropping():
            return pixels
        edges = np.multiply(self._work.edits().crop, pixels.shape[1::-1] * 2)
        (left, top), (right, bottom) = edges[:2].astype(int), np.ceil(edges[2:]).astype(int)
        return pixels[top:bottom, left:right]

    @property
    def viewpoint(self) -> Offset:
        """Where the picture is seen from."""
        mode, lf = self.mode(), self._work.shown()
        if mode is Mode.REFOCUS:
            row, col = np.clip(self._work.camera().viewpoint, *viewpoint_limits(lf)).tolist()
            return row, col
        return lf.offset(self.view()) if mode in (Mode.VIEW, Mode.ST_ARRAY) else (0, 0)

    @property
    def aligned_with(self) -> Offset:
        """The view whose pixels line up with the picture's. A moved camera pivots on its focus."""
        return (0, 0) if self.mode() is Mode.REFOCUS else self.viewpoint

    @property
    def nearest_view(self) -> ViewIndex:
        lf = self._work.shown()
        return lf.nearest_valid(*np.add(lf.centre, self.viewpoint).tolist())

    @property
    def picture_fits_field(self) -> bool:
        """Whether the picture's pixels are those of the views, as the crosshair needs."""
        fits = self.picture().size == view_size(self._work.shown())
        return self._work.is_open and fits and not self.cropping()

    @property
    def crosshair(self) -> tuple[int, int]:
        return self.within_view(self.pointer() or self.pin())

    def within_view(self, pixel: tuple[int, int]) -> tuple[int, int]:
        (x, y), (width, height) = pixel, view_size(self._work.shown())
        return min(max(x, 0), width - 1), min(max(y, 0), height - 1)

    def tilt_at(self, pixel: tuple[int, int]) -> float:
        """How much nearer the focus plane is at `pixel` than in the middle of the picture."""
        across, down = 2 * np.add(pixel, 0.5) / view_size(self._work.shown()) - 1
        return float(np.dot(self._work.camera().tilt, (down, across)))

    def disparity_at(self, pixel: tuple[int, int]) -> float | None:
        work = self._work
        if (depth := work.depth()) is None:
            return None
        return depth.along_ray(
            self.within_view(pixel), self.viewpoint, work.focus_range, self.pivot
        )

    def set_focus(self, focus: float, dragging: bool = False) -> None:
        """Views and their grid look the same at any focus, so the picture turns to refocusing."""
        project = self._work.project()
        with together():
            self.mode.set(Mode.DEPTH if self.mode() is Mode.DEPTH else Mode.REFOCUS)
            camera = replace(project.camera, focus=focus)
            self._work.change(replace(project, camera=camera), dragging=dragging)

    def show_view(self, row: float, col: float) -> None:
        with together():
            self.view.set(self._work.shown().nearest_valid(row, col))
            self.mode.set(Mode.VIEW)

    def step_view(self, down: int, right: int) -> None:
        """Show the next valid view in one direction, across any gap in a sparse grid."""
        here = self.nearest_view
        steps = np.argwhere(self._work.shown().valid) - here
        ahead = steps[steps @ (down, right) > 0]
        step = ahead[np.square(ahead).sum(axis=1).argmin()] if len(ahead) else (0, 0)
        self.show_view(*np.add(here, step).tolist())

    def zoom(self, factor: float, anchor: Point | None = None) -> None:
        self.viewport.set(self.viewport().zoomed(self.picture().size, factor, anchor))

    def fit(self) -> None:
        self.viewport.set(self.viewport().fitted())

    def adapt_to(self, lf: LightField, earlier: LightField) -> None:
        """Keep the view and the crosshair, if they still mean the same."""
        if lf.grid != earlier.grid or not lf.valid[self.view()]:
            self.view.set(lf.reference_view)
        if lf.view_shape != earlier.view_shape:
            self.pin.set((lf.view_shape[1] // 2, lf.view_shape[0] // 2))

    def reset(self) -> None:
        """For another light field."""
        for stale in (self.frame, self.agreement, self.divider):
            stale.set(None)
        self.tool.set(None)
        self.mode.set(Mode.REFOCUS)
        self.fit()
        self.adapt_to(self._work.shown(), NOTHING)


class DepthState:
    def __init__(self) -> None:
        self.layer, self.least_confidence = Value(DepthLayer.DEPTH), Value(0.0)
        self.in_metres = Value(False)
        self.of_shown = Value[DepthMap | None](None)
        """A fresh estimate from the edited or painted views, to compare with the project's."""
        self.picture = Value[DepthPicture | None](None)


@dataclass(frozen=True)
class RunStatus:
    """Of a stylisation or a training that is under way."""

    stage: str
    seconds_left: float | None = None


class StyleState:
    """The next stylisation, and the one under way."""

    def __init__(self) -> None:
        self.painting = Value(next(iter(builtin_styles()), ""))
        self.network = Value(next(iter(builtin_networks()), ""))
        self.options = Value(StyleOptions())
        self.wants_eta, self.eta = Value(False), Value[float | None](None)
        self.run, self.paused = Value[RunStatus | None](None), Value(False)
        self.losses = Value[tuple[float, ...]](())

    @property
    def chosen(self) -> str:
        return self.network() if self.options().method == "network" else self.painting()


class CheckState:
    def __init__(self) -> None:
        self.wants_original, self.original = Value(False), Value[LightField | None](None)
        """The unedited views, in the frame of the edited ones."""
        self.evaluation: Value[Evaluation | None] = Value(None)
        self.shows_heat_map, self.includes_hidden = Value(True), Value(False)


class Preferences:
    """What the next launch remembers."""

    def __init__(self) -> None:
        self.recent_files, self.recent_paintings, self.recent_networks, self.export_folders = (
            Value[tuple[str, ...]](()) for _ in range(4)
        )
        self.device, self.selection_model = (Value[tuple[str, ...]](()) for _ in range(2))
        """Each holds the one chosen, if any."""


class State:
    def __init__(self) -> None:
        self.notice = Value[Notice | None](None)
        self.work = OpenWork(self.notice.set)
        self.canvas = CanvasState(self.work)
        self.crop, self.layers = CropState(self.work), LayerState(self.work)
        self.depth, self.style, self.check = DepthState(), StyleState(), CheckState()
        self.preferences = Preferences()
        self.devices = Value[dict[str, str]]({})
        """The labels of those that work, once they have been probed."""
        self.export_options: dict[Any, dict[str, Binding[Any]]] = {
            export: {one.name: Value(one.default) for one in export.options if one.label}
            for export in EXPORTS
        }

    @property
    def on_canvas(self) -> Pipeline:
        """What the picture shows: the work, but for what the tool in hand needs to see."""
        pipeline = self.work.on_screen
        if self.canvas.cropping():
            return pipeline.edited(replace(pipeline.edits, crop=WHOLE_PICTURE))
        if self.canvas.is_selecting:
            return pipeline.with_project(self.layers.with_object_back(pipeline.project))
        return pipeline

    @property
    def tool_changes_picture(self) -> bool:
        is_removal = self.layers.layer().effect == Removal()
        return self.canvas.cropping() or (self.canvas.is_selecting and is_removal)

    @property
    def device(self) -> str | None:
        """Where networks run. A GPU chosen at an earlier launch may have gone since."""
        return next((n for n in self.preferences.device() if n in ("cpu", *self.devices())), None)


def remember(recent: Binding[tuple[str, ...]], path: object, most: int = 8) -> None:
    recent.set(tuple(dict.fromkeys((str(path), *recent())))[:most])
