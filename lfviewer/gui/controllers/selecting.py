"""Finds the objects that the user clicks, and reads and writes masks."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from lfviewer.editing.layers import Mask, Selection
from lfviewer.export.targets import mask_job
from lfviewer.formats.images import SUFFIXES
from lfviewer.gui import dialogs
from lfviewer.gui.model.layers import BLANK
from lfviewer.gui.model.observable import watch
from lfviewer.gui.model.state import State, Tool, remember
from lfviewer.gui.model.work import Notice, failure_notice
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.jobs import Job
from lfviewer.pipeline import Pipeline
from lfviewer.pipeline.selecting import NO_MODEL, Model, finder_job, selection_job, shown_mask
from lfviewer.selection.combining import Combine

if TYPE_CHECKING:
    from lfviewer.selection.objects import Box, ObjectFinder

_SAME_SPOT = 3
_IMPORT = "Import Mask"


@dataclass(frozen=True)
class Prompt:
    """In the source's pixels."""

    pixel: tuple[int, int] | None
    box: "Box | None"
    how: Combine


@dataclass(frozen=True)
class _Answer:
    prompt: Prompt
    before: Mask | None
    rank: int
    after: Mask | None = None


class Selecting(QObject):
    """Clicks wait their turn while the model is fetched and the picture encoded."""

    def __init__(self, state: State, tasks: Tasks, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._layers, self._tasks, self._window = state, state.layers, tasks, window
        self._task: Task | None = None
        self._finder: ObjectFinder | None = None
        self._made_for: Hashable = None
        self._has_model = True
        self._waiting: list[tuple[Prompt, int]] = []
        self._last: _Answer | None = None
        self._worker = tasks.latest("Selecting", self._take)
        watch(self._forget_clicks, state.work.loaded)
        scene = state.work.pipeline.through(lambda pipeline: pipeline.depth_key)
        watch(
            self._prepare, state.canvas.tool, state.layers.index, scene, state.work.estimating_depth
        )

    def ask(self, prompt: Prompt) -> None:
        self._waiting.append((prompt, self._layers.place))
        self._prepare()

    def choose_model(self) -> None:
        """Cancelling goes back to the model hub's weights."""
        folder = dialogs.choose_folder(self._window, "Choose SAM 2.1’s folder", Path.home())
        self._state.preferences.selection_model.set((str(folder),) if folder else ())
        self._state.notice.set(None)
        self._has_model, self._made_for = True, None
        self._prepare()

    def import_mask(self) -> None:
        state, layers = self._state, self._layers
        path = dialogs.choose_file(
            self._window, "Import a mask", self._folder(), {"Masks": SUFFIXES}
        )
        pipeline = layers.beneath

        def take(selection: Selection) -> None:
            if state.work.loaded() is not pipeline.loaded:
                return
            if state.canvas.is_selecting:
                how = layers.combine()
                layers.select(how(layers.weights(layers.mask(), how), selection.weights), _IMPORT)
            else:
                layers.add(replace(BLANK, mask=selection), _IMPORT)

        if path:
            job = partial(selection_job, pipeline, path)
            self._tasks.start("Importing the mask", job, take, uses_networks=True)

    def export_mask(self) -> None:
        mask, kinds = self._layers.mask(), {"PNG": (".png",)}
        path = dialogs.choose_output(
            self._window, "Export the mask", self._folder() / "mask.png", kinds
        )
        if path and mask:
            remember(self._state.preferences.export_folders, path.parent)
            self._tasks.start(
                "Exporting the mask",
                partial(_export_job, self._layers.beneath, mask, path),
                lambda _: self._state.notice.set(Notice(f"Saved {path.name}")),
                uses_networks=True,
            )

    def _folder(self) -> Path:
        return Path(next(iter(self._state.preferences.export_folders()), Path.home()))

    def _prepare(self) -> None:
        state, beneath = self._state, self._layers.beneath
        if not (self._waiting or state.canvas.tool() is Tool.OBJECT):
            return
        if state.work.estimating_depth():
            self._layers.model_status.set("Waiting for the depth map…")
        elif (wanted := (beneath.depth_key, self._model)) != self._made_for:
            self._tasks.cancel(self._task)
            self._made_for, self._finder = wanted, None
            self._layers.model_status.set("Getting ready…")
            job = partial(finder_job, beneath, self._model)
            self._task = self._tasks.start(
                "Finding objects", job, self._keep, self._fail, uses_networks=True
            )
            self._task.withdrawn.connect(lambda: self._go_without(NO_MODEL))
        else:
            self._serve()

    @property
    def _model(self) -> Model:
        return self._has_model and next(iter(self._state.preferences.selection_model()), None)

    def _keep(self, finder: "ObjectFinder") -> None:
        self._finder = finder
        if self._has_model and not finder.encoded:  # the job's remark has said why
            notice = self._state.notice()
            self._explain(notice.text if notice else NO_MODEL)
            self._made_for = self._layers.beneath.depth_key, False
        self._serve()

    def _fail(self, error: Exception) -> None:
        notice = failure_notice("Finding objects", error)
        if self._has_model:
            self._go_without(f"{notice.text}. {NO_MODEL}")
        else:
            self._forget_clicks()
            self._state.canvas.tool.set(None)
            self._state.notice.set(notice)

    def _go_without(self, reason: str) -> None:
        self._explain(reason)
        self._made_for = None
        self._prepare()

    def _explain(self, reason: str) -> None:
        self._has_model = False
        self._state.notice.set(Notice(reason, remedy=("Choose Folder…", self.choose_model)))

    def _serve(self) -> None:
        layers, finder, last = self._layers, self._finder, self._last
        if finder:
            layers.model_status.set("" if finder.encoded else "No model: by depth alone")
        # A click was meant for the layer that was current then.
        self._waiting = [one for one in self._waiting if one[1] == layers.place]
        if not (finder and self._waiting) or self._worker.busy:
            return
        prompt, _ = self._waiting.pop(0)
        asked = _Answer(prompt, layers.mask(), 0)
        if last and last.after == layers.mask() and _is_repeat(prompt, last.prompt):
            asked = replace(last, rank=last.rank + 1)
        start, place = layers.weights(asked.before, prompt.how), layers.place
        find = partial(finder.find, asked.prompt.pixel, prompt.box, start, prompt.how, asked.rank)
        self._worker.submit(partial(_answered, find, asked, (place, layers.mask())))

    def _take(self, result: tuple[np.ndarray, _Answer, Hashable]) -> None:
        (weights, asked, asked_of), layers = result, self._layers
        if asked_of == (layers.place, layers.mask()):
            layers.select(weights, "Select Object")
            self._last = replace(asked, after=layers.mask())
        self._serve()

    def _forget_clicks(self) -> None:
        self._tasks.cancel(self._task)
        self._waiting, self._last, self._finder, self._made_for = [], None, None, None
        self._worker.discard()


def _is_repeat(prompt: Prompt, earlier: Prompt) -> bool:
    if not (prompt.pixel and earlier.pixel and prompt.how is earlier.how):
        return False
    return bool(np.abs(np.subtract(prompt.pixel, earlier.pixel)).max() <= _SAME_SPOT)


def _answered(
    find: "partial[np.ndarray]", asked: _Answer, asked_of: Hashable
) -> tuple[np.ndarray, _Answer, Hashable]:
    return find(), asked, asked_of


def _export_job(pipeline: Pipeline, mask: Mask, path: Path) -> Job[Path]:
    yield from pipeline.source_disparity_job()
    return (yield from mask_job(pipeline, shown_mask(pipeline, mask), path, overwrite=True))
