import shutil

import pytest

from lfviewer.editing.project_file import read_project
from lfviewer.editing.recovery import find_recoveries
from lfviewer.locations import cache_folder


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
    assert later.state.camera.focus == 0.75
    assert (later.state.edited.views == editor.state.edited.views).all()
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
    editor.wait(lambda: list(cache_folder("recovery").glob("*/work.lfproj")))
    autosave = next(cache_folder("recovery").glob("*/"))
    shutil.copytree(autosave, autosave.with_name("killed"))  # a killed process holds no lock
    editor.close_without_saving()

    later = launch()
    with later.answering("Restore") as asked:
        later.window.crew.opening.offer_recovery()
    later.settle()
    assert "card" in asked[0]
    assert later.state.edits.tone.exposure == 1.5
    assert later.window.isWindowModified()
    later.close_without_saving()
    assert find_recoveries() == []


def test_an_edit_made_while_another_light_field_is_read_is_not_lost(user, folder):
    user.window.crew.opening.open(folder)
    with user.answering("Cancel"):
        user.state.change(edits=user.state.edits.turned(1))
    user.settle()
    assert user.state.edited.view_shape == (80, 64)
