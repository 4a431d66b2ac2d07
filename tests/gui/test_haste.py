"""Someone who does anything at any time, and waits for nothing."""

import random

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QComboBox, QPushButton, QSlider

from lfviewer import save
from lfviewer.export import PICTURE
from lfviewer.gui.model.observable import watch
from lfviewer.jobs import finish
from lfviewer.pipeline import open_job
from tests.gui.user import LEFT, NO_KEYS, along
from tests.synthetic import card_scene

STEPS = 120


@pytest.fixture
def refines():
    return True


def act_at_random(user, chance, folder):
    window, commands = user.window, user.window.commands
    panel = user.panel(
        chance.choice(
            [dock.windowTitle() for dock in window.docks.all] + ["Adjust", "Layers", "Layers"]
        )
    )
    actions = [*commands.view.modes, *vars(commands.view).values(), *vars(commands.edit).values()]
    layer = commands.layer
    actions += [*2 * layer.tools, layer.new, layer.up, layer.down, layer.invert, layer.rest]

    def somewhere(widget):
        return QPoint(chance.randrange(widget.width()), chance.randrange(widget.height()))

    def use(widget):
        if isinstance(widget, QSlider):
            user.drag(widget, *along(widget, chance.random(), chance.random()))
        elif isinstance(widget, QComboBox):
            user.choose(widget, widget.itemText(chance.randrange(widget.count())))
        else:
            user.click(widget)

    controls = [c for kind in (QSlider, QComboBox, QCheckBox) for c in panel.findChildren(kind)]
    for kind in (QSlider, QComboBox, QPushButton):
        controls += window.tool_bar.findChildren(kind)
    controls += [one for one in panel.findChildren(QPushButton) if one.isCheckable()]
    usable = [c for c in controls if c.isVisible() and c.isEnabled()]
    style, exporting = commands.style, window.controllers.exporting

    def paint():
        user.state.style.options.field("method").set("network")
        if len(user.state.work.project().paintings) < 3:
            chance.choice([style.start, style.start_instead]).trigger()

    rarer = [paint, paint, style.stop.trigger, style.resume.trigger, layer.delete.trigger]
    rarer += [commands.file.use_truth.trigger, commands.file.use_estimate.trigger]
    rarer += [chance.choice([*window.views_panel.turns.values()]).click]
    rarer += [lambda: exporting.write(PICTURE, folder / f"{chance.random()}.png")]
    surface = chance.choice([user.picture, window.views_panel.grid, window.depth_panel.map])
    chance.choice(
        [
            lambda: use(chance.choice(usable)),
            lambda: use(chance.choice(usable)),
            lambda: chance.choice([a for a in actions if isinstance(a, QAction)]).trigger(),
            lambda: QTest.mouseClick(surface, LEFT, NO_KEYS, somewhere(surface)),
            lambda: user.drag(surface, *(somewhere(surface) for _ in range(3))),
            lambda: chance.choice(rarer)(),
        ]
    )()


@pytest.mark.parametrize("seed", range(3))
def test_the_window_ends_up_true_to_its_edits(newcomer, tmp_path, qtbot, offline, seed):
    chance, state, faults = random.Random(seed), newcomer.state, []
    watch(lambda: state.notice() and faults.append(state.notice().details), state.notice)
    save(card_scene([(5, 5), (4, 7), (1, 6)][seed % 3], (40, 56)), tmp_path / "scene.npz")
    newcomer.drop(tmp_path / "scene.npz")
    newcomer.wait(lambda: state.work.is_open)
    for _ in range(STEPS):
        act_at_random(newcomer, chance, tmp_path)
        qtbot.wait(chance.choice([0, 0, 15]))
    newcomer.window.commands.view.modes[1].trigger()
    newcomer.settle()
    assert not any(faults), next(filter(None, faults))
    expected = finish(finish(open_job(state.work.project())).views_job())
    assert np.array_equal(state.work.shown().views, expected.views)
    assert np.array_equal(state.canvas.picture().pixels, expected.views[state.canvas.view()])
