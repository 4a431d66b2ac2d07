import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import lfviewer
from lfviewer.cli import main
from lfviewer.editing.apply import apply_edits
from lfviewer.editing.edits import Edits, Tone, Zone
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import read_project, save_project
from lfviewer.focus.camera import Camera
from lfviewer.formats.images import read_image
from lfviewer.pixels import to_integer
from lfviewer.style.options import StyleOptions
from tests.synthetic import card_scene

MANUAL = Path(__file__).parents[2] / "docs" / "editing.md"
EDITS = Edits(quarter_turns=1, scale=0.5, tone=Tone(exposure=1))


def run(*arguments):
    return main(list(map(str, arguments)))


@pytest.fixture
def saved(source, tmp_path):
    camera = Camera(focus=0.5, engine="all-views")
    origin = source.origin
    save_project(Project(origin.path, origin.orientation, EDITS, camera), tmp_path / "a.lfproj")
    return tmp_path / "a.lfproj"


def test_edit_writes_the_edited_light_field(source, tmp_path):
    options = ["--rotate", 90, "--scale", 0.5, "--exposure", 1]
    assert run("edit", source.origin.path, "-o", tmp_path / "out", *options) == 0
    written = lfviewer.load(tmp_path / "out")
    np.testing.assert_array_equal(written.views, apply_edits(source, EDITS).views)


def test_edit_writes_a_project(source, tmp_path):
    options = ["--rotate", -100, "--saturation", -1, "--depth-range", -2, 0, "--grid", 3, 2]
    assert run("edit", source.origin.path, "-o", tmp_path / "b.lfproj", *options) == 0
    assert read_project(tmp_path / "b.lfproj").edits == Edits(
        quarter_turns=3, straighten=-10, grid=(3, 2), zones=(Zone(-2, 0, Tone(saturation=-1)),)
    )


def test_render_takes_the_cameras_picture_and_replaces_only_with_force(
    saved, source, tmp_path, capsys
):
    output = tmp_path / "picture.png"
    output.write_text("mine")
    assert run("render", saved, "-o", output) == 1
    assert "--force" in capsys.readouterr().err
    assert output.read_text() == "mine"
    assert run("render", saved, "-o", output, "--force") == 0
    expected = lfviewer.refocus(apply_edits(source, EDITS), 0.5, engine="all-views")
    np.testing.assert_array_equal(read_image(output), to_integer(expected))


def test_render_asks_for_a_missing_source(saved, source, tmp_path, capsys):
    moved = source.origin.path.rename(tmp_path / "moved")
    assert run("render", saved, "-o", tmp_path / "out") == 1
    assert "--source" in capsys.readouterr().err
    assert run("render", saved, "-o", tmp_path / "out", "--source", moved) == 0
    assert lfviewer.load(tmp_path / "out").view_shape == (20, 16)


def test_apply_goes_on_past_a_bad_light_field(saved, source, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    namesake = shutil.copytree(source.origin.path, tmp_path / "other" / "scène 1")
    paths = [source.origin.path, tmp_path / "empty", namesake]
    assert run("apply", saved, *paths, "-o", tmp_path / "out") == 1
    report = capsys.readouterr().err
    assert "1 of 3 light fields failed" in report
    assert str(tmp_path / "empty") in report
    results = sorted((tmp_path / "out").iterdir())
    assert [result.name for result in results] == ["scène 1", "scène 1-2"]
    for result in results:
        np.testing.assert_array_equal(lfviewer.load(result).views, apply_edits(source, EDITS).views)


def test_apply_never_replaces_a_source(saved, source, tmp_path, capsys):
    first, second = (shutil.copytree(source.origin.path, tmp_path / f / "views") for f in "ab")
    assert run("apply", saved, first, second, "-o", second.parent, "--force") == 1
    assert "never replaced" in capsys.readouterr().err
    np.testing.assert_array_equal(lfviewer.load(second).views, source.views)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene = card_scene(shape=(48, 48))
    lfviewer.save(scene, "scene")
    for language, example in re.findall(r"```(\w+)\n(.*?)```", MANUAL.read_text("utf-8"), re.S):
        if language == "python":
            exec(example, {})
        else:
            for line in example.splitlines():
                assert main(shlex.split(line)[1:]) == 0, line
    colourfulness = np.ptp(lfviewer.load("results/scene").views[4, 4], axis=-1)
    assert np.median(colourfulness[scene.ground_truth < 0]) == 0
    assert np.median(colourfulness[scene.ground_truth > 0]) > 10


def test_render_finishes_a_stylisation_and_keeps_its_finished_views(project, source, tmp_path):
    partial = replace(project.stylisation, style="nocturne", options=StyleOptions("network"))
    save_project(replace(project, stylisations=(partial,)), tmp_path / "a.lfproj")
    assert run("render", tmp_path / "a.lfproj", "-o", tmp_path / "out.npz") == 0
    views, finished = lfviewer.load(tmp_path / "out.npz").views, partial.finished
    np.testing.assert_array_equal(views[finished], partial.views[finished])
    for unpainted in (partial.views, apply_edits(source, project.edits).views):
        assert abs(views[~finished].astype(int) - unpainted[~finished]).mean() > 5
