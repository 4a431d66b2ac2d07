import math
from dataclasses import replace

import pytest

from lfviewer.bench import style, style_methods
from lfviewer.locations import cache_folder
from lfviewer.style import schedule
from lfviewer.style.methods import paint_job
from lfviewer.style.options import METHODS, StyleOptions
from lfviewer.style.run import StyleRun
from tests.synthetic import card_scene

pytestmark = pytest.mark.usefixtures("vgg_file")


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    for quality, budget in schedule._BUDGETS.items():
        brief = replace(budget, steps=1, hidden_steps=1, slow_steps=1)
        monkeypatch.setitem(schedule._BUDGETS, quality, brief)


def measured(section, lf):
    figures = {figure.name: figure for figure in section.measure(lf, "cpu")}
    assert all(0 <= figure.value < math.inf for figure in figures.values())
    assert not list(cache_folder("style").iterdir())
    return figures


def test_the_style_section_times_two_qualities_and_scores_the_result(tiny):
    figures = measured(style, tiny)
    draft, standard = (figures[f"{name} quality, with depth"] for name in ("draft", "standard"))
    assert draft.value < draft.baseline
    assert figures["every view shows the style"].value < standard.value
    assert figures["LFEC"].value > 25


def test_the_methods_section_scores_every_method():
    figures = measured(style_methods, card_scene((5, 5), (32, 32), near=0.5, far=-0.5))
    assert len(figures) == 5 * len(METHODS)
    assert figures["centre-out: LFEC"].value > figures["independent: LFEC"].value + 3


def test_timing_neither_uses_nor_discards_the_checkpoints_of_other_runs(tiny, monkeypatch):
    options = StyleOptions("independent")
    list(paint_job(StyleRun(tiny, options, pytest.fail), style.PAINTING, "cpu"))
    checkpoints, losses = set(cache_folder("style").iterdir()), []

    def watched(*arguments):
        for record in paint_job(*arguments):
            losses.append(record.loss)
            yield record

    monkeypatch.setattr(style, "paint_job", watched)
    style.timed_stylisation(tiny, style.PAINTING, options, None, "cpu")
    assert sum(loss is not None for loss in losses) == len(checkpoints) == 9
    assert set(cache_folder("style").iterdir()) == checkpoints
