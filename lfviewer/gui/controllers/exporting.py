"""Asks where an export should go, and writes it in the background."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from lfviewer.editing.project import Project
from lfviewer.export import PICTURE, Export
from lfviewer.gui import dialogs
from lfviewer.gui.controllers.documents import Documents
from lfviewer.gui.controllers.styling import Styling
from lfviewer.gui.model.arrays import view_size
from lfviewer.gui.model.state import Mode, State, remember
from lfviewer.gui.model.work import Notice
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.pipeline import Pipeline


class Exporting:
    def __init__(
        self, state: State, tasks: Tasks, documents: Documents, styling: Styling, window: QWidget
    ) -> None:
        self._state, self._tasks, self._window = state, tasks, window
        self._documents, self._styling = documents, styling
        self._started: list[Task] = []
        self._scale: int | None = None

    def export(self, export: Export) -> None:
        question = "The painting is not finished.", "It must be, before it can be exported."
        if self._must_wait(export) and not dialogs.ask(
            self._window, *question, "Finish and Export"
        ):
            return
        if not (scale := self._choose_scale(export)):
            return
        folders = self._state.preferences.export_folders
        suggestion = self._documents.suggest_output(export.ending)
        folder = next(filter(Path.is_dir, map(Path, folders())), suggestion.parent)
        path = dialogs.choose_output(
            self._window,
            f"Export {export.title}",
            folder / suggestion.name,
            export.kinds,
            partial(export.rename, **self._options(export)),
        )
        if path:
            remember(folders, path.absolute().parent, most=1)
            self.write(export, path, scale)

    def write(self, export: Export, path: Path, scale: int = 1) -> None:
        """What is on the screen now, once it is finished. It replaces whatever is at `path`."""
        work = self._state.work
        start = partial(self._start, export, path, scale, self._options(export), work.pipeline())
        self._styling.finish(start) if self._must_wait(export) else start(work.project())

    def may_be_cut_short(self) -> bool:
        """Whether no export is running, or the user gives up those that are."""
        question, explanation = "Quit before the export is done?", "Nothing of it will be kept."
        return not (self._unfinished() or self._styling.waiting) or bool(
            dialogs.ask(self._window, question, explanation, "Quit")
        )

    def _choose_scale(self, export: Export) -> int | None:
        """Only the camera's still picture comes in sizes. The last choice is offered again."""
        work = self._state.work
        if export is not PICTURE or self._state.canvas.mode() is Mode.VIEW:
            return 1
        lf, usual = work.pipeline().outline, self._scale or work.camera().scale
        scale = dialogs.choose_scale(self._window, view_size(lf), usual)
        self._scale = scale or self._scale
        return scale

    def _must_wait(self, export: Export) -> bool:
        return export.shows_views and bool(self._state.work.project().unfinished)

    def _start(
        self,
        export: Export,
        path: Path,
        scale: int,
        options: dict[str, Any],
        opened: Pipeline,
        project: Project,
    ) -> None:
        pipeline = opened.with_project(project)
        inputs: Any = pipeline.changed(
            camera=replace(pipeline.camera, scale=scale, **export.camera)
        )
        if export.compares:
            compared = self._compared(pipeline)
            inputs, options["labels"] = [*compared.values()], [*compared] * (len(compared) > 1)
        task = self._tasks.start(
            f"Exporting {path.name}",
            partial(export.write_job, inputs, path, True, **options),
            lambda written: self._state.notice.set(Notice(f"Exported {written}")),
            uses_networks=True,
        )
        self._started = [*self._unfinished(), task]

    def _options(self, export: Export) -> dict[str, Any]:
        """Those set in the panels, and those that the canvas implies."""
        canvas, chosen = self._state.canvas, self._state.export_options[export]
        mode = canvas.mode()
        implied = {
            "peaking": canvas.peaking() and mode is Mode.REFOCUS,
            "view": canvas.view() if mode is Mode.VIEW else None,
        }
        options = {one.name: implied[one.name] for one in export.options if one.name in implied}
        return options | {name: value() for name, value in chosen.items()}

    def _compared(self, pipeline: Pipeline) -> dict[str, Pipeline]:
        project = pipeline.project
        compared = {"Original": pipeline.with_project(project.unedited())}
        hidden = [n for n in project.paintings if not n.visible and n.paint and n.paint.complete]
        if hidden and self._state.check.includes_hidden():
            layers = [replace(n, visible=n is hidden[-1]) if n.paint else n for n in project.layers]
            compared[f"{hidden[-1].name} (hidden)"] = pipeline.changed(layers=layers)
        if compared["Original"].views_key != pipeline.views_key:
            shown = [layer.name for layer in project.paintings if layer.is_active]
            compared[shown[-1] if shown else "Edited"] = pipeline
        return compared

    def _unfinished(self) -> list[Task]:
        return [t for t in self._tasks.running if t in self._started and not t.cancelled]
