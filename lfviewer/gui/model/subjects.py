"""Making pictures of a light field as edited, also before the edits have reached its views.

All here but `Subject.after` and `Subject.before` runs on worker threads.
"""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from lfviewer.editing.edits import WHOLE_PICTURE, Edits, Tone
from lfviewer.focus.camera import Camera
from lfviewer.geometry.warping import Offset
from lfviewer.gui.model import engines
from lfviewer.gui.model.arrays import view_size
from lfviewer.gui.model.fallback import is_gpu_full
from lfviewer.gui.model.state import State
from lfviewer.gui.model.viewport import Size
from lfviewer.lightfield import LightField

if TYPE_CHECKING:
    from lfviewer.focus.renderer import FocusRenderer, Frame

_KEPT_RENDERERS = 2


@dataclass(frozen=True, eq=False)
class Subject:
    """A light field, and the edits that each picture made of it still needs."""

    lf: LightField
    disparity: np.ndarray | None
    edits: Edits = field(default_factory=Edits)

    @classmethod
    def after(cls, state: State) -> "Subject":
        if state.is_settled:
            return cls(state.shown, state.depth.disparity if state.depth else None)
        crop = WHOLE_PICTURE if state.cropping else state.edits.crop
        disparity = state.source_depth.disparity if state.source_depth else None
        return cls(state.source, disparity, replace(state.edits, crop=crop))

    @classmethod
    def before(cls, state: State) -> "Subject":
        """The source, framed as the edits frame it so that both sides of the divider line up."""
        disparity = state.source_depth.disparity if state.source_depth else None
        framing_only = replace(state.edits, tone=Tone(), zones=(), even_out=False)
        return cls(state.source, disparity, framing_only)

    @property
    def is_finished(self) -> bool:
        return self.edits == Edits()

    @property
    def size(self) -> Size:
        if self.is_finished:
            return view_size(self.lf)
        height, width = engines.editing.Framing(self.lf, self.edits).view_shape
        return width, height

    def view(self, offset: Offset) -> np.ndarray:
        """The view nearest to `offset` from the centre of the edited grid."""
        if self.is_finished:
            return self.lf.views[self.lf.nearest_valid(*np.add(self.lf.centre, offset).tolist())]
        framing = engines.editing.Framing(self.lf, self.edits)
        grid = np.array(framing.grid)
        row, col = np.rint(grid // 2 + offset).clip(0, grid - 1).astype(int).tolist()
        source_view = self.lf.views[framing.source_view((row, col))]
        return self.develop(source_view, framing.camera((row, col)))

    def own_camera(self, camera: Camera) -> Camera:
        """A camera on the edited light field, as one on `lf`."""
        if self.is_finished:
            return camera
        carried = engines.document.carry_camera(camera, self.edits, Edits())
        middle = engines.editing.Framing(self.lf, self.edits).centre_camera
        return replace(carried, viewpoint=tuple(np.add(carried.viewpoint, middle)))

    def develop(self, picture: np.ndarray, seen_from: Offset = (0, 0)) -> np.ndarray:
        if self.is_finished:
            return picture
        return engines.editing.edit_picture(picture, self.lf, self.edits, self.disparity, seen_from)


class Photographer:
    """Refocuses subjects, with a renderer kept ready for each of the last two light fields."""

    def __init__(self) -> None:
        self.moved_to_cpu = False
        self._renderers: dict[LightField, tuple[FocusRenderer, np.ndarray | None]] = {}

    def shoot(self, subject: Subject, camera: Camera, preview: bool = False) -> "Frame":
        try:
            return self._shoot(subject, camera, preview)
        except RuntimeError as error:
            if self.moved_to_cpu or not is_gpu_full(error):
                raise
        self.moved_to_cpu = True
        self._renderers.clear()
        return self._shoot(subject, camera, preview)

    def _shoot(self, subject: Subject, camera: Camera, preview: bool) -> "Frame":
        frame = self._renderer(subject).render(subject.own_camera(camera), preview)
        return replace(frame, image=subject.develop(frame.image))

    def _renderer(self, subject: Subject) -> "FocusRenderer":
        renderer, disparity = self._renderers.pop(subject.lf, (None, None))
        if renderer is None:
            engines.load("network")
            device = "cpu" if self.moved_to_cpu else None
            renderer = engines.renderer.FocusRenderer(subject.lf, device)
        if disparity is not subject.disparity:
            renderer.set_disparity(subject.disparity)
        self._renderers[subject.lf] = renderer, subject.disparity
        if len(self._renderers) > _KEPT_RENDERERS:
            del self._renderers[next(iter(self._renderers))]
        return renderer
