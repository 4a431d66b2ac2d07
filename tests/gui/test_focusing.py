from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from lfviewer import refocus, save
from lfviewer.gui.model.observable import watch
from lfviewer.lightfield import Capture, Origin
from lfviewer.pixels import to_integer
from lfviewer.scores import psnr
from tests.gui.user import LEFT, along


def test_the_slider_fits_the_scene_and_its_last_position_wins(user, scene):
    slider = user.window.focus_bar.slider.slider
    assert -2 < slider.minimum() < -1
    assert 1 < slider.maximum() < 2
    user.drag(slider, *along(slider, *np.linspace(0.1, 0.85, 30)))
    user.settle()
    focus = user.state.work.camera().focus
    assert focus == pytest.approx(slider.value(), abs=0.005)
    assert focus > 0.6
    assert np.array_equal(user.state.canvas.picture().pixels, to_integer(refocus(scene, focus)))
    assert np.argwhere(user.state.canvas.frame().views).tolist() == [[2, 4], [4, 2], [4, 6], [6, 4]]
    user.wait(lambda: "RefocusNet" in user.window.status.readout.text())


def test_sliders_take_keys_and_reset_on_a_double_click(user):
    slider = user.control("Camera", "Aperture").slider
    QTest.keyClick(slider, Qt.Key.Key_PageDown)
    QTest.keyClick(slider, Qt.Key.Key_Left)
    assert user.state.work.camera().aperture == pytest.approx(0.56)
    QTest.mouseDClick(slider, LEFT)
    assert user.state.work.camera().aperture == 1


def test_the_aperture_opens_past_the_captured_one_at_which_a_drag_catches(user):
    control = user.control("Camera", "Aperture")
    user.type_number(control, "300")
    user.settle()
    assert user.state.work.camera().aperture == 3
    assert "wider aperture" in user.state.canvas.frame().reason
    user.state.work.dragging.set(True)
    control.slider.setValue(1.04)
    user.state.work.dragging.set(False)
    assert user.state.work.camera().aperture == 1
    user.type_number(control, "104")
    assert user.state.work.camera().aperture == pytest.approx(1.04)


@pytest.mark.parametrize(("pixel", "disparity"), [((40, 32), 1), ((8, 8), -1)])
def test_a_click_pulls_the_focus_there(user, pixel, disparity):
    passed = []
    watch(lambda: passed.append(user.state.work.camera().focus), user.state.work.camera)
    user.click(user.picture, user.on_picture(*pixel))
    user.wait(lambda: abs(user.state.work.camera().focus - disparity) < 0.1)
    assert np.all(np.diff(passed) * disparity >= 0)


def test_a_control_beyond_the_network_switches_engine_and_says_so(user, scene):
    panel = user.panel("Camera")
    assert not panel.hint.isVisible()
    user.type_number(user.control("Camera", "Aperture"), "50")
    user.settle()
    assert user.state.canvas.frame().engine == "all-views"
    assert panel.hint.isVisible()
    assert "smaller aperture" in panel.hint.text()
    user.click(user.control("Camera", "Reset Camera"))
    user.settle()
    assert user.state.canvas.frame().engine == "refocusnet"
    assert not panel.hint.isVisible()


def test_the_engines_can_be_switched_and_compared(user):
    network = user.state.canvas.frame().image
    user.choose(user.control("Camera", "Render with"), "All views")
    user.click(user.control("Camera", "Measure against all views"))
    user.settle()
    expected = psnr(network, user.state.canvas.frame().image, border=6)
    assert 25 < expected < 80
    assert f"PSNR {expected:.1f} dB" in user.panel("Camera").agreement.text()


def test_dragging_the_refocused_picture_moves_between_views(user):
    start = user.on_picture(40, 30)
    user.drag(user.picture, start, start + QPoint(10, 0), start + QPoint(20, 0))
    assert user.state.work.camera().viewpoint == (0, -0.5)


def test_peaking_marks_the_card_when_it_is_sharp(user):
    user.type_number(user.window.focus_bar.slider, "1")
    user.settle()
    plain = user.state.canvas.picture().pixels
    user.press("P")
    user.settle()
    marked = (user.state.canvas.picture().pixels != plain).any(axis=-1)
    assert marked[20:44, 24:56].mean() > 5 * marked[:10].mean() + 0.05


def test_leaving_the_picture_ends_a_focus_pull(user):
    user.click(user.picture, user.on_picture(5, 5))
    user.wait(lambda: user.window.controllers.autofocus.is_pulling)
    user.press("D")
    assert not user.window.controllers.autofocus.is_pulling
    assert user.state.canvas.mode().value == "Depth"


def test_the_aperture_has_an_f_number_where_the_optics_are_known(user, scene, tmp_path):
    label = user.panel("Camera").f_number
    assert not label.isVisible()
    origin = Origin(tmp_path / "raw", "Lytro", capture=Capture(f_number=2, view_f_number=22))
    save(replace(scene, origin=origin), tmp_path / "lytro.npz")
    user.open(tmp_path / "lytro.npz")
    assert (label.isVisible(), label.text()) == (True, "f/2.5")
    user.type_number(user.control("Camera", "Aperture"), "250")
    assert label.text() == "f/1.0"
