import os
import threading

import pytest
from PySide6.QtCore import QEvent, QSettings, QThread

from lfviewer import save
from lfviewer.focus.camera import Camera
from lfviewer.gui.controllers import opening
from lfviewer.gui.model import lazy_modules
from lfviewer.gui.theme import apply_theme
from lfviewer.gui.window import MainWindow
from lfviewer.kernels import WORKER_NAME
from tests.gui.user import User
from tests.synthetic import card_scene

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def themed(qapp):
    apply_theme(qapp)
    return qapp


@pytest.fixture(scope="session")
def scene():
    """A card at disparity 1 before a wall at −1."""
    return card_scene(shape=(64, 80))


@pytest.fixture(scope="session")
def folder(scene, tmp_path_factory):
    path = tmp_path_factory.mktemp("scenes") / "card"
    save(scene, path)
    return path


@pytest.fixture
def refines():
    """Whether pictures refine at rest, as they do by default. Most tests compare the quick ones."""
    return False


@pytest.fixture
def launch(themed, qtbot, tmp_path, monkeypatch, refines):
    """Opens windows that share their settings. Closed, they must leave no thread behind."""
    users, threads_before = [], _python_threads()
    importers = _record_importers(monkeypatch)
    if not refines:
        monkeypatch.setattr(opening, "_FIRST_CAMERA", Camera())

    def start():
        window = MainWindow(QSettings(str(tmp_path / "window.ini"), QSettings.Format.IniFormat))
        window.resize(1366, 740)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        users.append(User(window, qtbot, monkeypatch))
        return users[-1]

    yield start
    for user in users:
        user.close_without_saving()
        assert not [thread for thread in user.window.findChildren(QThread) if thread.isRunning()]
        user.window.deleteLater()
    themed.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert _python_threads() <= threads_before
    assert threading.main_thread() not in importers, "a slow import stalled the GUI thread"


@pytest.fixture
def newcomer(launch):
    """At the welcome screen."""
    return launch()


@pytest.fixture
def user(newcomer, folder):
    """With the card scene open, and its depth known."""
    newcomer.open(folder)
    return newcomer


def _python_threads():
    threads = (t for t in threading.enumerate() if t.name != WORKER_NAME)
    return {t for t in threads if not isinstance(t, threading._DummyThread)}


def _record_importers(monkeypatch):
    importers, real_import = set(), lazy_modules.import_module

    def recording_import(name):
        importers.add(threading.current_thread())
        return real_import(name)

    lazy_modules.load_kernels.cache_clear()
    lazy_modules.load_networks.cache_clear()
    monkeypatch.setattr(lazy_modules, "import_module", recording_import)
    return importers
