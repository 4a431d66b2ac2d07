import gc
import shutil
import subprocess
import sys
import weakref

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from lfviewer import save
from lfviewer.gui.chooser import SceneChooser
from tests.synthetic import card_scene

FIRST_WINDOW = """
import sys
from PySide6.QtCore import QSettings
from lfviewer.gui.application import make_application
from lfviewer.gui.window import MainWindow
application = make_application()
window = MainWindow(QSettings(sys.argv[1], QSettings.Format.IniFormat))
window.show()
application.processEvents()
print(window.welcome.isVisible(), sorted({"torch", "numba", "pydantic"} & set(sys.modules)))
window.close()
"""


def test_the_window_shows_before_torch_has_loaded(tmp_path):
    command = [sys.executable, "-c", FIRST_WINDOW, tmp_path / "window.ini"]
    assert subprocess.check_output(command, text=True).strip() == "True []"


def test_the_centre_view_shows_before_the_others_are_read(newcomer, folder, scene):
    state, tasks = newcomer.state, newcomer.window.crew.tasks
    state.watch(lambda: tasks.give_way(state.arriving is not None), "arriving")
    newcomer.drop(folder)
    newcomer.wait(lambda: np.array_equal(state.picture.pixels, scene.views[4, 4]))
    assert newcomer.picture.isVisible()
    assert not state.is_open
    tasks.give_way(False)
    newcomer.settle()
    assert np.array_equal(state.source.views, scene.views)
    assert newcomer.window.windowTitle().startswith("card")


def test_the_welcome_screen_opens_the_sample(newcomer):
    assert not newcomer.window.welcome.poster.picture.isNull()
    newcomer.click(newcomer.window.welcome.poster)
    newcomer.wait(lambda: newcomer.state.frame)
    assert newcomer.state.name == "Sample"
    assert newcomer.picture.isVisible()


def test_the_file_menu_opens_and_the_next_window_remembers(launch, folder):
    first = launch()
    first.will_pick(folder)
    first.press("Ctrl+Shift+O")
    first.settle()
    first.close_without_saving()

    second = launch()
    recent = next(m for m in second.window.findChildren(QMenu) if m.title() == "Open Recent")
    assert [action.text() for action in recent.actions()] == [str(folder)]
    recent.actions()[0].trigger()
    second.settle()
    assert second.state.source.grid == (9, 9)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_bad_folder_gets_one_message_and_what_was_open_stays(user, folder, tmp_path, damaged):
    bad = culprit = tmp_path / "<b>bad"
    if damaged:
        shutil.copytree(folder, bad)
        culprit = max(bad.glob("*.png"))
        culprit.write_bytes(culprit.read_bytes()[:200])
    else:
        bad.mkdir()
    source, pixels = user.state.source, user.state.picture.pixels
    user.open(bad)
    assert str(culprit) in user.message
    assert user.window.notice_bar.text.textFormat() == Qt.TextFormat.PlainText
    assert not user.window.notice_bar.more.isVisible()
    assert user.state.source is source
    assert np.array_equal(user.state.picture.pixels, pixels)
    assert user.picture.isEnabled()


def test_a_folder_of_scenes_offers_a_chooser_with_thumbnails(newcomer, tmp_path):
    scenes = {name: card_scene((3, 3), (32, 40), seed=seed) for seed, name in enumerate("ab")}
    for name, lf in scenes.items():
        save(lf, tmp_path / "both" / name)
    newcomer.open(tmp_path / "both")
    gallery = (chooser := newcomer.window.findChild(SceneChooser)).gallery
    colours = {gallery.item(n).icon().pixmap(40).toImage().pixel(9, 9) for n in range(2)}
    assert len(colours) == 2
    newcomer.click(gallery.viewport(), gallery.visualItemRect(gallery.item(1)).center())
    newcomer.click(chooser.open_button)
    newcomer.settle()
    assert np.array_equal(newcomer.state.source.views, scenes["b"].views)


def test_one_click_overrides_the_orientation(user, scene):
    views = user.window.views_panel
    assert views.orientation.text() == "Grid: as stored"
    user.click(views.turns["reverse_columns"])
    user.settle()
    assert views.orientation.text() == "Grid: columns reversed"
    assert views.turns["reverse_columns"].isChecked()
    assert np.array_equal(user.state.source.views, scene.views[:, ::-1])


@pytest.mark.parametrize("grid", [(1, 5), (2, 2), (4, 6)])
def test_every_mode_works_on_unusual_grids(newcomer, tmp_path, grid):
    save(card_scene(grid, (33, 47), dtype=np.uint16), tmp_path / "odd.npz")
    newcomer.open(tmp_path / "odd.npz")
    for key in "EDGUR":
        newcomer.press(key)
        newcomer.settle()
        newcomer.window.grab()
        assert newcomer.state.picture.pixels.std() > 5
    assert newcomer.message is None


def test_opening_another_light_field_frees_the_last_at_once(user, folder):
    user.type_number(user.control("Adjust", "Exposure"), "1")
    user.press("Y")
    user.settle()
    held = [weakref.ref(lf.views) for lf in (user.state.source, user.state.edited)]
    gc.disable()
    try:
        with user.answering("Don’t Save"):
            user.open(folder)
        assert [views() is None for views in held] == [True, True]
    finally:
        gc.enable()
