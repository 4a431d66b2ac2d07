"""The histogram, sharpening, and the tools on the canvas."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

import lfviewer
from lfviewer.editing.edits import Edits, Tone
from lfviewer.gui.model.levels import Clipping
from lfviewer.gui.model.state import Mode, Tool
from tests.gui.user import along, screen_pixels

GREY, WHITE, BLACK = (40, 32), (8, 8), (72, 8)


@pytest.fixture
def developer(newcomer, scene, tmp_path):
    """In View mode, with a warm grey patch on the card, and a white and a black one on the wall."""
    views = scene.views.clip(20, 230)
    for row, col in np.ndindex(scene.grid):
        for (x, y), colour in {GREY: (150, 135, 110), WHITE: 255, BLACK: 0}.items():
            disparity = round(scene.ground_truth[y, x])
            x, y = x - disparity * (col - 4), y - disparity * (row - 4)
            views[row, col, y - 4 : y + 5, x - 4 : x + 5] = colour
    lfviewer.save(scene.with_views(views), tmp_path / "patches")
    newcomer.open(tmp_path / "patches")
    newcomer.press("E")
    newcomer.settle()
    return newcomer


def on_screen(user, pixel):
    place = user.on_picture(*pixel)
    return tuple(screen_pixels(user.picture)[place.y(), place.x()].tolist())


def ratio_list(user):
    return user.window.tool_bar.currentWidget().findChild(QComboBox)


def size(user):
    return user.state.work.pipeline().framing.view_shape[::-1]


@pytest.mark.parametrize("name", ["Highlights", "Shadows", "Hue", "Sharpening"])
def test_a_slider_previews_live_and_is_one_undo_step(user, name):
    slider, canvas = user.control("Adjust", name).slider, user.state.canvas
    plain = canvas.picture().pixels.astype(int)

    def change():
        pixels = canvas.picture().pixels
        return abs(pixels - plain).max() if pixels.shape == plain.shape else 0

    with user.holding(slider, *along(slider, 0.7, 0.8, 0.95)):
        user.wait(lambda: change() > 5)
        assert user.state.work.shown() is user.state.work.source()
    assert user.window.commands.edit.undo.text() == f"Undo {name}"
    user.press("Ctrl+Z")
    user.settle()
    assert change() == 0
    assert not user.window.commands.edit.undo.isEnabled()


def test_sharpening_turns_to_the_picture_that_has_it_and_is_reset(user):
    user.press("E")
    user.type_number(user.control("Adjust", "Sharpening"), "50")
    assert user.state.canvas.mode() is Mode.REFOCUS
    assert user.state.work.project().sharpening.amount == 0.5
    user.menu("Reset All Edits")
    assert user.state.work.project().sharpening.amount == 0


def test_the_picker_makes_a_spot_grey_in_one_step(developer):
    user, camera = developer, developer.state.work.camera()
    user.press("W")
    user.click(user.picture, user.on_picture(*WHITE))
    user.settle()
    assert "clipped" in user.message
    assert (user.state.canvas.tool(), user.state.work.edits()) == (Tool.WHITE_BALANCE, Edits())

    user.click(user.picture, user.on_picture(*GREY))
    user.settle()
    assert np.ptp(user.state.canvas.picture().pixels[GREY[::-1]]) <= 1
    assert (user.state.canvas.tool(), user.message, user.state.work.camera()) == (
        None,
        None,
        camera,
    )
    assert user.window.commands.edit.undo.text() == "Undo White Balance"
    user.press("Ctrl+Z")
    assert user.state.work.edits() == Edits()


def test_the_picker_sets_the_chosen_depth_range(developer):
    developer.select_nearer_half()
    developer.click(developer.control("Layers", "Pick White Balance"))
    developer.click(developer.picture, developer.on_picture(*GREY))
    developer.settle()
    edits = developer.state.work.edits()
    assert edits.tone == Tone()
    assert edits.zones[0].tone.temperature == pytest.approx(-0.48, abs=0.02)


def test_one_tool_is_in_hand_at_a_time(user):
    canvas, height = user.state.canvas, user.picture.height()
    steps = ("G", None), ("W", Tool.WHITE_BALANCE), ("C", Tool.CROP), ("Esc", None)
    for key, tool in (*steps, ("W", Tool.WHITE_BALANCE), ("D", None)):
        user.press(key)
        user.settle()
        assert canvas.tool() is tool
        assert not tool or canvas.mode() is Mode.REFOCUS
        assert user.window.focus_bar.isVisible() == (tool is None)
        assert key == "G" or user.picture.height() == height


def test_the_histogram_counts_the_picture_and_marks_what_clips(developer):
    user, histogram = developer, developer.control("Adjust", "Histogram")
    red = user.state.canvas.picture().pixels[..., 0]
    counts = np.bincount(red.ravel(), minlength=256)
    user.wait(lambda: histogram.levels and np.array_equal(histogram.levels.counts[0], counts))
    assert histogram.levels.clipped == dict.fromkeys(Clipping, 81 / red.size)

    user.click(user.control("Adjust", "Clipped highlights"))
    assert on_screen(user, WHITE) == Clipping.HIGHLIGHTS.value
    assert on_screen(user, BLACK) == (0, 0, 0)
    user.press("J")
    assert on_screen(user, WHITE) == (255, 255, 255)
    user.press("J")
    assert on_screen(user, BLACK) == Clipping.SHADOWS.value

    user.type_number(user.control("Adjust", "Exposure"), "-1")
    user.wait(lambda: histogram.levels.clipped[Clipping.HIGHLIGHTS] == 0)
    user.press("D")
    user.wait(lambda: histogram.levels is None)


def test_focus_peaking_is_not_counted_as_clipping(user):
    plain = user.state.canvas.picture().pixels
    user.press("P")
    user.settle()
    assert not np.array_equal(user.state.canvas.picture().pixels, plain)
    np.testing.assert_array_equal(user.state.canvas.photograph, plain)


def test_a_ratio_holds_through_drags_swaps_and_straightening(user):
    user.press("C")
    user.settle()
    user.choose(ratio_list(user), "2:1")
    assert size(user) == (80, 40)
    user.drag(user.picture, *(user.on_picture(*at) for at in ((79, 51), (60, 30), (39.5, 20))))
    assert size(user) == (40, 20)
    user.press("X")
    assert (size(user), ratio_list(user).currentText()) == ((20, 40), "2:1")
    user.choose(ratio_list(user), "1:1")
    for degrees in range(1, 12):
        user.type_number(user.control("Adjust", "Straighten"), str(degrees))
        assert (np.ptp(size(user)), ratio_list(user).currentText()) == (0, "1:1")
    QTest.keyClick(ratio_list(user), Qt.Key.Key_Return)
    assert user.state.canvas.tool() is None


def test_an_undone_ratio_no_longer_holds(user):
    user.press("C")
    QTest.keyClicks(ratio_list(user), "1")
    assert size(user) == (64, 64)
    user.type_number(user.control("Adjust", "Left and right edges"), "50")
    assert size(user) == (32, 32)
    user.press("Ctrl+Z")
    user.press("Ctrl+Z")
    assert (size(user), ratio_list(user).currentText()) == ((80, 64), "Free")
