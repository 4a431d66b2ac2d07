"""The bar under the picture: the options of the tool in hand, or else the focus slider."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from lfviewer.gui.canvas.picture import DONE_KEYS
from lfviewer.gui.canvas.tools import Tools
from lfviewer.gui.model.state import CanvasState, Tool
from lfviewer.gui.widgets.basics import button, label, row


class ToolBar(QStackedWidget):
    """It keeps its height, so that the picture does not move when a tool is taken up."""

    def __init__(self, canvas: CanvasState, tools: Tools, at_rest: QWidget) -> None:
        super().__init__()
        self._canvas = canvas
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        pages: dict[Tool | None, QWidget] = {None: at_rest}
        for name, tool in tools.items():
            hint = label(tool.hint, "muted")
            hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            done = button("Done", "Put the tool down  (Enter)", lambda: canvas.tool.set(None))
            page = pages[name] = row(label(name.value), hint, *tool.options(), done, spacing=10)
            page.layout().setStretchFactor(hint, 1)  # type: ignore[union-attr]
            page.setObjectName("bar")
            page.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
            page.setContentsMargins(16, 6, 12, 8)
        for page in pages.values():
            self.addWidget(page)
        canvas.tool.follow(lambda name: self.setCurrentWidget(pages[name]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in DONE_KEYS:
            self._canvas.tool.set(None)
        else:
            event.ignore()
