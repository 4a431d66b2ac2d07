import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from lfviewer import load, save
from lfviewer.style import download
from lfviewer.training import style as training
from tests.gui.user import along
from tests.playback import decoded
from tests.synthetic import card_scene


@pytest.fixture
def painter(newcomer, tmp_path, vgg_file):
    """Has a small scene open, and a draft ready to start."""
    save(card_scene((5, 5), (32, 40)), tmp_path / "small")
    newcomer.open(tmp_path / "small")
    newcomer.will_pick(vgg_file)
    newcomer.window.commands.style.choose_vgg_file.trigger()
    newcomer.choose(newcomer.control("Style", "Quality"), "Draft")
    return newcomer


def start(user, quality=None):
    if quality:
        user.choose(user.control("Style", "Quality"), quality)
    user.click(user.panel("Style").run.start)
    task, records = user.window.crew.tasks.running[-1], []
    task.progressed.connect(records.append)
    return records


def test_a_run_paints_every_view_and_its_result_is_checked_and_exported(painter, tmp_path):
    state, box = painter.state, painter.panel("Style").run
    painter.wait(lambda: "on this computer" in box.status.text())
    gallery, mosaic = painter.panel("Style").gallery, state.mosaic
    painter.click(gallery.viewport(), gallery.visualItemRect(gallery.item(1)).center())
    start(painter)
    painter.settle()
    assert state.result.stylisation.style == gallery.chosen
    assert state.result.is_complete
    assert abs(state.shown.views.astype(int) - state.source.views).mean(axis=(2, 3, 4)).min() > 5
    assert not np.array_equal(state.mosaic, mosaic)
    assert len(box.curve.yData) > 5

    painter.click(painter.control("Check", "Measure Flicker"))
    painter.settle()
    assert state.evaluation.edited.flicker.shape == (5, 5)
    assert painter.panel("Check").figures.rowCount() == len(state.evaluation.figures())

    painter.will_pick(tmp_path / "flicker.mp4")
    painter.click(painter.control("Check", "Export Video…"))
    painter.will_pick(tmp_path / "painted")
    painter.click(painter.control("Export", "Light Field…"))
    painter.settle()
    pixels, description = decoded(tmp_path / "flicker.mp4")
    width, height = map(int, re.search(r", (\d+)x(\d+)", description).groups())
    assert width == 2 * 40
    assert pixels.size == 2 * 25 * height * width * 3
    assert np.array_equal(load(tmp_path / "painted").views, state.shown.views)

    painter.type_number(painter.control("Adjust", "Exposure"), "1")
    painter.settle()
    assert state.result is None
    assert "Undo" in painter.message
    painter.window.commands.edit.undo.trigger()
    painter.settle()
    assert state.result.is_complete


def test_a_run_waits_while_paused_or_the_handle_is_held_and_can_be_stopped(painter, qtbot):
    box, slider = painter.panel("Style").run, painter.window.focus_bar.slider.slider
    records = start(painter, "Best")

    def assert_it_waits():
        count = len(records)
        qtbot.wait(500)
        assert len(records) <= count + 2  # one on its way to the window, and one being worked on

    def assert_it_goes_on():
        count = len(records)
        painter.wait(lambda: len(records) > count + 3)

    painter.wait(lambda: painter.state.result)
    painter.click(box.pause)
    assert_it_waits()
    painter.click(box.pause)
    assert_it_goes_on()
    with painter.holding(slider, *along(slider, 0.5, 0.8)):
        assert_it_waits()
    assert_it_goes_on()
    painter.click(box.stop)
    painter.settle()
    assert not painter.state.result.is_complete
    assert box.start.text() == "Resume"

    stopped = painter.state.result
    start(painter)
    painter.wait(lambda: painter.state.result is not stopped)
    painter.click(box.stop)
    painter.settle()
    assert stopped in painter.state.results
    painter.choose(box.results, "No style")
    assert painter.state.shown is painter.state.source


def test_closing_in_the_middle_of_a_run_is_clean(painter):
    start(painter, "Best")
    painter.wait(lambda: painter.state.result)
    task = painter.window.crew.tasks.running[-1]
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
    assert user.panel("Style").run.start.isEnabled()
    user.will_pick(tmp_path / "vgg.pth")
    user.click(user.window.notice_bar.remedy)
    assert user.state.style_options.vgg_file == str(tmp_path / "vgg.pth")


def test_a_network_is_trained_in_the_window_and_then_paints(painter, monkeypatch, tmp_path):
    monkeypatch.setattr(training, "train_style_job", partial(training.train_style_job, steps=1))
    painter.choose(painter.control("Style", "Method"), "network")
    painter.will_pick(tmp_path / "mine")
    painter.click(painter.control("Style", "Train a Network…"))
    painter.settle()
    assert painter.control("Style", "Network").currentText() == "mine.safetensors"
    start(painter)
    painter.settle()
    assert painter.state.result.name.startswith("mine, network")
    assert painter.state.result.is_complete


def test_a_painting_stays_within_reach_after_an_edit(painter):
    state, box = painter.state, painter.panel("Style").run
    start(painter)
    painter.settle()
    painted = state.result
    state.change(edits=replace(state.edits, quarter_turns=1))
    painter.settle()
    assert state.result is None
    QTest.keyClick(box.results, Qt.Key.Key_Down)
    painter.settle()
    assert box.results.currentText() == f"1. {painted.name}"
    assert state.result is painted
    assert state.edits.quarter_turns == 0
