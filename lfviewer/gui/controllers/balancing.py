"""Sets the white balance from a spot that should be grey."""

from dataclasses import replace
from functools import partial

from lfviewer.editing.edits import Tone
from lfviewer.errors import InputError
from lfviewer.gui.model.observable import watch
from lfviewer.gui.model.state import Mode, State, Tool
from lfviewer.gui.model.work import Notice, failure_notice
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.pipeline import white_balance_job

_STEP = "White Balance"


class Balancing:
    def __init__(self, state: State, tasks: Tasks) -> None:
        self._state, self._tasks = state, tasks
        self._task: Task | None = None
        # An answer is for the project and the tone that were asked about.
        watch(lambda: tasks.cancel(self._task), state.work.loaded, state.layers.index)

    def neutralise(self, pixel: tuple[int, int]) -> None:
        state, canvas = self._state, self._state.canvas
        view = canvas.view() if canvas.mode() is Mode.VIEW else None
        pipeline, layer = (
            state.work.on_screen,
            state.layers.place if state.layers.takes_tone else None,
        )
        job = partial(white_balance_job, pipeline, pixel, layer, view)
        state.notice.set(None)
        self._tasks.cancel(self._task)
        self._task = self._tasks.start(
            "",
            job,
            partial(self._take, layer is not None),
            self._explain,
            uses_networks=pipeline.views_need_depth,
        )

    def _take(self, is_for_layer: bool, balance: Tone) -> None:
        state, layers, project = self._state, self._state.layers, self._state.work.project()
        tone = layers.tone() if is_for_layer else project.edits.tone
        tone = replace(tone, temperature=balance.temperature, tint=balance.tint)
        if is_for_layer:
            layers.set(replace(layers.layer(), effect=tone), _STEP)
        else:
            state.work.change(replace(project, edits=replace(project.edits, tone=tone)), _STEP)
        state.canvas.using(Tool.WHITE_BALANCE).set(False)

    def _explain(self, error: Exception) -> None:
        """A poor spot is no failure: the picker stays in hand for another try."""
        is_poor = isinstance(error, InputError)
        self._state.notice.set(Notice(str(error)) if is_poor else failure_notice(_STEP, error))
