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
from lfviewer.editing.layers import Asset
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import read_project, save_project
from lfviewer.editing.sharpening import Sharpening
from lfviewer.focus.camera import Camera
from lfviewer.formats.images import read_image
from lfviewer.lightfield import Orientation
from lfviewer.pixels import to_integer
from tests.synthetic import card_scene, painted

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


def test_render_finishes_a_painting_and_keeps_its_finished_views(project, source, tmp_path):
    save_project(project, tmp_path / "a.lfproj")
    assert run("render", tmp_path / "a.lfproj", "-o", tmp_path / "out.npz") == 0
    views, finished = lfviewer.load(tmp_path / "out.npz").views, np.eye(3, dtype=bool)
    np.testing.assert_array_equal(views[finished], ~source.views[finished])
    for unpainted in (~source.views, apply_edits(source, project.edits).views):
        assert abs(views[~finished].astype(int) - unpainted[~finished]).mean() > 5


def test_edits_of_a_project_act_on_what_it_shows(source, tmp_path):
    first = ["--rotate", 90, "--exposure", 0.5, "--crop", 0, 0.2, 1, 1, "--zero-plane", 1]
    second = ["--rotate", 180, "--exposure", -1, "--crop", 0.2, 0, 1, 0.5, "--scale", 0.5]
    for ending in (".lfproj", ".npz"):
        one, two = tmp_path / f"one{ending}", tmp_path / f"two{ending}"
        assert run("edit", source.origin.path, "-o", one, *first) == 0
        assert run("edit", one, "-o", two, *second) == 0
    in_turn, baked = (lfviewer.load(tmp_path / f"two{end}").views for end in (".lfproj", ".npz"))
    assert np.percentile(abs(in_turn.astype(int) - baked), 99) <= 1


def test_stylize_writes_a_project_that_paints_over_or_instead(source, tmp_path):
    paint = ["--style", "nocturne", "--method", "network", "--force", "-o"]
    one, two = tmp_path / "one.lfproj", tmp_path / "two.lfproj"
    assert run("stylize", source.origin.path, *paint, one) == 0
    once = lfviewer.stylize(source, "nocturne", "network")
    np.testing.assert_array_equal(lfviewer.load(one).views, once.views)
    assert run("stylize", one, *paint, two) == 0
    twice = lfviewer.stylize(once, "nocturne", "network")
    np.testing.assert_array_equal(lfviewer.load(two).views, twice.views)
    assert run("stylize", one, "--instead", *paint, one) == 0
    assert [layer.visible for layer in read_project(one).layers] == [False, True]
    np.testing.assert_array_equal(lfviewer.load(one).views, once.views)


@pytest.mark.parametrize("loss", ["deleted", "replaced"])
def test_a_painting_comes_out_without_its_source(source, tmp_path, capsys, loss):
    whole, thin = (painted(Project.of(source), source, strength=part) for part in (1, 0.5))
    save_project(whole, tmp_path / "whole.lfproj")
    save_project(thin, tmp_path / "thin.lfproj")
    shutil.rmtree(source.origin.path)
    if loss == "replaced":
        lfviewer.save(card_scene((3, 3), (24, 30), seed=2), source.origin.path)
    assert run("render", tmp_path / "whole.lfproj", "-o", tmp_path / "a.npz") == 0
    assert "used alone" in capsys.readouterr().err
    assert run("render", tmp_path / "thin.lfproj", "-o", tmp_path / "b.npz") == 1
    assert "--painting" in capsys.readouterr().err
    assert run("render", tmp_path / "thin.lfproj", "--painting", 1, "-o", tmp_path / "b.npz") == 0
    for name in ("a.npz", "b.npz"):
        np.testing.assert_array_equal(lfviewer.load(tmp_path / name).views, ~source.views)
    assert run("edit", tmp_path / "whole.lfproj", "-o", tmp_path / "orphan.lfproj") == 1


def test_a_changed_source_is_taken_only_on_request(saved, source, tmp_path, capsys):
    lfviewer.save(source, tmp_path / "converted.npz")
    line = ["render", saved, "--source", tmp_path / "converted.npz", "-o", tmp_path / "a.npz"]
    assert run(*line) == 1
    assert "--changed-source" in capsys.readouterr().err
    assert run(*line, "--changed-source") == 0


@pytest.mark.parametrize("chosen", [False, True])
def test_apply_carries_an_orientation_to_its_own_source_or_if_chosen(source, tmp_path, chosen):
    turned = Orientation(reverse_columns=True)
    project = replace(Project.of(source), orientation=turned, orientation_chosen=chosen)
    save_project(project, tmp_path / "a.lfproj")
    lfviewer.save(other := card_scene((3, 3), (32, 40), seed=1), tmp_path / "other")
    own = shutil.copytree(source.origin.path, tmp_path / "own")
    assert run("apply", tmp_path / "a.lfproj", own, tmp_path / "other", "-o", tmp_path / "out") == 0
    np.testing.assert_array_equal(lfviewer.load(tmp_path / "out/own").views, source.views[:, ::-1])
    expected = other.views[:, ::-1] if chosen else other.views
    np.testing.assert_array_equal(lfviewer.load(tmp_path / "out/other").views, expected)


def test_edit_records_that_the_user_chose_the_orientation(source, tmp_path):
    for name, option in (("a.lfproj", []), ("b.lfproj", ["--orientation", "swap-axes"])):
        assert run("edit", source.origin.path, *option, "-o", tmp_path / name) == 0
        assert read_project(tmp_path / name).orientation_chosen == bool(option)


@pytest.mark.parametrize(
    "line",
    [
        "info {}",
        "convert {} -o out.npz",
        "refocus {} -o out.png",
        "stack {} --count 2 -o out",
        "pull {} --frames 2 -o out.gif",
        "look-around {} --frames 2 -o out.gif",
        "depth {} -o out.ply",
        "video {} {} --compensate -o out.gif",
        "quilt {} -o out.jpg",
        "score {} {} --sheet out.png",
        "apply {} {} --format lfproj -o out",
        "bench {} --only opening",
    ],
)
def test_every_command_takes_a_project(saved, tmp_path, monkeypatch, capsys, line):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lfviewer.bench.opening.seconds", lambda work, budget: work() and 1)
    assert run(*line.format(saved.name, saved.name).split()) == 0
    assert capsys.readouterr().out
    assert any(tmp_path.glob("out*")) == ("out" in line)


def test_a_painting_never_replaces_what_is_in_its_sources_place(source, tmp_path, capsys):
    save_project(painted(Project.of(source), source), project := tmp_path / "a.lfproj")
    assert run("render", project, "--painting", 1, "-o", source.origin.path, "-f") == 1
    lfviewer.save(other := card_scene((3, 3), (32, 40), seed=1), source.origin.path, overwrite=True)
    assert run("render", project, "-o", source.origin.path, "-f") == 1
    assert capsys.readouterr().err.count("never replaced") == 2
    np.testing.assert_array_equal(lfviewer.load(source.origin.path).views, other.views)
    with pytest.warns(UserWarning, match="not the light field that the project was made from"):
        assert Project.of(lfviewer.load(project)) == read_project(project)


def test_a_painting_alone_keeps_the_projects_depth(source, tmp_path):
    edits = Edits(quarter_turns=1, crop=(0, 0, 1, 0.5))
    project = replace(Project.of(source), edits=edits, depth=Asset.of(2 * source.ground_truth))
    save_project(painted(project, apply_edits(source, edits)), tmp_path / "a.lfproj")
    expected = lfviewer.estimate_depth(lfviewer.load(tmp_path / "a.lfproj"))
    shutil.rmtree(source.origin.path)
    alone = lfviewer.load(tmp_path / "a.lfproj")
    np.testing.assert_array_equal(lfviewer.estimate_depth(alone), expected)


def test_an_orientation_given_to_apply_wins(saved, source, tmp_path):
    line = ["--orientation", "reverse-rows", "-o", tmp_path / "out"]
    assert run("apply", saved, source.origin.path, *line) == 0
    expected = apply_edits(source.with_views(source.views[::-1]), EDITS).views
    np.testing.assert_array_equal(lfviewer.load(tmp_path / "out" / "scène 1").views, expected)


def test_developing_is_stored_kept_by_later_edits_and_applied(source, tmp_path):
    path, scene = tmp_path / "a.lfproj", source.origin.path
    options = ["--highlights", -0.5, "--shadows", 0.4, "--hue", 15, "--sharpen", 0.6]
    assert run("edit", scene, "-o", path, *options) == 0
    assert run("edit", path, "-o", path, "--force", "--sharpen-radius", 1.2) == 0
    assert run("apply", path, scene, "-o", tmp_path / "out", "--format", "lfproj") == 0
    for project in map(read_project, (path, tmp_path / "out" / "scène 1.lfproj")):
        assert project.edits.tone == Tone(highlights=-0.5, shadows=0.4, hue=15)
        assert project.sharpening == Sharpening(0.6, 1.2)
    assert run("convert", path, "-o", tmp_path / "views.npz") == 0
    written = lfviewer.load(tmp_path / "views.npz")
    np.testing.assert_array_equal(written.views, apply_edits(source, project.edits).views)


@pytest.mark.parametrize("earlier", [[], ["--temperature", 0.3, "--contrast", 0.2]])
def test_neutral_makes_a_pixel_of_what_is_shown_grey(source, tmp_path, earlier):
    views = source.views.copy()
    views[:, :, 4:13, 20:29] = 150, 135, 110
    lfviewer.save(source.with_views(views), tmp_path / "cast.npz")
    assert run("edit", tmp_path / "cast.npz", "-o", tmp_path / "a.lfproj", *earlier) == 0
    options = ["--neutral", 24, 8, "--exposure", 0.3, "--crop", 0.5, 0, 1, 1]
    assert run("edit", tmp_path / "a.lfproj", "-o", tmp_path / "grey.npz", *options) == 0
    assert np.ptp(lfviewer.load(tmp_path / "grey.npz").views[1, 1, 8, 4].astype(int)) <= 1


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ("--ratio 1:1", (32, 32)),
        ("--ratio 2:1 --rotate 90", (16, 32)),
        ("--ratio 3:4 --scale 0.5", (16, 12)),
        ("--ratio original --crop 0 0 0.5 1", (16, 20)),
    ],
)
def test_a_ratio_trims_the_frame(source, tmp_path, options, shape):
    assert run("edit", source.origin.path, "-o", tmp_path / "a.npz", *options.split()) == 0
    assert lfviewer.load(tmp_path / "a.npz").view_shape == shape


@pytest.mark.parametrize(
    ("options", "output", "cause"),
    [
        ("--sharpen 0.5", "a.npz", "write a project"),
        ("--sharpen 5", "a.lfproj", "sharpening amount must be from 0 to 1.5"),
        ("--neutral 1 1 --tint 0.1", "a.npz", "give it or them"),
        ("--neutral 40 1", "a.npz", "outside the 40×32 picture"),
        ("--ratio 3x2", "a.npz", "WIDTH:HEIGHT"),
    ],
)
def test_developing_refuses_what_it_cannot_do(source, tmp_path, capsys, options, output, cause):
    assert run("edit", source.origin.path, "-o", tmp_path / output, *options.split()) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / output).exists()
