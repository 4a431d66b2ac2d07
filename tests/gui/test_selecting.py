from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QColorDialog, QComboBox, QLineEdit

import lfviewer
from lfviewer.editing.layers import DepthCorrection, Removal
from lfviewer.formats.masks import read_mask
from lfviewer.geometry.masks import grown
from tests.gui.user import LEFT, screen_pixels
from tests.synthetic import card_mask, painted


def selected(user):
    return user.state.layers.mask().weights > 0.5


def is_like(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum() > 0.93


@pytest.fixture
def chooser(user, offline):
    """Has clicked the card, with no model to be had."""
    user.press("S")
    user.click(user.picture, user.on_picture(40, 32))
    user.settle()
    return user


def test_a_click_makes_a_layer_under_an_overlay_and_the_lack_of_a_model_is_told(chooser, scene):
    assert is_like(selected(chooser), card_mask(scene))
    assert "connected surface" in chooser.message
    assert chooser.window.notice_bar.remedy.text() == "Choose Folder…"
    assert chooser.window.panels["Layers"].isVisible()

    def redness(x, y):
        place = chooser.on_picture(x, y)
        shown = screen_pixels(chooser.picture)[place.y(), place.x()].astype(int)
        return np.diff(chooser.state.canvas.picture().pixels[y, x, :2] - shown[:2])[0]

    assert redness(40, 32) > 50 > 15 > abs(redness(8, 32))
    chooser.press("Ctrl+Z")
    chooser.settle()
    assert (chooser.state.work.project().layers, chooser.state.layers.overlay()) == ((), None)


def test_a_folder_without_the_model_is_named_and_clicks_go_on(chooser, tmp_path, scene):
    chooser.will_pick(tmp_path)
    chooser.click(chooser.window.notice_bar.remedy)
    chooser.settle()
    assert "model.safetensors: does not exist" in chooser.message
    chooser.press("N")
    chooser.drag(
        chooser.picture, *(chooser.on_picture(*at) for at in ((16, 12), (40, 30), (64, 52)))
    )
    chooser.settle()
    assert len(chooser.state.work.project().layers) == 2
    assert is_like(selected(chooser), card_mask(scene))


def test_the_selection_is_recoloured_in_every_view_as_the_project_renders(
    chooser, scene, monkeypatch, tmp_path
):
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("blue"))
    chooser.click(chooser.control("Layers", "Fill colour"))
    chooser.will_pick(tmp_path / "blue.lfproj")
    chooser.press("Ctrl+S")
    chooser.settle()
    shown = chooser.state.work.shown().views
    for view in [(0, 0), (4, 4), (8, 3)]:
        assert shown[view][grown(card_mask(scene, view), -2), :2].max() <= 5
        wall = ~grown(card_mask(scene, view), 3)
        np.testing.assert_allclose(shown[view][wall].astype(int), scene.views[view][wall], atol=5)
    np.testing.assert_array_equal(lfviewer.load(tmp_path / "blue.lfproj").views, shown)


def test_a_stroke_stays_on_its_surface_is_one_step_and_alt_subtracts(user, scene):
    user.press("B")
    user.drag(user.picture, *(user.on_picture(x, 32) for x in (40, 50, 75)))
    stroke = selected(user)
    assert stroke[32, 41:58].all()
    assert not stroke[~grown(card_mask(scene), 1)].any()
    QTest.mouseClick(user.picture, LEFT, Qt.KeyboardModifier.AltModifier, user.on_picture(45, 32))
    assert selected(user)[32, [45, 52]].tolist() == [False, True]
    for _ in range(2):
        user.press("Ctrl+Z")
    assert not user.state.work.project().layers


def test_a_stroke_in_another_view_lands_on_the_same_point(user):
    user.state.canvas.show_view(4, 0)
    user.press("B")
    user.settle()
    user.click(user.picture, user.on_picture(44, 32))
    user.settle()
    assert np.argwhere(selected(user)).mean(axis=0) == pytest.approx((32, 40), abs=0.6)
    assert np.argwhere(user.state.layers.overlay()[..., 3]).mean(axis=0) == pytest.approx(
        (32, 44), abs=0.6
    )


def test_a_depth_range_is_intersected_inverted_exported_and_imported(user, scene, tmp_path):
    user.press("B")
    user.state.layers.stays_on_surface.set(False)
    user.drag(user.picture, *(user.on_picture(x, 32) for x in (5, 30, 75)))
    stroke = selected(user)
    user.press("Z")
    user.choose(user.window.tool_bar.currentWidget().findChild(QComboBox), "Intersect")
    user.click(user.picture, user.on_picture(8, 32))
    assert selected(user)[32, [10, 40, 70]].tolist() == [True, False, True]
    assert not selected(user)[~stroke].any()
    before = selected(user)
    user.press("Ctrl+I")
    user.press("Esc")
    user.will_pick(tmp_path / "mask.png")
    user.menu("Export Mask…")
    user.settle()
    np.testing.assert_array_equal(read_mask(tmp_path / "mask.png") > 0.5, ~before)
    user.menu("Delete Layer")
    user.menu("Import Mask…")
    user.settle()
    np.testing.assert_array_equal(selected(user), ~before)


def test_a_removed_object_comes_back_while_its_mask_is_changed(chooser, scene):
    work, canvas = chooser.state.work, chooser.state.canvas
    with_card = canvas.picture().pixels
    chooser.click(chooser.control("Layers", "Remove"))
    chooser.settle()
    assert chooser.state.layers.current.effect == Removal()
    assert work.depth_is_final
    assert np.percentile(work.depth().disparity, 99) < -0.7
    without = canvas.picture().pixels
    assert abs(without.astype(int) - with_card)[24:40, 30:50].mean() > 10
    for key, expected in (("B", with_card), ("Esc", without)):
        chooser.press(key)
        chooser.settle()
        np.testing.assert_array_equal(canvas.picture().pixels, expected)


def test_depth_is_set_from_a_picked_point_and_moved(chooser):
    work = chooser.state.work
    chooser.click(chooser.control("Layers", "Depth"))
    chooser.type_number(chooser.control("Layers", "Amount"), "1.5")
    chooser.settle()
    assert work.depth().disparity[32, 40] == pytest.approx(2.5, abs=0.1)
    assert work.focus_range[1] > 2.5
    chooser.choose(chooser.control("Layers", "Correction"), "Set to one depth")
    chooser.click(chooser.control("Layers", "Pick Depth"))
    chooser.click(chooser.picture, chooser.on_picture(8, 32))
    chooser.settle()
    assert isinstance(chooser.state.layers.current.effect, DepthCorrection)
    assert work.depth().disparity[32, 40] == pytest.approx(-1, abs=0.1)
    assert work.shown() is work.source()


def test_layers_are_named_hidden_moved_and_deleted(chooser):
    work, layers = chooser.state.work, chooser.panel("Layers").layers
    chooser.type_number(chooser.control("Layers", "Exposure"), "1")
    chooser.menu("Select the Rest")
    layers.editItem(layers.item(0))
    QTest.keyClicks(layers.findChild(QLineEdit), "<i>Wall & sky")
    QTest.keyClick(layers.findChild(QLineEdit), Qt.Key.Key_Return)
    chooser.settle()
    chooser.menu("Move Layer Down")
    assert [layers.item(n).text() for n in range(2)] == ["Adjustment", "<i>Wall & sky"]
    chooser.menu("Delete Layer")
    QTest.keyClick(layers, Qt.Key.Key_Space)
    chooser.settle()
    assert [(one.name, one.visible) for one in work.project().layers] == [("Adjustment", False)]
    assert work.shown() is work.source()


def test_a_second_depth_range_combines_with_the_first(user):
    user.press("Z")
    user.drag(user.picture, *(user.on_picture(x, 32) for x in (40, 44, 48)))
    assert user.state.work.edits().zones[0].far > 0.5
    QTest.mouseClick(user.picture, LEFT, Qt.KeyboardModifier.AltModifier, user.on_picture(40, 32))
    assert selected(user).mean() < 0.02
    user.click(user.picture, user.on_picture(8, 32))
    user.click(user.picture, user.on_picture(40, 32))
    assert selected(user).mean() > 0.95


def test_a_removal_of_everything_is_hidden_and_costs_no_other_step(chooser):
    chooser.click(chooser.control("Layers", "Remove"))
    chooser.press("B")
    chooser.state.layers.select(np.ones((64, 80), np.float32), "Brush")
    chooser.type_number(chooser.control("Adjust", "Exposure"), "1")
    chooser.state.canvas.tool.set(None)
    chooser.settle()
    assert "too little of the picture" in chooser.message
    assert not chooser.state.layers.current.visible
    assert chooser.state.work.edits().tone.exposure == 1
    assert chooser.state.work.is_settled


def test_a_removal_under_a_whole_painting_still_clears_the_depth(chooser, scene):
    work = chooser.state.work
    removal = replace(chooser.state.layers.current, effect=Removal())
    chooser.state.canvas.tool.set(None)
    work.change(painted(work.project().with_layers([removal]), scene))
    chooser.settle()
    assert work.depth_is_final
    assert work.depth().disparity[32, 40] < -0.7


def test_a_second_effect_never_costs_the_first(chooser):
    layers = chooser.state.layers
    chooser.type_number(chooser.control("Layers", "Exposure"), "1")
    chooser.press("Esc")
    assert chooser.state.canvas.tool() is None
    for name in ("Remove", "Adjust"):
        chooser.click(chooser.control("Layers", name))
    assert [layer.name for layer in layers.all()] == ["Adjustment", "Removal"]
    assert (layers.place, layers.tone().exposure, layers.takes_tone) == (0, 1, True)
    chooser.panel("Adjust")
    assert not layers.takes_tone
