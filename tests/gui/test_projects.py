import shutil

import numpy as np
import pytest

from lfviewer import load, save
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import read_project, save_project
from lfviewer.editing.recovery import find_recoveries
from lfviewer.lightfield import Orientation
from lfviewer.locations import cache_folder
from tests.synthetic import card_scene, painted


@pytest.fixture
def editor(newcomer, folder, tmp_path):
    """Has brightened a copy of the card scene, and not saved."""
    newcomer.open(shutil.copytree(folder, tmp_path / "card"))
    newcomer.type_number(newcomer.control("Adjust", "Exposure"), "1.5")
    newcomer.settle()
    return newcomer


def test_closing_asks_and_cancel_keeps_the_window(editor):
    with editor.answering("Cancel") as asked:
        editor.window.close()
    assert "card" in asked[0]
    assert editor.window.isVisible()


def test_saving_on_close_then_opening_the_project(editor, launch, tmp_path):
    editor.type_number(editor.window.focus_bar.slider, "0.75")
    editor.will_pick(tmp_path / "work")
    with editor.answering("Save"):
        editor.window.close()
    editor.wait(editor.window.isHidden)

    later = launch()
    later.open(tmp_path / "work.lfproj")
    assert later.control("Adjust", "Exposure").slider.value() == 1.5
    assert later.state.work.camera().focus == 0.75
    assert (later.state.work.shown().views == editor.state.work.shown().views).all()
    assert not later.window.isWindowModified()


def test_a_missing_source_is_asked_for(editor, tmp_path):
    editor.will_pick(project := tmp_path / "work.lfproj")
    editor.press("Ctrl+S")
    editor.settle()
    editor.will_pick(moved := (tmp_path / "card").rename(tmp_path / "elsewhere"))
    with editor.answering("Find Folder…"):
        editor.drop(project)
    editor.settle()
    assert editor.window.isWindowModified()
    editor.press("Ctrl+S")
    editor.settle()
    assert read_project(project).source == moved


def test_work_that_was_never_closed_is_offered_back(editor, launch):
    editor.wait(lambda: list(cache_folder("recovery").glob("*/project.json")))
    autosave = next(cache_folder("recovery").glob("*/"))
    shutil.copytree(autosave, autosave.with_name("killed"))  # a killed process holds no lock
    editor.close_without_saving()

    later = launch()
    with later.answering("Restore") as asked:
        later.window.controllers.opening.offer_recovery()
    later.settle()
    assert "card" in asked[0]
    assert later.state.work.edits().tone.exposure == 1.5
    assert later.window.isWindowModified()
    later.close_without_saving()
    assert find_recoveries() == []


def test_an_edit_made_while_another_light_field_is_read_is_not_lost(user, folder):
    user.window.controllers.opening.open(folder)
    with user.answering("Cancel"):
        user.state.work.edits.set(user.state.work.edits().turned(1))
    user.settle()
    assert user.state.work.shown().view_shape == (80, 64)


def test_a_save_from_elsewhere_is_not_replaced_unasked(editor, scene, tmp_path):
    editor.will_pick(path := tmp_path / "work.lfproj")
    editor.press("Ctrl+S")
    editor.settle()
    save_project(painted(read_project(path), scene), path, overwrite=True)
    editor.type_number(editor.window.focus_bar.slider, "0.3")
    editor.will_pick(tmp_path / "copy.lfproj")
    with editor.answering("Save a Copy…"):
        editor.press("Ctrl+S")
    editor.settle()
    assert len(read_project(path).paintings) == 1
    assert read_project(tmp_path / "copy.lfproj").camera.focus == 0.3


def test_another_scene_in_the_sources_place_is_asked_about(newcomer, scene, folder, tmp_path):
    source = load(shutil.copytree(folder, tmp_path / "card"))
    save_project(painted(Project.of(source), source), path := tmp_path / "work.lfproj")
    save(card_scene(shape=(64, 80), seed=5), tmp_path / "card", overwrite=True)
    newcomer.will_pick(tmp_path / "rescued.npz")
    with newcomer.answering("Export Painting…") as asked:
        newcomer.drop(path)
    newcomer.settle()
    assert "is not the light field that the project was made from" in asked[0]
    assert not newcomer.state.work.is_open
    np.testing.assert_array_equal(load(tmp_path / "rescued.npz").views, ~scene.views)


def test_undo_covers_the_camera_and_the_orientation(user):
    work, first = user.state.work, user.state.work.project()
    user.type_number(user.control("Camera", "Aperture"), "40")
    user.click(user.picture, user.on_picture(8, 8))
    user.wait(lambda: not user.window.controllers.autofocus.is_pulling)
    user.click(user.window.views_panel.turns["swap_axes"])
    user.settle()
    assert work.source().origin.orientation == Orientation(swap_axes=True)
    for step in ("Orientation", "Focus", "Camera"):
        user.menu(f"Undo {step}")
    user.settle()
    assert (work.project(), work.status().undo_label) == (first, None)
    assert work.shown() is work.loaded()
