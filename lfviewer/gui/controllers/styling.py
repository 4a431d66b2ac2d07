"""Runs a stylisation or the training of a style network, and shows it as it goes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from lfviewer.editing.layers import Asset, Layer, Mask, Paint
from lfviewer.editing.project import Project
from lfviewer.errors import DownloadError, InputError
from lfviewer.gui import dialogs
from lfviewer.gui.model import lazy_modules
from lfviewer.gui.model.layers import BLANK
from lfviewer.gui.model.observable import together, watch
from lfviewer.gui.model.state import RunStatus, State, remember
from lfviewer.gui.model.work import Notice, failure_notice
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.gui.widgets.basics import throttled
from lfviewer.jobs import Job, Progress, with_cpu_fallback
from lfviewer.pipeline import Device, Pipeline
from lfviewer.pipeline.selecting import painting_layer
from lfviewer.style.options import StyleOptions
from lfviewer.style.paintings import NETWORK_SUFFIX, SUFFIXES
from lfviewer.style.progress import StyleProgress

Then = Callable[[], object]

_NETWORK_KINDS = {"Style network": (NETWORK_SUFFIX,)}
_UPDATE_MS = 300
_STEP = "Stylise"


class Styling(QObject):
    """A run writes into its own buffer. The document gets a copy at a save and at the end."""

    def __init__(self, state: State, tasks: Tasks, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._tasks, self._window = state, tasks, window
        self._work, self._style = work, style = state.work, state.style
        self._task: Task | None = None
        self._paint: Paint | None = None
        self._unshown: StyleProgress | None = None
        self._losses: list[float] = []
        self.waiting: list[tuple[Project, Callable[[Project], object]]] = []
        """The exports that need the painting to be finished."""
        self._publish_soon = throttled(self, _UPDATE_MS, self._publish)
        self._timer = tasks.latest("Timing", style.eta.set)
        watch(self._start_afresh, work.loaded)
        watch(self._stop_if_gone, work.project.field("layers"))
        watch(
            lambda: self._task.hold("paused", style.paused()) if self._task else None, style.paused
        )
        selection = state.layers.layer.through(lambda one: one.is_bare_selection and one.mask)
        watch(
            self._estimate_time,
            selection,
            style.wants_eta,
            style.options,
            work.shown,
            work.estimating_depth,
        )

    @property
    def selected(self) -> Layer | None:
        """The current layer if it is a painting, and otherwise the topmost one."""
        current, paintings = self._state.layers.current, self._work.project().paintings
        return current if current and current.paint else next(reversed(paintings), None)

    def start(self, instead: bool = False) -> None:
        """Paint the screen, or a selection that has no effect yet.

        `instead` of the selected painting, paint what is under it, through the same mask.
        """
        project, layers, earlier = self._work.project(), self._state.layers, self.selected
        below, above, look = project.layers, project.layers[:0], BLANK
        if instead and earlier:
            at, look = next(n for n, one in enumerate(below) if one is earlier), earlier
            below, above = (*below[:at], replace(earlier, visible=False)), below[at + 1 :]
        elif layers.layer().is_bare_selection:
            below, look, above = below[: layers.place], layers.layer(), below[layers.place + 1 :]
        try:
            beneath, style = self._work.pipeline().changed(layers=below), self._style
            paint = painting_layer(beneath, style.chosen, style.options(), look.mask).effect
        except InputError as error:
            self._state.notice.set(Notice(f"There is nothing to paint: {error}.", is_failure=True))
            return
        with together():
            new = replace(look, effect=paint, visible=True)
            self._work.change(project.with_layers([*below, new, *above]), _STEP)
            layers.index.set(len(below))
            self._state.canvas.tool.set(None)
        self._carry_on()

    def resume(self) -> None:
        if self.selected and self.selected.paint:
            self._run_painting(self.selected.paint)

    def finish(self, then: Callable[[Project], object]) -> None:
        """Paint all that is on show, and then hand over the project as it is now, finished."""
        self.waiting.append((self._work.project(), then))
        self._style.paused.set(False)
        self._carry_on()

    def stop(self) -> None:
        self._tasks.cancel(self._task)

    def keep_draft(self, then: Then) -> None:
        """Put the paint so far into the document, and then call `then`."""
        self._publish()
        if not (draft := self._work.draft()) or not (views := draft[1].views):
            then()
            return

        def kept(asset: Asset) -> None:
            if (now := self._work.draft()) and now[0] is draft[0]:
                self._replace_paint(replace(draft[1], views=asset), now[1] if self._task else None)
            then()

        self._tasks.call(lambda: Asset.of(views.array.copy()), kept)

    def train(self) -> None:
        painting, options = self._style.painting(), self._style.options()
        vgg_file = options.vgg_file if options.vgg == "vgg16" else None
        suggestion = Path.home() / f"{Path(painting).stem}{NETWORK_SUFFIX}"
        path = dialogs.choose_output(self._window, "Save the network", suggestion, _NETWORK_KINDS)
        if path:
            job, device = (
                partial(_train_job, painting, path, vgg_file),
                self._work.pipeline().device,
            )
            self._run("Training", partial(with_cpu_fallback, job, device), self._use_network)

    def choose_painting(self) -> None:
        if path := self._choose("Choose a painting", {"Pictures": SUFFIXES}):
            remember(self._state.preferences.recent_paintings, path)
            self._style.painting.set(str(path))

    def choose_network(self) -> None:
        if path := self._choose("Choose a style network", _NETWORK_KINDS):
            self._use_network(path)

    def choose_vgg_file(self) -> None:
        """Cancelling goes back to the model hub's weights."""
        path = self._choose("Choose VGG’s weights", {"Weights": (".safetensors", ".pth", ".bin")})
        self._style.options.field("vgg_file").set(str(path) if path else None)

    def _choose(self, title: str, kinds: dialogs.Kinds) -> Path | None:
        recent = self._state.preferences.recent_paintings()
        folder = Path(recent[0]).parent if recent else Path.home()
        return dialogs.choose_file(self._window, title, folder, kinds)

    def _use_network(self, path: Path) -> None:
        remember(self._state.preferences.recent_networks, path)
        self._style.network.set(str(path))
        self._style.options.field("method").set("network")

    def _carry_on(self) -> None:
        if self._style.run():
            return
        if unfinished := self._work.project().unfinished:
            self._run_painting(unfinished[0])
            return
        while self.waiting:
            project, then = self.waiting.pop(0)
            then(project)

    def _run_painting(self, paint: Paint) -> None:
        pipeline, self._paint = self._work.pipeline(), paint

        def done(finished: Paint) -> None:
            self._unshown = None
            self._replace_paint(finished, None)
            self._tasks.call(pipeline.discard_checkpoints)
            self._state.notice.set(Notice("All views are painted."))

        self._run("Stylising", partial(pipeline.paint_job, paint), done)

    def _replace_paint(self, new: Paint, draft: Paint | None) -> None:
        if old := self._paint:
            self._paint = new
            self.waiting = [(one.with_effect(old, new), then) for one, then in self.waiting]
            with together():
                self._work.amend(lambda project: project.with_effect(old, new))
                self._work.draft.set((new, draft) if draft else None)

    def _run(self, title: str, job: Callable[[], Job[Any]], done: Callable[[Any], object]) -> None:
        self._losses, fail = [], partial(self._fail, title)
        self._task = self._tasks.start(
            title, job, done, fail, uses_networks=True, has_long_steps=True
        )
        self._task.progressed.connect(self._note_progress)
        self._task.ended.connect(self._end)
        self._style.paused.set(False)
        self._state.notice.set(None)
        self._publish()

    def _fail(self, title: str, error: Exception) -> None:
        notice = failure_notice(title, error)
        if isinstance(error, DownloadError):
            notice = replace(notice, remedy=("Choose File…", self.choose_vgg_file))
        self._state.notice.set(notice)

    def _note_progress(self, progress: Progress) -> None:
        if loss := getattr(progress, "loss", None):
            self._losses.append(loss)
        if isinstance(progress, StyleProgress) and (progress.changed or self._unshown):
            self._unshown = progress
        self._publish_soon()

    def _publish(self) -> None:
        progress, self._unshown = self._unshown, None
        if progress and self._paint:
            self._work.draft.set((self._paint, self._paint.drafted(progress)))
        if self._task:
            latest = self._task.progress
            left = getattr(latest, "seconds_left", None)
            self._style.run.set(RunStatus(latest.stage or self._task.title, left))
            self._style.losses.set(tuple(self._losses))

    def _end(self) -> None:
        self._publish()
        self._task = None
        self.keep_draft(self._wind_up)

    def _wind_up(self) -> None:
        paint, self._paint = self._paint, None
        self._style.run.set(None)
        self._style.paused.set(False)
        is_blank = paint and not paint.views and self._holds(paint)
        if is_blank and self._work.status().undo_label == _STEP:
            self._work.undo()  # nothing came of it
        if paint and not paint.complete:
            self._drop_waiting()
        elif paint or self.waiting:
            self._carry_on()

    def _drop_waiting(self) -> None:
        if self.waiting and not self._state.notice():
            self._state.notice.set(Notice("Nothing was exported, as the painting was stopped."))
        self.waiting = []

    def _holds(self, paint: Paint) -> bool:
        return any(layer.effect is paint for layer in self._work.project().layers)

    def _stop_if_gone(self) -> None:
        if self._paint and not self._holds(self._paint):
            self.stop()

    def _start_afresh(self) -> None:
        self.stop()
        self._drop_waiting()
        self._paint, self._unshown, self._losses = None, None, []
        self._style.losses.set(())

    def _estimate_time(self) -> None:
        """The estimate times VGG once, so it waits until it is wanted and the processor is free."""
        work, style = self._work, self._style
        if style.wants_eta() and work.is_open and not (work.estimating_depth() or style.run()):
            layer = self._state.layers.layer()
            mask = layer.mask if layer.is_bare_selection else None
            self._timer.submit(partial(_estimate_seconds, work.pipeline(), style.options(), mask))
        else:
            self._timer.discard()
            style.eta.set(None)


def _estimate_seconds(pipeline: Pipeline, options: StyleOptions, mask: Mask | None) -> float:
    lazy_modules.load_networks()
    from lfviewer.style.estimate import estimate_seconds

    with suppress(InputError):  # an empty selection is refused when the run starts
        paint = painting_layer(pipeline, "", options, mask).paint
        pipeline = pipeline.changed(edits=paint.made_with) if paint else pipeline
    return estimate_seconds(pipeline.outline, options, pipeline.device)


def _train_job(painting: str, path: Path, vgg_file: str | None, device: Device) -> Job[Path]:
    from lfviewer.training.style import train_style_job

    return train_style_job(painting, path, overwrite=True, vgg_file=vgg_file, device=device)
