"""Someone at the window, who acts through real mouse and key events."""

from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QWidget

from lfviewer.gui.dialogs import ScaleChooser
from lfviewer.gui.widgets.sliders import RangeSlider

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE_MS = 120_000  # the first use of a numba kernel compiles it


class User:
    def __init__(self, window, qtbot, monkeypatch):
        self.window, self.state, self.picture = window, window.state, window.canvas.picture
        self._qtbot, self._monkeypatch = qtbot, monkeypatch

    def wait(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Wait until the window has nothing left to do."""
        controllers, turns = self.window.controllers, []

        def is_quiet():
            turns.append(controllers.pictures.is_at_rest and not controllers.tasks.busy)
            return turns[-3:] == [True] * 3

        self.wait(is_quiet)

    def drop(self, path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPointF(600, 300), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS)
            QApplication.sendEvent(self.window, event)
        QApplication.processEvents()

    def open(self, path):
        self.drop(path)
        self.settle()

    def press(self, keys):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))

    def menu(self, text):
        (action,) = (one for one in self.window.findChildren(QAction) if one.text() == text)
        assert action.isEnabled()
        action.trigger()

    def export(self, title, path, scale=1):
        self.will_pick(path, scale)
        self.click(self.control("Export", f"{title}…"))

    def panel(self, title):
        dock = next(dock for dock in self.window.docks.all if dock.windowTitle() == title)
        dock.raise_()
        QApplication.processEvents()
        return dock.widget().widget()

    def control(self, panel, name):
        def has_name(widget):
            text = widget.text() if isinstance(widget, QAbstractButton) else None
            return widget.isVisible() and name in (widget.accessibleName(), text)

        return next(filter(has_name, self.panel(panel).findChildren(QWidget)))

    def click(self, widget, place=None):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, LEFT, NO_KEYS, place or QPoint(8, widget.height() // 2))

    def choose(self, combo, text):
        steps = combo.findText(text) - combo.currentIndex()
        for _ in range(abs(steps)):
            QTest.keyClick(combo, Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)
        assert combo.currentText() == text

    def type_number(self, slider, text, end=0):
        slider.numbers[end].setFocus()
        slider.numbers[end].selectAll()
        QTest.keyClicks(slider.numbers[end], text)
        QTest.keyClick(slider.numbers[end], Qt.Key.Key_Return)

    @contextmanager
    def holding(self, widget, *places, button=LEFT):
        """Drag through `places`, and let go at the end of the block."""
        QTest.mousePress(widget, button, NO_KEYS, places[0])
        for place in places[1:]:
            QTest.mouseMove(widget, place)
            QApplication.processEvents()
        yield
        QTest.mouseRelease(widget, button, NO_KEYS, places[-1])

    def drag(self, widget, *places, button=LEFT):
        with self.holding(widget, *places, button=button):
            pass

    def on_picture(self, x, y):
        return QPointF(*self.picture.placement.to_screen(x + 0.5, y + 0.5)).toPoint()

    def select_nearer_half(self):
        """As a new layer, with the depth range tool."""
        self.press("Z")
        self.type_number(self.window.tool_bar.currentWidget().findChild(RangeSlider), "0.1")
        self.press("Esc")

    def will_pick(self, path, scale=1):
        """File dialogs are the system's own, so their answer is given for them."""
        for name in ("getOpenFileName", "getSaveFileName"):
            self._monkeypatch.setattr(QFileDialog, name, lambda *_: (str(path), ""))
        self._monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))

        def choose_scale(chooser):
            chooser.scales.button(scale).click()
            chooser.export_button.click()
            return chooser.result()

        self._monkeypatch.setattr(ScaleChooser, "exec", choose_scale)

    @contextmanager
    def answering(self, answer):
        """Within the block a question must come up. Yields a list that gets its words."""
        asked, timer = [], QTimer(interval=5)

        def reply():
            if box := QApplication.activeModalWidget():
                timer.stop()
                asked.append(box.text())
                self.click(next(button for button in box.buttons() if button.text() == answer))

        timer.timeout.connect(reply)
        timer.start()
        try:
            yield asked
            self.wait(lambda: asked)
        finally:
            timer.stop()

    @property
    def message(self):
        bar = self.window.notice_bar
        return bar.text.text() if bar.isVisible() else None

    def close_without_saving(self):
        if self.window.isVisible() and (
            self.state.work.status().modified or self.state.work.draft()
        ):
            with self.answering("Don’t Save"):
                self.window.close()
        elif self.window.isVisible():
            self.window.close()
        assert not self.window.isVisible()


def along(slider, *fractions):
    return [QPoint(round(part * (slider.width() - 1)), slider.height() // 2) for part in fractions]


def screen_pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]
