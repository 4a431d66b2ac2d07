"""Making pictures of a light field as edited, also before the edits have reached its views.

All here but `Subject.after` and `Subject.before` runs on worker threads.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from lfviewer.editing.edits import WHOLE_PICTURE, Edits, Tone
from lfviewer.focus.camera import Camera
from lfviewer.geometry.warping import Offset
from lfviewer.gui.model import engines
from lfviewer.gui.model.arrays import view_size
from lfviewer.gui.model.state import State
from lfviewer.gui.model.viewport import Size
from lfviewer.lightfield import LightField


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
