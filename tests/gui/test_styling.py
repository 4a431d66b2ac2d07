import re
from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from lfviewer import load, save, stylize
from lfviewer.editing import project_file
from lfviewer.editing.apply import apply_edits
from lfviewer.style import download
from lfviewer.training import style as training
from tests.gui.user import along
from tests.playback import decoded
from tests.synthetic import card_scene


@pytest.fixture
def painter(newcomer, tmp_path, untrained_vgg):
    """Has a small scene open, and a draft ready to start."""
    save(card_scene((5, 5), (32, 40)), tmp_path / "small")
    newcomer.open(tmp_path / "small")
    newcomer.will_pick(untrained_vgg)
    newcomer.window.commands.style.choose_vgg_file.trigger()
    newcomer.choose(newcomer.control("Style", "Quality"), "Draft")
    return newcomer


def top(user):
    return user.state.work.project().layers[-1]


def start(user, quality=None):
    if quality:
        user.choose(user.control("Style", "Quality"), quality)
    user.click(user.panel("Style").paintings.start)
    task, records = user.window.controllers.tasks.running[-1], []
    task.progressed.connect(records.append)
    return records


def test_a_run_paints_every_view_and_its_result_is_checked_and_exported(painter, tmp_path):
    state, box = painter.state, painter.panel("Style").paintings
    painter.wait(lambda: "on this computer" in box.status.text())
    gallery, mosaic = painter.panel("Style").gallery, state.canvas.mosaic()
    painter.click(gallery.viewport(), gallery.visualItemRect(gallery.item(1)).center())
    start(painter)
    painter.settle()
    assert top(painter).paint.style == gallery.chosen
    assert top(painter).paint.complete
    assert (
        abs(state.work.shown().views.astype(int) - state.work.source().views)
        .mean(axis=(2, 3, 4))
        .min()
        > 5
    )
    assert not np.array_equal(state.canvas.mosaic(), mosaic)
    assert len(box.curve.yData) > 5

    painter.click(painter.control("Check", "Measure Flicker"))
    painter.settle()
    assert state.check.evaluation().edited.flicker.shape == (5, 5)
    assert painter.panel("Check").figures.rowCount() == len(state.check.evaluation().figures())

    painter.will_pick(tmp_path / "flicker.mp4")
    painter.click(painter.control("Check", "Export Video…"))
    painter.will_pick(tmp_path / "painted")
    painter.click(painter.control("Export", "Light Field…"))
    painter.settle()
    pixels, description = decoded(tmp_path / "flicker.mp4")
    width, height = map(int, re.search(r", (\d+)x(\d+)", description).groups())
    assert width == 2 * 40
    assert pixels.size == 2 * 25 * height * width * 3
    assert np.array_equal(load(tmp_path / "painted").views, state.work.shown().views)


def test_a_run_waits_while_paused_or_the_handle_is_held_and_can_be_stopped(painter, qtbot):
    box, slider = painter.panel("Style").paintings, painter.window.focus_bar.slider.slider
    records = start(painter, "Best")

    def assert_it_waits():
        count = len(records)
        qtbot.wait(500)
        assert len(records) <= count + 2  # one on its way to the window, and one being worked on

    def assert_it_goes_on():
        count = len(records)
        painter.wait(lambda: len(records) > count + 3)

    painter.wait(painter.state.work.draft)
    painter.click(box.pause)
    assert_it_waits()
    painter.click(box.pause)
    assert_it_goes_on()
    with painter.holding(slider, *along(slider, 0.5, 0.8)):
        assert_it_waits()
    assert_it_goes_on()
    painter.click(box.stop)
    painter.settle()
    assert not top(painter).paint.complete
    stopped = top(painter).paint.views
    assert np.array_equal(painter.state.work.shown().views, stopped.array)
    painter.click(box.resume)
    painter.wait(painter.state.work.draft)
    painter.menu("Undo Focus")
    painter.menu("Undo Stylise")
    painter.settle()
    assert painter.state.work.shown() is painter.state.work.source()
    assert not painter.state.style.run()
    painter.press("Ctrl+Shift+Z")
    assert top(painter).paint.views


def test_closing_in_the_middle_of_a_run_is_clean(painter):
    start(painter, "Best")
    painter.wait(painter.state.work.draft)
    task = painter.window.controllers.tasks.running[-1]
    assert task.isRunning()
    painter.close_without_saving()
    assert task.cancelled


def test_offline_the_message_says_what_to_do(user, monkeypatch, tmp_path):
    def no_network(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(download, "cache_folder", lambda name: tmp_path / name)
    monkeypatch.setattr("huggingface_hub.HfFileSystem", no_network)
    start(user)
    user.settle()
    assert "Connect to the internet" in user.message
    assert not user.state.work.project().layers
    assert user.panel("Style").paintings.start.isEnabled()
    user.will_pick(tmp_path / "vgg.pth")
    user.click(user.window.notice_bar.remedy)
    assert user.state.style.options().vgg_file == str(tmp_path / "vgg.pth")


def test_a_network_is_trained_in_the_window_and_then_paints(painter, monkeypatch, tmp_path):
    monkeypatch.setattr(training, "train_style_job", partial(training.train_style_job, steps=1))
    painter.choose(painter.control("Style", "Method"), "network")
    painter.will_pick(tmp_path / "mine")
    painter.click(painter.control("Style", "Train a Network…"))
    painter.settle()
    assert painter.control("Style", "Network").currentText() == "mine.safetensors"
    start(painter)
    painter.settle()
    assert top(painter).name.startswith("mine, network")
    assert top(painter).paint.complete


@pytest.fixture
def quick(painter):
    """Has painted the small scene with the shipped network."""
    painter.choose(painter.control("Style", "Method"), "network")
    start(painter)
    painter.settle()
    return painter


def test_a_painting_stays_through_later_edits(quick):
    work = quick.state.work
    paint = work.shown()
    quick.type_number(quick.control("Adjust", "Exposure"), "-1")
    quick.press("Ctrl+]")
    quick.type_number(quick.control("Adjust", "Size"), "50")
    quick.settle()
    assert abs(work.shown().views.astype(int) - apply_edits(paint, work.edits()).views).max() <= 1


def test_the_look_changes_with_no_repainting(quick):
    work, paint = quick.state.work, top(quick).paint
    quick.type_number(quick.control("Style", "Strength"), "50")
    quick.select_nearer_half()
    quick.settle()
    source, shown = work.source().views[2, 2], work.shown().views[2, 2]
    assert top(quick).paint is paint
    assert np.array_equal(shown[:4], source[:4])
    assert abs(shown - (source / 2 + paint.views.array[2, 2] / 2))[12:20, 14:26].max() <= 0.5


def test_a_selection_and_the_rest_take_different_paintings(painter):
    work, box = painter.state.work, painter.panel("Style").paintings
    painter.choose(painter.control("Style", "Method"), "network")
    painter.select_nearer_half()
    painter.click(painter.control("Layers", "Paint"))
    assert (box.isVisible(), box.start.text()) == (True, "Stylise Selection")
    start(painter)
    painter.settle()
    source, first = work.source().views[2, 2], work.shown().views[2, 2]
    assert np.array_equal(first[:4], source[:4])
    assert abs(first.astype(int) - source)[12:20, 14:26].mean() > 5
    painter.menu("Select the Rest")
    painter.type_number(painter.control("Style", "Stroke size"), "200")
    start(painter)
    painter.settle()
    second = work.shown().views[2, 2]
    assert [bool(layer.paint) for layer in work.project().layers] == [True, True]
    assert np.array_equal(second[12:20, 14:26], first[12:20, 14:26])
    assert abs(second.astype(int) - source)[:4].mean() > 5


def test_paintings_are_replaced_shown_removed_and_brought_back(quick):
    work, box = quick.state.work, quick.panel("Style").paintings
    first = work.shown().views
    quick.type_number(quick.control("Style", "Stroke size"), "200")
    quick.click(box.instead)
    quick.settle()
    assert [layer.visible for layer in work.project().layers] == [False, True]
    expected = stylize(work.source(), "nocturne", "network", stroke_size=2)
    assert np.array_equal(work.shown().views, expected.views)
    quick.menu("Delete Layer")
    QTest.keyClick(box.layers, Qt.Key.Key_Space)
    quick.settle()
    assert np.array_equal(work.shown().views, first)
    for _ in range(2):
        quick.press("Ctrl+Z")
    quick.settle()
    assert np.array_equal(work.shown().views, expected.views)


def test_an_export_during_a_run_waits_for_the_finished_painting(painter, tmp_path):
    start(painter)
    painter.wait(painter.state.work.draft)
    painter.state.style.paused.set(True)
    painter.window.controllers.tasks.give_way(True)
    with painter.answering("Finish and Export"):
        painter.export("Light Field", tmp_path / "painted.npz")
    with painter.answering("Cancel") as asked:
        painter.window.close()
    assert "before the export is done" in asked[0]
    painter.press("Ctrl+]")
    painter.window.controllers.tasks.give_way(False)
    painter.settle()
    assert top(painter).paint.complete
    assert np.array_equal(load(tmp_path / "painted.npz").views, top(painter).paint.views.array)


def test_undoing_a_run_that_has_just_begun_leaves_the_painting_before_it(quick):
    quick.window.controllers.tasks.give_way(True)
    first = quick.state.work.project()
    quick.choose(quick.control("Style", "Method"), "centre-out")
    start(quick)
    quick.menu("Undo Stylise")
    quick.settle()
    assert quick.state.work.project() == first


def test_another_style_takes_the_place_of_a_lower_painting(quick):
    lower, box = top(quick).paint.views, quick.panel("Style").paintings
    start(quick)
    quick.settle()
    QTest.keyClick(box.layers, Qt.Key.Key_Down)
    quick.click(box.instead)
    quick.settle()
    layers = quick.state.work.project().layers
    assert [layer.visible for layer in layers] == [False, True, True]
    assert layers[1].paint.views == lower != layers[2].paint.views


def test_a_run_is_autosaved_at_its_end_and_saved_on_request(painter, tmp_path, monkeypatch):
    written, write = [], project_file.write_array_job
    monkeypatch.setattr(project_file, "write_array_job", lambda *a: written.append(1) or write(*a))
    records = start(painter, "Best")

    def pause_half_way(_):
        if sum(bool(getattr(record, "changed", None)) for record in records) == 3:
            painter.state.style.paused.set(True)

    painter.window.controllers.tasks.running[-1].progressed.connect(pause_half_way)
    painter.wait(lambda: painter.state.style.paused() and painter.state.work.draft())
    assert not written
    painter.will_pick(tmp_path / "half.lfproj")
    painter.press("Ctrl+S")
    painter.wait((tmp_path / "half.lfproj").exists)
    assert painter.state.style.run()
    (paint,) = project_file.read_project(tmp_path / "half.lfproj").unfinished
    assert abs(paint.views.array.astype(int) - painter.state.work.source().views)[2, 2].mean() > 5
