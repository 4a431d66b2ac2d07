"""Starting the application."""

import os
import signal
import sys
from pathlib import Path
from types import TracebackType

import numpy as np
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from lfviewer.errors import LfviewerError
from lfviewer.gui.model import lazy_modules
from lfviewer.gui.model.work import failure_notice
from lfviewer.gui.theme import apply_theme
from lfviewer.gui.window import MainWindow

# Each event that Python handles waits this long for a worker to let go of the interpreter.
_SWITCH_INTERVAL_S = 0.0002
_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def make_application() -> QApplication:
    # Qt would abort, and blame a missing library.
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        raise LfviewerError(
            "there is no display to open a window on (DISPLAY is not set). "
            "The commands need none: see lfviewer --help"
        )
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    application = QApplication(["lfviewer"])
    application.setDesktopFileName("lfviewer")
    apply_theme(application)
    return application


def run_application(path: Path | None, sample: bool) -> int:
    application = make_application()
    window = MainWindow(
        QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "lfviewer", "window")
    )

    def show_fault(_: type, error: BaseException, traceback: TracebackType | None) -> None:
        sys.__excepthook__(type(error), error, traceback)
        window.state.notice.set(failure_notice("The window", error))

    sys.excepthook = show_fault
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would sit on Ctrl+C
    window.show()
    begin_work(window, path, sample)
    window.controllers.opening.offer_recovery()
    return application.exec()


def begin_work(window: MainWindow, path: Path | None, sample: bool = False) -> None:
    """Call it once the window is up. Slow imports overlap with reading, or with the welcome."""
    if path or sample:
        # Laying the panels out takes three times as long once workers compete for the interpreter.
        window.state.work.arriving.set(np.zeros((1, 1, 3), np.uint8))
        QApplication.processEvents()
        window.controllers.opening.open(path)
    # While torch links, nothing else can load a library, and a first opening needs several.
    window.controllers.tasks.call(lazy_modules.load_kernels)
    if not (path or sample):
        window.controllers.tasks.call(lazy_modules.load_networks)
