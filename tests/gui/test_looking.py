import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lfviewer.gui.model.state import Mode
from tests.gui.user import NO_KEYS, screen_pixels


def turn_wheel(widget, place, notches):
    at, none, phase = QPointF(place), Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(at, at, QPoint(), QPoint(0, 120 * notches), none, NO_KEYS, phase, False)
    QApplication.sendEvent(widget, event)


def test_a_click_on_the_st_array_shows_that_view(user, scene):
    grid = user.window.views_panel.grid
    user.click(grid, grid.tile(1, 7).center().toPoint())
    user.settle()
    place = user.on_picture(20, 30)
    on_screen = screen_pixels(user.picture)[place.y(), place.x()]
    assert np.allclose(on_screen, scene.views[1, 7, 30, 20], atol=3)
    user.wait(lambda: "view 1, 7" in user.window.status.readout.text())


def test_arrows_and_dragging_step_through_the_views(user, scene):
    user.picture.setFocus()
    user.press("Right")
    user.press("Up")
    assert (user.state.canvas.mode(), user.state.canvas.view()) == (Mode.VIEW, (3, 5))
    start = user.on_picture(40, 30)
    user.drag(user.picture, start, start + QPoint(40, 0), start + QPoint(80, -40))
    user.settle()
    assert np.array_equal(user.state.canvas.picture().pixels, scene.views[4, 3])


def test_epis_follow_the_pointer_and_line_up_with_the_zoomed_picture(user, scene):
    user.press("E")
    user.settle()
    place = user.on_picture(30, 20)
    turn_wheel(user.picture, place, 3)
    QTest.mouseMove(user.picture, place)
    assert user.state.canvas.viewport().zoom == pytest.approx(2)
    assert user.state.canvas.crosshair == (30, 20)
    across, down = user.window.canvas.epis
    assert np.array_equal(across.pixels(), scene.views[4, :, 20])
    assert np.array_equal(down.pixels(), scene.views[:, 4, :, 30])

    # The middle of each strip is the view on show, so it continues the picture's own line.
    to_right, below = (
        user.picture.mapToGlobal(user.on_picture(*at)) for at in ((38, 20), (30, 28))
    )
    on_row = screen_pixels(across)[across.height() // 2, across.mapFromGlobal(to_right).x()]
    on_column = screen_pixels(down)[down.mapFromGlobal(below).y(), down.width() // 2]
    assert np.allclose(on_row, scene.views[4, 4, 20, 38], atol=6)
    assert np.allclose(on_column, scene.views[4, 4, 28, 30], atol=6)


def test_the_focus_line_runs_along_what_is_in_focus(user):
    user.type_number(user.window.focus_bar.slider, "1")
    for strip in user.window.canvas.epis:
        line, epi = strip.focus_line(), strip.pixels().astype(int)
        places = [int(line.pointAt((view + 0.5) / 9).x()) for view in range(9)]
        assert len(set(places)) == 9
        assert np.ptp(epi[range(9), places], axis=0).max() <= 1


def test_space_turns_a_drag_into_a_pan(user):
    start = user.on_picture(40, 30)
    turn_wheel(user.picture, start, 6)
    QTest.keyPress(user.picture, Qt.Key.Key_Space)
    user.drag(user.picture, start, start + QPoint(20, 0), start + QPoint(90, 50))
    QTest.keyRelease(user.picture, Qt.Key.Key_Space)
    assert user.picture.placement.pixel_at(start.x() + 90, start.y() + 50) == (40, 30)
    assert user.state.work.camera().viewpoint == (0, 0)
    user.press("Ctrl+0")
    assert user.state.canvas.viewport().zoom == 1


def test_the_array_modes_show_views_and_lenslets(user, scene):
    user.press("U")
    turn_wheel(user.picture, user.on_picture(40, 30), 6)
    user.settle()
    left, top, *_ = user.state.canvas.picture().region
    assert np.array_equal(
        user.state.canvas.picture().pixels[9:18, :9], scene.views[:, :, top + 1, left]
    )
    user.press("G")
    user.settle()
    assert user.state.canvas.picture().cells == (9, 9)
    user.click(user.picture, user.on_picture(2 * 80 + 40, 6 * 64 + 32))
    assert (user.state.canvas.mode(), user.state.canvas.view()) == (Mode.VIEW, (6, 2))
