import pytest

from lfviewer import save
from lfviewer.bench import allviews, editing, figures, objects, opening
from lfviewer.bench.figures import Figure, seconds
from lfviewer.bench.report import report
from tests.synthetic import card_scene


@pytest.mark.parametrize(
    ("figure", "words"),
    [
        (Figure("", 2, "ms", "", 7), "3.5× faster"),
        (Figure("", 4, "s", "", 2), "2.0× slower"),
        (Figure("", 50, "dB", "", 46.5), "3.5 dB better"),
        (Figure("", 3, "%", "", 1), "2 % worse"),
    ],
)
def test_a_figure_is_compared_in_the_right_direction(figure, words):
    assert figure.advantage == words


def test_the_time_is_the_median_of_the_runs_after_the_first(monkeypatch):
    costs, clock = iter([100, 1, 9, 2, 100]), [0]
    monkeypatch.setattr(figures, "perf_counter", lambda: sum(clock))
    assert seconds(lambda: clock.append(next(costs)), budget=11) == 2


@pytest.mark.parametrize("grid", [(2, 2), (1, 5), (9, 9)])
def test_the_all_views_section_runs_on_any_grid(monkeypatch, tmp_path, grid):
    monkeypatch.setattr(allviews, "_BUDGET", 0)
    save(card_scene(grid, (32, 40)), tmp_path / "scene")
    lines = list(report(tmp_path / "scene", ["all-views"], "cpu"))
    assert "than a cv2.warpAffine loop" in lines[3]
    assert float(lines[4].split()[-2]) > 80


def test_the_opening_and_editing_sections_run(monkeypatch):
    for section in (opening, editing):
        monkeypatch.setattr(section, "seconds", lambda work, budget: seconds(work, 0, False))
        measured = list(section.measure(card_scene((3, 3), (32, 40)), "cpu"))
        assert measured[0].baseline > 0
        assert all(figure.value > 0 for figure in measured)


def test_the_objects_section_runs(monkeypatch, offline):
    monkeypatch.setattr(objects, "seconds", lambda work, *_, **__: seconds(work, 0, False))
    monkeypatch.setattr(objects, "_SCENES", [7001])
    monkeypatch.setattr(objects, "_SCENE_SHAPE", (64, 64))
    click, _, centre, outer, _, corners = objects.measure(card_scene((5, 5), (48, 64)), "cpu")
    assert "no model" in click.name
    assert all(figure.value > figure.baseline for figure in (centre, outer, corners))
