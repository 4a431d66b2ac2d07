import pytest

import lfviewer
from lfviewer.editing.edits import Edits, Tone
from lfviewer.formats.images import read_image
from lfviewer.gui.model.state import Mode
from lfviewer.scores import psnr
from tests.gui.user import along


@pytest.fixture
def refines():
    return True


def test_the_picture_refines_at_rest_and_the_slider_stays_on_refocusnet(user):
    canvas = user.state.canvas
    assert canvas.picture().pixels.shape == (256, 320, 3)  # much enlarged in this window
    user.wait(lambda: "Detail 4×" in user.window.statusBar().readout.text())
    slider = user.window.focus_bar.slider.slider
    with user.holding(slider, *along(slider, 0.3, 0.6)):
        user.settle()
        assert canvas.frame().engine == "refocusnet"
    user.settle()
    assert canvas.frame().engine == "detail"


def test_the_size_follows_the_zoom(user, monkeypatch):
    monkeypatch.setattr("lfviewer.gui.controllers.refining._MOST_STRETCH", 12)
    user.press("]")
    user.settle()
    assert user.state.canvas.picture().pixels.shape == (64, 80, 3)
    user.state.canvas.zoom(2)
    user.settle()
    assert user.state.canvas.picture().pixels.shape == (128, 160, 3)


def test_the_switch_is_saved_and_obeyed_by_render(user, tmp_path, scene):
    user.will_pick(project := tmp_path / "card.lfproj")
    for engine in ("refocusnet", "detail"):
        user.click(user.control("Camera", "Refine to full detail at rest"))
        user.press("Ctrl+S")
        user.settle()
        assert user.state.canvas.frame().engine == engine
        expected = lfviewer.refocus(scene, user.state.work.camera().focus, engine)
        assert psnr(lfviewer.render(project), expected) > 70


def test_export_offers_the_size_and_writes_what_the_screen_shows(user, tmp_path):
    user.export("Picture", tmp_path / "large.png", scale=4)
    user.settle()
    assert psnr(read_image(tmp_path / "large.png"), user.state.canvas.picture().pixels) > 60


def test_edits_the_divider_and_other_modes_never_show_an_outdated_picture(user):
    canvas, work = user.state.canvas, user.state.work
    bright = canvas.picture().pixels.mean()
    work.edits.set(Edits(tone=Tone(exposure=-2)))
    user.press("Y")
    user.settle()
    assert canvas.frame().engine == "detail"
    assert canvas.picture().pixels.mean() < 0.6 * bright
    assert canvas.picture().before.mean() == pytest.approx(bright, abs=1)
    user.press("]")
    canvas.mode.set(Mode.VIEW)
    user.settle()
    assert canvas.picture().pixels.shape == (64, 80, 3)
