"""Runs a stylisation or the training of a style network, and shows it as it goes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from lfviewer.gui import dialogs
from lfviewer.gui.model import engines
from lfviewer.gui.model.fallback import on_any_device
from lfviewer.gui.model.notices import Notice, failure_notice
from lfviewer.gui.model.results import Result, Run
from lfviewer.gui.model.state import State
from lfviewer.gui.preferences import with_newest
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.gui.widgets.basics import throttled
from lfviewer.jobs import Job, Progress
from lfviewer.style.download import DownloadError
from lfviewer.style.paintings import NETWORK_SUFFIX, SUFFIXES
from lfviewer.style.progress import StyleProgress

_NETWORK_KINDS = {"Style network": (NETWORK_SUFFIX,)}
_UPDATE_MS = 300


class Styling(QObject):
    def __init__(self, state: State, tasks: Tasks, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._tasks, self._window = state, tasks, window
        self._task: Task | None = None
        self._losses: list[float] = []
        self._superseded: Result | None = None
        self._resumed: Result | None = None
        self._unshown: Callable[[], None] | None = None
        self._publish_soon = throttled(self, _UPDATE_MS, self._publish)
        state.watch(self._abandon, "source")
        state.watch(self._follow_pause, "paused")

    def start(self) -> None:
        """A run with the settings of one that was stopped carries on from where that one got."""
        state = self._state
        lf, options, style = state.edited, state.style_options, state.style
        disparity = state.depth.disparity if state.depth and state.depth_is_final else None
        record = partial(engines.project.Stylisation, style, options, state.applied)
        stopped = state.resumable and state.resumable.stylisation
        resume = (stopped.views, stopped.finished) if stopped else None
        task = self._run(
            "Stylising",
            lambda: engines.style.stylize_job(lf, style, options, disparity, resume=resume),
            lambda _: state.notify(Notice("All views are painted.")),
        )
        self._resumed = state.resumable
        task.progressed.connect(partial(self._note_views, record))

    def train(self) -> None:
        painting, options = self._state.painting, self._state.style_options
        vgg_file = options.vgg_file if options.vgg == "vgg16" else None
        suggestion = Path.home() / f"{Path(painting).stem}{NETWORK_SUFFIX}"
        path = dialogs.choose_output(self._window, "Save the network", suggestion, _NETWORK_KINDS)
        if path:
            job = partial(_train_job, painting, path, vgg_file)
            self._run("Training", lambda: on_any_device(job), self._use_network)

    def stop(self) -> None:
        self._tasks.cancel(self._task)

    def choose_painting(self) -> None:
        if path := self._choose("Choose a painting", {"Pictures": SUFFIXES}):
            recent = with_newest(self._state.recent_paintings, path)
            self._state.change(recent_paintings=recent, painting=recent[0])

    def choose_network(self) -> None:
        if path := self._choose("Choose a style network", _NETWORK_KINDS):
            self._use_network(path)

    def choose_vgg_file(self) -> None:
        """Cancelling goes back to the model hub's weights."""
        path = self._choose("Choose VGG’s weights", {"Weights": (".safetensors", ".pth", ".bin")})
        options = replace(self._state.style_options, vgg_file=str(path) if path else None)
        self._state.change(style_options=options)

    def remove_result(self) -> None:
        doomed, explanation = self._state.result, "It cannot be brought back with Undo."
        if doomed and dialogs.ask(self._window, "Remove this stylisation?", explanation, "Remove"):
            self._state.change(results=tuple(r for r in self._state.results if r is not doomed))

    def _choose(self, title: str, kinds: dialogs.Kinds) -> Path | None:
        recent = self._state.recent_paintings
        folder = Path(recent[0]).parent if recent else Path.home()
        return dialogs.choose_file(self._window, title, folder, kinds)

    def _use_network(self, path: Path) -> None:
        recent = with_newest(self._state.recent_networks, path)
        options = replace(self._state.style_options, method="network")
        self._state.change(recent_networks=recent, network=recent[0], style_options=options)

    def _run(
        self, title: str, make_job: Callable[[], Job[Any]], succeeded: Callable[[Any], object]
    ) -> Task:
        self._losses = []
        fail = partial(self._fail, title)
        task = self._task = self._tasks.start(title, make_job, succeeded, fail, has_long_steps=True)
        task.progressed.connect(self._note_loss)
        task.ended.connect(self._end)
        self._state.change(run=Run(title), paused=False, losses=(), notice=None)
        return task

    def _follow_pause(self) -> None:
        if self._task:
            self._task.hold("paused", self._state.paused)

    def _fail(self, title: str, error: Exception) -> None:
        notice = failure_notice(title, error)
        if isinstance(error, DownloadError):
            notice = replace(notice, remedy=("Choose File…", self.choose_vgg_file))
        self._state.notify(notice)

    def _note_loss(self, progress: Progress) -> None:
        if loss := getattr(progress, "loss", None):
            self._losses.append(loss)
        self._publish_soon()

    def _note_views(self, record: Callable[..., Any], progress: Progress) -> None:
        if isinstance(progress, StyleProgress) and (progress.changed or self._unshown):
            self._unshown = partial(self._show_views, record, progress)

    def _show_views(self, record: Callable[..., Any], progress: StyleProgress) -> None:
        latest = record(progress.field.views, progress.finished)
        outdone = [self._superseded]
        # A stopped result holds unfinished paint too, so it stays until this run has got further.
        if self._resumed and latest.finished.sum() > self._resumed.stylisation.finished.sum():
            outdone.append(self._resumed)
        results = [result for result in self._state.results if result not in outdone]
        result = self._superseded = Result(latest, progress.field.with_views(progress.field.views))
        self._state.change(results=(*results, result), shows_result=True)

    def _publish(self) -> None:
        show, self._unshown = self._unshown, None
        if show:
            show()
        if self._task:
            progress = self._task.progress
            run = Run(progress.stage or self._task.title, getattr(progress, "seconds_left", None))
            self._state.change(run=run, losses=tuple(self._losses))

    def _end(self) -> None:
        self._publish()
        self._task = self._superseded = self._resumed = None
        self._state.change(run=None, paused=False)

    def _abandon(self) -> None:
        self.stop()
        self._unshown, self._losses = None, []
        self._state.change(losses=())


def _train_job(painting: str, path: Path, vgg_file: str | None, device: str | None) -> Job[Path]:
    return engines.training.train_style_job(
        painting, path, overwrite=True, vgg_file=vgg_file, device=device
    )
