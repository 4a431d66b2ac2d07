import numpy as np
import pytest
from PySide6.QtTest import QTest

from lfviewer.editing.apply import apply_edits
from lfviewer.editing.edits import Edits
from lfviewer.editing.project_file import read_project
from tests.gui.user import along, screen_pixels


def test_a_drag_previews_live_and_is_one_undo_step(user, scene):
    state, slider = user.state, user.control("Adjust", "Exposure").slider
    plain = state.canvas.picture().pixels.mean()
    with user.holding(slider, *along(slider, 0.3, 0.55, 0.6, 0.65)):
        user.wait(lambda: state.canvas.picture().pixels.mean() > plain + 20)
        assert state.work.shown() is state.work.source()
    user.settle()
    assert np.array_equal(
        state.work.shown().views, apply_edits(scene, edits := state.work.edits()).views
    )
    assert user.window.commands.edit.undo.text() == "Undo Exposure"
    assert user.window.isWindowModified()

    user.press("Ctrl+Z")
    user.settle()
    assert (state.work.edits(), slider.value(), state.canvas.picture().pixels.mean()) == (
        Edits(),
        0,
        plain,
    )
    assert not user.window.commands.edit.undo.isEnabled()
    user.press("Ctrl+Shift+Z")
    assert state.work.edits() == edits


def test_the_divider_shows_before_on_its_left_and_can_be_dragged(user, scene):
    user.press("E")
    user.press("Y")
    user.type_number(user.control("Adjust", "Exposure"), "-2")
    user.settle()

    def on_screen():
        place = user.on_picture(50, 50)
        return screen_pixels(user.picture)[place.y(), place.x()].astype(int)

    assert np.allclose(on_screen(), user.state.work.shown().views[4, 4, 50, 50], atol=3)
    user.drag(user.picture, *(user.on_picture(x, 20) for x in (39.5, 45, 60)))
    assert np.allclose(on_screen(), scene.views[4, 4, 50, 50], atol=3)


def test_a_depth_range_brightens_only_the_card(user, scene):
    user.select_nearer_half()
    user.type_number(user.control("Layers", "Exposure"), "1")
    user.settle()
    change = user.state.work.shown().views[4, 4].astype(int) - scene.views[4, 4]
    assert change[24:40, 30:50].sum(axis=-1).min() > 20
    assert not change[2:10, 4:-4].any()
    assert user.control("Adjust", "Exposure").slider.value() == 0


def test_cropping_on_the_picture_then_rotating(user, scene):
    user.picture.setFocus()
    user.press("C")
    user.settle()
    user.drag(
        user.picture, *(user.on_picture(*at) for at in ((19.5, 15.5), (30, 30), (59.5, 47.5)))
    )
    user.press("Return")
    user.settle()
    assert np.array_equal(user.state.work.shown().views, scene.views[:, :, 16:48, 20:60])
    assert np.median(user.state.work.depth().disparity) > 0.9
    user.press("Ctrl+]")
    user.settle()
    assert user.state.canvas.picture().pixels.shape == (40, 32, 3)


def test_the_angular_crop_and_the_zero_plane_keep_the_same_surface_sharp(user):
    user.type_number(user.window.focus_bar.slider, "1")
    user.type_number(user.control("Adjust", "Rows"), "5")
    user.click(user.control("Adjust", "Zero Plane at the Focus"))
    user.settle()
    state = user.state
    assert (state.work.shown().grid, state.canvas.view(), state.work.camera().focus) == (
        (5, 9),
        (2, 4),
        0,
    )
    assert abs(state.canvas.disparity_at((36, 30))) < 0.1
    assert user.message is None


def test_dragging_an_end_of_the_depth_range_is_one_undo_step(user):
    user.select_nearer_half()
    before = user.state.work.edits()
    ends = user.control("Layers", "Depth range").slider
    user.drag(ends, *along(ends, 0.4, 0.3, 0.2))
    assert user.state.work.edits().zones[0].far < -0.5
    user.press("Ctrl+Z")
    assert user.state.work.edits() == before


@pytest.mark.parametrize(("typed", "scale"), [("400", 4), ("950", 4), ("5", 0.1)])
def test_a_typed_size_is_taken_or_clamped(user, typed, scale):
    size = user.control("Adjust", "Size")
    user.type_number(size, typed)
    assert (user.state.work.edits().scale, size.numbers[0].value()) == (scale, 100 * scale)


def test_softness_and_an_off_centre_angular_crop_can_be_set(user, scene):
    user.select_nearer_half()
    user.type_number(user.control("Layers", "Softness"), "0.5")
    user.type_number(user.control("Adjust", "Rows"), "3")
    user.type_number(user.control("Adjust", "Shift down"), "9")
    user.settle()
    assert user.state.work.edits().zones[0].softness == 0.5
    assert np.array_equal(user.state.work.shown().views, scene.views[6:])


def test_a_number_takes_a_comma_and_is_saved_without_enter(user, tmp_path):
    number = user.control("Adjust", "Exposure").numbers[0]
    number.setFocus()
    number.selectAll()
    QTest.keyClicks(number, "0,5")
    user.will_pick(tmp_path / "a.lfproj")
    user.press("Ctrl+S")
    user.settle()
    assert read_project(tmp_path / "a.lfproj").edits.tone.exposure == 0.5
