import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from lfviewer.scores import depth_scores


def test_a_coarse_map_comes_before_the_final_one(newcomer, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LFVIEWER_CACHE", str(tmp_path))
    state, finality = newcomer.state, []
    state.watch(lambda: finality.append(state.depth_is_final), "source_depth")
    newcomer.open(folder)
    assert finality == [False, True]
    assert state.depth_picture.histogram.sum() > 0.9 * 64 * 80


def test_the_panel_shows_the_value_under_the_cursor_and_focuses_on_a_click(user):
    panel = user.window.depth_panel
    place = QPointF(*panel.map.placement.to_screen(40.5, 32.5)).toPoint()
    QTest.mouseMove(panel.map, place)
    user.wait(lambda: panel.value.text() == f"Disparity {user.state.depth.disparity[32, 40]:.2f}")
    user.click(panel.map, place)
    user.wait(lambda: abs(panel.histogram.focus_line.value() - 1) < 0.1)


def test_error_against_ground_truth_comes_with_its_scores(user, scene):
    user.choose(user.window.depth_panel.layers, "Error against ground truth")
    user.settle()
    scores = depth_scores(user.state.depth.disparity, scene.ground_truth)
    assert f"{scores.mse100:.2f}" in user.window.depth_panel.scores.text()
    assert f"{scores.bad_percent:.1f}% bad" in user.window.depth_panel.scores.text()


def test_the_confidence_mask_hides_only_unsure_pixels(user):
    whole = user.state.depth_picture.pixels
    user.type_number(user.control("Depth", "Confidence"), "90")
    user.settle()
    hidden = (user.state.depth_picture.pixels != whole).any(axis=-1)
    assert hidden.any()
    assert np.array_equal(hidden, user.state.depth.confidence < 0.9)


def test_edited_views_get_their_own_estimate_beside_the_original(user):
    layers = user.window.depth_panel.layers
    assert layers.findText("Edited minus original") < 0
    user.type_number(user.control("Adjust", "Contrast"), "80")
    user.settle()
    user.choose(layers, "Edited minus original")
    user.settle()
    difference = user.state.depth_picture.values
    assert difference.any()
    assert np.median(abs(difference)) < 0.05


def test_cotton_is_measured_in_metres(newcomer, data):
    newcomer.drop(data / "hci/cotton")
    newcomer.wait(lambda: newcomer.state.depth_picture)
    newcomer.click(newcomer.control("Depth", "Metres"))
    newcomer.wait(lambda: newcomer.window.depth_panel.value.text().startswith("Distance"))
    assert 3.5 < float(newcomer.window.depth_panel.value.text().split()[1]) < 4.3
