"""Where the window speaks: the status bar, and the notices that float over the picture."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QLabel,
    QPlainTextEdit,
    QProgressBar,
    QSizePolicy,
    QStatusBar,
    QWidget,
)

from lfviewer.focus.camera import ENGINE_NAMES
from lfviewer.gui.model.observable import follow, watch
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.gui.theme import ICON_SIZE, icon
from lfviewer.gui.widgets.basics import (
    button,
    icon_button,
    label,
    literal_tip,
    one_shot,
    row,
    throttled,
)

_SEPARATOR = "   ·   "


class StatusBar(QStatusBar):
    def __init__(self, state: State, tasks: Tasks) -> None:
        super().__init__()
        self._state, self._tasks = state, tasks
        self.readout, self.activity = label(role="muted"), label()
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedWidth(120)
        self.cancel = icon_button("close", "Cancel", self._cancel_newest)
        self._progress = row(self.activity, self._bar, self.cancel, spacing=10)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(10, 0, 4, 0)
        self.setFixedHeight(30)
        self.addWidget(self.readout, 1)
        self.addPermanentWidget(self._progress)
        self._progress.hide()
        watch(
            throttled(self, 30, self._show_readout),
            state.canvas.picture,
            state.canvas.pointer,
            state.canvas.pin,
            state.work.depth,
        )
        tasks.changed.connect(throttled(self, 60, self._show_activity))

    def _show_readout(self) -> None:
        state = self._state
        parts = [*_describe_place(state), *_describe_frame(state)] if state.work.is_open else []
        self.readout.setText(_SEPARATOR.join(parts))

    def _titled(self) -> list[Task]:
        return [task for task in self._tasks.running if task.title and not task.cancelled]

    def _cancel_newest(self) -> None:
        if running := self._titled():
            self._tasks.withdraw(running[-1])

    def _show_activity(self) -> None:
        running = self._titled()
        self._progress.setVisible(bool(running))
        if running:
            *others, newest = running
            more = f" (and {len(others)} more)" if others else ""
            self.activity.setText((newest.progress.stage or newest.title) + more)
            self._bar.setValue(round(1000 * newest.progress.fraction))
            self.cancel.setToolTip(literal_tip(f"Cancel: {newest.title}"))


def _describe_place(state: State) -> list[str]:
    parts = [
        "view {}, {}".format(*state.canvas.nearest_view),
        "pixel {}, {}".format(*state.canvas.crosshair),
    ]
    disparity = state.canvas.disparity_at(state.canvas.crosshair)
    if disparity is not None:
        parts.append(f"disparity {disparity:.2f}")
        if calibration := state.work.shown().calibration:
            parts.append(f"{calibration.metres(np.array([disparity]))[0]:.2f} m")
    return parts


def _describe_frame(state: State) -> list[str]:
    frame = state.canvas.frame()
    if frame is None or state.canvas.mode() is not Mode.REFOCUS:
        return []
    name = ENGINE_NAMES[frame.engine]
    if frame.engine == "detail":
        return [f"{name} {len(frame.image) // state.work.shown().view_shape[0]}×"]
    return [f"{name} {frame.milliseconds:.0f} ms on {frame.device.upper()}"]


_WIDEST = 620
_MARGIN = 14
_TOP = 84
_GOOD_NEWS_MS = 7000


class NoticeBar(QFrame):
    """Floats over `parent`. Good news fades; a failure stays until it is dismissed."""

    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent)
        self._state = state
        self.setObjectName("notice")
        self._symbol, self.text = QLabel(), label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.details = QPlainTextEdit(readOnly=True)
        self.more = button("Details", "Show the traceback, for a bug report", self._toggle_details)
        self.remedy = button("", "", self._apply_remedy)
        self._expiry = one_shot(self, _GOOD_NEWS_MS, self._dismiss)

        layout = QGridLayout(self)
        layout.setContentsMargins(12, 7, 7, 7)
        layout.setHorizontalSpacing(10)
        close = icon_button("close", "Dismiss", self._dismiss)
        for column, widget in enumerate((self._symbol, self.text, self.more, self.remedy, close)):
            layout.addWidget(widget, 0, column)
        layout.addWidget(self.details, 1, 0, 1, 5)
        layout.setColumnStretch(1, 1)
        follow(self._show_notice, state.notice)

    def float_in_place(self) -> None:
        room = self.parentWidget().width()  # type: ignore[union-attr]
        width = min(_WIDEST, room - 2 * _MARGIN)
        self.setGeometry((room - width) // 2, _TOP, width, self.heightForWidth(width))
        self.raise_()

    def _show_notice(self) -> None:
        notice = self._state.notice()
        self._expiry.stop()
        self.setVisible(notice is not None)
        if notice is None:
            return
        self._symbol.setPixmap(icon("warning" if notice.is_failure else "info").pixmap(ICON_SIZE))
        self.text.setText(notice.text)
        self.details.setPlainText(notice.details)
        self.details.hide()
        self.more.setVisible(bool(notice.details))
        self.remedy.setVisible(bool(notice.remedy))
        self.remedy.setText(notice.remedy[0] if notice.remedy else "")
        self.float_in_place()
        if not notice.is_failure:
            self._expiry.start()

    def _toggle_details(self) -> None:
        self.details.setVisible(self.details.isHidden())
        self.float_in_place()

    def _apply_remedy(self) -> None:
        notice = self._state.notice()
        self._dismiss()
        if notice and notice.remedy:
            notice.remedy[1]()

    def _dismiss(self) -> None:
        self._state.notice.set(None)
