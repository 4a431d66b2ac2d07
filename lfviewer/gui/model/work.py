"""The open document, and what the pipeline has made of it so far."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lfviewer.editing.edits import Edits, Tone
from lfviewer.editing.layers import Layer, Paint
from lfviewer.editing.project import Project
from lfviewer.errors import LfviewerError, is_out_of_memory
from lfviewer.focus.camera import Camera
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.gui.model.observable import Binding, Value, together, watch
from lfviewer.lightfield import LightField
from lfviewer.pipeline import Pipeline

if TYPE_CHECKING:
    from lfviewer.editing.document import Document

NOTHING = LightField(np.zeros((1, 1, 1, 1, 3), np.uint8))
"""Stands in until a light field is open."""

_EDIT_NAMES = {
    "quarter_turns": "Rotate",
    "even_out": "Even Out Views",
    "straighten": "Straighten",
    "grid": "Angular Crop",
    "grid_shift": "Angular Crop",
    "zero_plane": "Zero Plane",
    "crop": "Crop",
    "scale": "Resize",
}


@dataclass(frozen=True)
class Notice:
    """What the window tells the user in passing."""

    text: str
    is_failure: bool = False
    details: str = ""
    remedy: tuple[str, Callable[[], None]] | None = None
    """A button's words, and what it does."""


def failure_notice(activity: str, error: BaseException) -> Notice:
    """Our own errors speak for themselves. Any other is a fault, and keeps its traceback."""
    if isinstance(error, LfviewerError):
        return Notice(str(error), is_failure=True)
    activity = activity or "Background work"
    if is_out_of_memory(error):
        return Notice(f"{activity} needs more memory than is free.", is_failure=True)
    cause = str(error).partition("\n")[0] or type(error).__name__
    return Notice(f"{activity} failed: {cause}", True, "".join(traceback.format_exception(error)))


@dataclass(frozen=True)
class Status:
    name: str = ""
    modified: bool = False
    undo_label: str | None = None
    redo_label: str | None = None


class OpenWork:
    """`project`, `edits` and `camera` read and write the document, each change as an undo step."""

    def __init__(self, notify: Callable[[Notice], object]) -> None:
        self._notify = notify
        self.document: Document | None = None
        self.status = Value(Status())
        self.pipeline = Value(Pipeline(NOTHING))
        """On the document's project."""
        self.draft = Value[tuple[Paint, Paint] | None](None)
        """A painting of the project, and how far its run has got."""
        self.dragging = Value(False)
        self.arriving = Value[np.ndarray | None](None)
        """The centre view of a light field that is still being read."""

        self.source_range = Value((-1.0, 1.0))
        self.estimating_depth = Value(False)
        self.shown = Value(NOTHING)
        """The edited views. They and `depth` catch up with the project after a drag."""
        self.depth = Value[DepthMap | None](None)

        project = self.pipeline.through(lambda pipeline: pipeline.project)
        self.project = replace(project, set=self.change)
        self.edits: Binding[Edits] = replace(self.project.field("edits"), set=self._edit)
        self.camera: Binding[Camera] = self.project.field("camera")
        self.loaded = self.pipeline.through(lambda pipeline: pipeline.loaded)
        self.source = self.pipeline.through(lambda pipeline: pipeline.source)
        watch(lambda: None if self.dragging() else self.end_drag(), self.dragging)

    @property
    def on_screen(self) -> Pipeline:
        """With the paint of a run under way, which only the screen may see."""
        pipeline, draft = self.pipeline(), self.draft()
        return pipeline.with_effect(*draft) if draft else pipeline

    @property
    def is_open(self) -> bool:
        return self.document is not None and self.arriving() is None

    @property
    def is_settled(self) -> bool:
        """Whether the views have caught up with the project."""
        return self.is_open and self.on_screen.known_light_field is self.shown()

    @property
    def depth_is_final(self) -> bool:
        return bool((depth := self.depth()) and depth.final)

    @property
    def focus_range(self) -> tuple[float, float]:
        far, near = map(self.edits().edited_disparity, self.source_range())
        return far, near

    def open(self, document: "Document", pipeline: Pipeline) -> None:
        with together():
            self.document = document
            self.pipeline.set(pipeline)
            self.shown.set(pipeline.known_light_field or pipeline.source)
            for stale in (self.draft, self.depth, self.arriving):
                stale.set(None)
            self.dragging.set(False)
            self.publish()

    def change(self, project: Project, label: str = "", dragging: bool = False) -> None:
        if self.document and project != self.project():
            if self._fitting(lambda: self.pipeline().with_project(project)):
                label = label or _name_step(self.project(), project)
                self.document.change(project, label, dragging or self.dragging())
            self.publish()

    def amend(self, change: Callable[[Project], Project]) -> None:
        self._do(lambda document: document.amend(change))

    def undo(self) -> None:
        self._do(lambda document: document.undo())

    def redo(self) -> None:
        self._do(lambda document: document.redo())

    def end_drag(self) -> None:
        self._do(lambda document: document.end_drag())

    def publish(self) -> None:
        """Tell the watchers what the document now is."""
        if document := self.document:
            known = document.path or document.project.source
            name = known.name if known else "Sample"
            status = Status(name, document.modified, document.undo_label, document.redo_label)
            with together():
                self.pipeline.set(self.pipeline().with_project(document.project))
                self.status.set(self.status() if status == self.status() else status)

    def _do(self, act: Callable[["Document"], None]) -> None:
        if self.document:
            act(self.document)
            self.publish()

    def _edit(self, edits: Edits) -> None:
        if edited := self._fitting(lambda: self.pipeline().edited(edits)):
            self.change(edited.project)

    def _fitting(self, make: Callable[[], Pipeline]) -> Pipeline | None:
        try:
            pipeline = make()
            if pipeline.edits.frame != self.edits().frame or pipeline.source is not self.source():
                pipeline.check_size()
        except LfviewerError as error:
            self._notify(Notice(f"That edit cannot be made: {error}.", is_failure=True))
            return None
        return pipeline


def _name_step(before: Project, after: Project) -> str:
    """What the Undo menu calls the step from one to the other."""
    for name, text in _EDIT_NAMES.items():
        if getattr(before.edits, name) != getattr(after.edits, name):
            return text
    if before.edits.tone != after.edits.tone:
        return _changed_field(before.edits.tone, after.edits.tone)
    if before.sharpening != after.sharpening:
        return "Sharpening"
    if before.layers != after.layers:
        return _name_layer_step(before.layers, after.layers)
    return "Focus" if replace(before.camera, focus=after.camera.focus) == after.camera else "Camera"


def _name_layer_step(before: tuple[Layer, ...], after: tuple[Layer, ...]) -> str:
    for old, new in zip(before, after, strict=False):
        if type(old.effect) is type(new.effect) is Tone and old.effect != new.effect:
            return _changed_field(old.effect, new.effect)
        if old != new:
            return f"Layer {_changed_field(old, new)}"
    return "Layers"


def _changed_field(before: object, after: object) -> str:
    name = next(name for name, value in vars(after).items() if value != getattr(before, name))
    return name.replace("_", " ").title()
