import gc
import shutil
import subprocess
import sys
import weakref

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from lfviewer import save
from lfviewer.cli import main
from lfviewer.formats.images import read_image
from lfviewer.gui.dialogs import GridChooser, SceneChooser
from lfviewer.gui.model.observable import watch
from tests.formats.helpers import write_views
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
    state, tasks = newcomer.state, newcomer.window.controllers.tasks
    watch(lambda: tasks.give_way(state.work.arriving() is not None), state.work.arriving)
    newcomer.drop(folder)
    newcomer.wait(lambda: np.array_equal(state.canvas.picture().pixels, scene.views[4, 4]))
    assert newcomer.picture.isVisible()
    assert not state.work.is_open
    tasks.give_way(False)
    newcomer.settle()
    assert np.array_equal(state.work.source().views, scene.views)
    assert newcomer.window.windowTitle().startswith("card")


def test_the_welcome_screen_opens_the_sample(newcomer):
    assert not newcomer.window.welcome.poster.picture.isNull()
    newcomer.click(newcomer.window.welcome.poster)
    newcomer.wait(lambda: newcomer.state.canvas.frame())
    assert newcomer.state.work.status().name == "Sample"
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
    assert second.state.work.source().grid == (9, 9)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_bad_folder_gets_one_message_and_what_was_open_stays(user, folder, tmp_path, damaged):
    bad = culprit = tmp_path / "<b>bad"
    if damaged:
        shutil.copytree(folder, bad)
        culprit = max(bad.glob("*.png"))
        culprit.write_bytes(culprit.read_bytes()[:200])
    else:
        bad.mkdir()
    source, pixels = user.state.work.source(), user.state.canvas.picture().pixels
    user.open(bad)
    assert str(culprit) in user.message
    assert user.window.notice_bar.text.textFormat() == Qt.TextFormat.PlainText
    assert not user.window.notice_bar.more.isVisible()
    assert user.state.work.source() is source
    assert np.array_equal(user.state.canvas.picture().pixels, pixels)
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
    assert chooser.open_button.isDefault()
    QTest.keyClick(chooser, Qt.Key.Key_Return)
    newcomer.settle()
    assert np.array_equal(newcomer.state.work.source().views, scenes["b"].views)


def test_one_click_overrides_the_orientation(user, scene):
    views = user.window.views_panel
    assert views.orientation.text() == "Grid: as stored"
    user.click(views.turns["reverse_columns"])
    user.settle()
    assert views.orientation.text() == "Grid: columns reversed"
    assert views.turns["reverse_columns"].isChecked()
    assert np.array_equal(user.state.work.source().views, scene.views[:, ::-1])


@pytest.mark.parametrize("grid", [(1, 5), (2, 2), (4, 6)])
def test_every_mode_works_on_unusual_grids(newcomer, tmp_path, grid):
    save(card_scene(grid, (33, 47), dtype=np.uint16), tmp_path / "odd.npz")
    newcomer.open(tmp_path / "odd.npz")
    for key in "EDGUR":
        newcomer.press(key)
        newcomer.settle()
        newcomer.window.grab()
        assert newcomer.state.canvas.picture().pixels.std() > 5
    assert newcomer.message is None


def test_opening_another_light_field_frees_the_last_at_once(user, folder):
    user.type_number(user.control("Adjust", "Exposure"), "1")
    user.press("Y")
    user.settle()
    held = [weakref.ref(lf.views) for lf in (user.state.work.source(), user.state.work.shown())]
    gc.disable()
    try:
        with user.answering("Don’t Save"):
            user.open(folder)
        assert [views() is None for views in held] == [True, True]
    finally:
        gc.enable()


def test_a_field_opens_focused_on_its_middle_as_the_command_does(user, folder, tmp_path):
    assert main(["refocus", str(folder), "-o", str(tmp_path / "a.png")]) == 0
    assert user.state.work.camera().focus == pytest.approx(1, abs=0.05)
    assert np.array_equal(user.state.canvas.picture().pixels, read_image(tmp_path / "a.png"))
    assert user.state.work.status().undo_label is None


def test_refused_pictures_open_in_a_grid_of_the_users_choice(newcomer, tmp_path, monkeypatch):
    photos = np.array([[card_scene((1, 1), (96, 128), seed=n).views[0, 0] for n in range(6)]])

    def choose(*grid):
        def fill_in(chooser):
            for count, value in zip(chooser.counts, grid, strict=True):
                count.setValue(value)
            return True

        monkeypatch.setattr(GridChooser, "exec", fill_in)

    newcomer.open(write_views(tmp_path / "album", photos, "IMG_{n}.png"))
    notice = newcomer.state.notice()
    assert notice.text.endswith("like an album")
    choose(2, 3)
    notice.remedy[1]()
    newcomer.settle()
    assert np.array_equal(newcomer.state.work.source().views, photos.reshape(2, 3, 96, 128, 3))
    choose(3, 2)
    newcomer.menu("Reopen as Grid…")
    newcomer.settle()
    assert newcomer.state.work.source().grid == newcomer.state.work.project().grid == (3, 2)


def test_the_flip_is_offered_where_near_and_far_are_a_guess(newcomer, tmp_path, monkeypatch):
    monkeypatch.setattr("lfviewer.depth.handedness._MIN_SIDE", 1000)
    views = card_scene((1, 2), (96, 128)).views
    newcomer.open(write_views(tmp_path / "pair", views[:, ::-1]))
    assert "near from far" in newcomer.message
    newcomer.state.notice().remedy[1]()
    newcomer.settle()
    assert np.array_equal(newcomer.state.work.source().views, views)
