import time

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from lfviewer import estimate_depth
from lfviewer.depth import estimate
from lfviewer.editing.apply import apply_edits
from lfviewer.formats.pfm import read_pfm, write_pfm
from lfviewer.gui.model.observable import watch
from lfviewer.scores import depth_scores


def test_a_coarse_map_comes_before_the_final_one(newcomer, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LFVIEWER_CACHE", str(tmp_path))
    state, finality = newcomer.state, []
    watch(lambda: finality.append(state.work.depth_is_final), state.work.depth)
    newcomer.open(folder)
    assert finality == [False, True]
    assert state.depth.picture().histogram.sum() > 0.9 * 64 * 80


def test_the_panel_shows_the_value_under_the_cursor_and_focuses_on_a_click(user):
    panel = user.window.depth_panel
    place = QPointF(*panel.map.placement.to_screen(40.5, 32.5)).toPoint()
    QTest.mouseMove(panel.map, place)
    user.wait(
        lambda: panel.value.text() == f"Disparity {user.state.work.depth().disparity[32, 40]:.2f}"
    )
    user.click(panel.map, place)
    user.wait(lambda: abs(panel.histogram.focus_line.value() - 1) < 0.1)


def test_error_against_ground_truth_comes_with_its_scores(user, scene):
    user.choose(user.window.depth_panel.layers, "Error against ground truth")
    user.settle()
    scores = depth_scores(user.state.work.depth().disparity, scene.ground_truth)
    assert f"{scores.mse100:.2f}" in user.window.depth_panel.scores.text()
    assert f"{scores.bad_percent:.1f}% bad" in user.window.depth_panel.scores.text()


def test_the_confidence_mask_hides_only_unsure_pixels(user):
    whole = user.state.depth.picture().pixels
    user.type_number(user.control("Depth", "Confidence"), "90")
    user.settle()
    hidden = (user.state.depth.picture().pixels != whole).any(axis=-1)
    assert hidden.any()
    assert np.array_equal(hidden, user.state.work.depth().confidence < 0.9)


def test_edited_views_get_their_own_estimate_beside_the_original(user):
    layers = user.window.depth_panel.layers
    assert layers.findText("Edited minus original") < 0
    user.type_number(user.control("Adjust", "Contrast"), "80")
    user.settle()
    user.choose(layers, "Edited minus original")
    user.settle()
    difference = user.state.depth.picture().values
    assert difference.any()
    assert np.median(abs(difference)) < 0.05


def test_cotton_is_measured_in_metres(newcomer, data):
    newcomer.drop(data / "hci/cotton")
    newcomer.wait(lambda: newcomer.state.depth.picture())
    newcomer.click(newcomer.control("Depth", "Metres"))
    newcomer.wait(lambda: newcomer.window.depth_panel.value.text().startswith("Distance"))
    assert 3.5 < float(newcomer.window.depth_panel.value.text().split()[1]) < 4.3


@pytest.mark.parametrize("way", ["drop", "menu", "truth"])
def test_a_users_map_replaces_the_estimate_and_undoes(user, scene, tmp_path, way):
    work, estimate = user.state.work, user.state.work.depth().disparity
    write_pfm(mine := tmp_path / "mine.pfm", scene.ground_truth[3:-3, 3:-3])
    user.will_pick(mine)
    if way == "drop":
        user.drop(mine)
    else:
        user.menu("Load Depth Map…" if way == "menu" else "Use Ground Truth")
    user.settle()
    np.testing.assert_array_equal(work.depth().disparity, scene.ground_truth)
    assert user.window.commands.edit.undo.text() == "Undo Depth Map"
    user.press("Ctrl+Z")
    user.settle()
    np.testing.assert_array_equal(work.depth().disparity, estimate)


def test_a_depth_map_alone_is_named_as_one(newcomer, scene, tmp_path):
    write_pfm(tmp_path / "mine.pfm", scene.ground_truth)
    newcomer.open(tmp_path / "mine.pfm")
    assert "mine.pfm: holds no light field: it is a depth map" in newcomer.message


def test_a_cancelled_estimate_leaves_no_coarse_depth_in_views_or_exports(
    newcomer, folder, scene, tmp_path, monkeypatch
):
    monkeypatch.setenv("LFVIEWER_CACHE", str(tmp_path / "cache"))
    work, tasks = newcomer.state.work, newcomer.window.controllers.tasks
    real, first = estimate.depth_job, []

    def stalling(*arguments):
        for progress in real(*arguments) if not first else ():
            yield progress
            while isinstance(progress, estimate.CoarseDepth):
                first.append(time.sleep(0.01))
                yield progress
        return (yield from real(*arguments))

    monkeypatch.setattr(estimate, "depth_job", stalling)
    newcomer.drop(folder)
    newcomer.wait(lambda: work.depth() and first)
    tasks.withdraw(next(task for task in tasks.running if task.title == "Estimating depth"))
    newcomer.settle()
    assert not work.depth_is_final
    newcomer.select_nearer_half()
    newcomer.type_number(newcomer.control("Layers", "Exposure"), "-2")
    newcomer.export("Disparity as PFM", tmp_path / "depth.pfm")
    newcomer.settle()
    np.testing.assert_array_equal(read_pfm(tmp_path / "depth.pfm"), estimate_depth(scene))
    np.testing.assert_array_equal(work.shown().views, apply_edits(scene, work.edits()).views)
    assert work.depth_is_final
