"""The one place where the window speaks up. It never blocks."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QPlainTextEdit, QWidget

from lfviewer.gui.model.state import State
from lfviewer.gui.theme import ICON_SIZE, icon
from lfviewer.gui.widgets.basics import button, icon_button, label, one_shot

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
        state.follow(self._show_notice, "notice")

    def float_in_place(self) -> None:
        room = self.parentWidget().width()  # type: ignore[union-attr]
        width = min(_WIDEST, room - 2 * _MARGIN)
        self.setGeometry((room - width) // 2, _TOP, width, self.heightForWidth(width))
        self.raise_()

    def _show_notice(self) -> None:
        notice = self._state.notice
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
        notice = self._state.notice
        self._dismiss()
        if notice and notice.remedy:
            notice.remedy[1]()

    def _dismiss(self) -> None:
        self._state.change(notice=None)
