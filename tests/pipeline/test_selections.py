"""Selections, removals and depth corrections among a project's other edits."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lfviewer
from lfviewer.cli import main
from lfviewer.editing.apply import apply_edits, white_balance
from lfviewer.editing.edits import Edits, Tone
from lfviewer.editing.layers import DepthCorrection, Layer, Removal, Selection
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import read_project, save_project
from lfviewer.errors import InputError
from lfviewer.formats.images import write_image
from lfviewer.geometry.depth_map import DepthRange
from lfviewer.geometry.masks import grown
from lfviewer.jobs import finish
from lfviewer.pipeline import Pipeline, SourceError, white_balance_job
from lfviewer.pipeline.selecting import painting_layer, selection_job, shown_mask, source_pixel
from lfviewer.scores import psnr
from lfviewer.style.options import StyleOptions
from tests.synthetic import card_mask, card_scene, painted

SCENE = card_scene((5, 5), (48, 64))
BARE = Pipeline.of(SCENE, SCENE.ground_truth)
ON_CARD = card_mask(SCENE)
CARD, WALL = Selection.of(ON_CARD), Selection.of(~ON_CARD)
BLACK, GONE = Tone(fill=1, fill_colour=(0, 0, 0)), Layer(Removal(), CARD)

frames = st.builds(
    Edits,
    quarter_turns=st.integers(0, 3),
    straighten=st.sampled_from([0, 6]),
    grid=st.sampled_from([None, (3, 3)]),
    grid_shift=st.sampled_from([(0, 0), (1, -1)]),
    zero_plane=st.sampled_from([0, 0.5]),
    crop=st.sampled_from([(0, 0, 1, 1), (0.1, 0.1, 0.8, 0.9)]),
    scale=st.sampled_from([1, 0.75, 2]),
)


def views(*layers, **settings):
    return finish(BARE.changed(layers=layers, **settings).views_job()).views


def depth(*layers):
    return finish(BARE.changed(layers=layers).disparity_job()).disparity


def test_a_recoloured_wall_leaves_no_halo_in_any_view():
    shown = views(Layer(BLACK, WALL))
    for view in SCENE.valid_views():
        np.testing.assert_array_equal(
            shown[view], SCENE.views[view] * card_mask(SCENE, view)[..., None]
        )


def test_a_fill_gives_middle_grey_its_colour_and_keeps_the_shading():
    greys = lfviewer.LightField(np.uint8([64, 128]).repeat(3).reshape(1, 1, 1, 2, 3))
    filled = lfviewer.edit(greys, Tone(fill=1, fill_colour=(0.2, 0.4, 0.8))).views[0, 0, 0]
    np.testing.assert_allclose(filled, [[26, 51, 102], [51, 102, 205]], atol=1)


@given(frames)
def test_a_selection_stays_on_its_object_in_any_frame(frame):
    in_turn = apply_edits(SCENE.with_views(views(Layer(BLACK, CARD))), frame, SCENE.ground_truth)
    at_once = views(Layer(BLACK, CARD), edits=frame)
    assert psnr(at_once[in_turn.valid] / 255, in_turn.views[in_turn.valid] / 255) > 27


@given(frames)
def test_a_mask_and_a_click_find_their_way_back_from_any_frame(frame):
    pipeline = BARE.changed(edits=frame)
    shown = shown_mask(pipeline, CARD)
    back = finish(selection_job(pipeline, shown)).weights > 0.5
    assert not back[~grown(ON_CARD, 4)].any()
    assert back[grown(ON_CARD, -2)].all()
    assert all(
        ON_CARD[source_pixel(pipeline, at[::-1])[::-1]] for at in np.argwhere(shown > 0.99)[::97]
    )


def test_a_mask_may_be_enlarged_but_not_of_another_shape():
    twice = ON_CARD.repeat(2, 0).repeat(2, 1)
    assert finish(selection_job(BARE, twice)) == CARD
    for wrong in (ON_CARD.T, 2.0 * ON_CARD, np.full(ON_CARD.shape, np.nan), SCENE.views[0, 0]):
        with pytest.raises(InputError, match="mask"):
            finish(selection_job(BARE, wrong))


def test_a_removal_reaches_the_tones_and_the_paint_beneath_it():
    assert not views(Layer(BLACK, WALL), GONE).any()
    np.testing.assert_array_equal(views(Layer(BLACK, CARD), GONE), views(GONE))
    assert not views(GONE, Layer(BLACK, CARD))[2, 2][ON_CARD].any()
    negative = painted(BARE.project, SCENE).layers[0]
    wall, card = (255 - SCENE.views[2, 2][where].mean(axis=0) for where in (~ON_CARD, ON_CARD))
    filled = views(negative, GONE)[2, 2][ON_CARD].mean(axis=0)
    assert np.linalg.norm(filled - wall) < np.linalg.norm(filled - card) / 2


def test_a_removal_is_made_once_and_previews_never_wait_for_it():
    fresh = Pipeline.of(SCENE, SCENE.ground_truth).changed(layers=[GONE])
    np.testing.assert_array_equal(fresh.view((2, 2)), SCENE.views[2, 2])
    assert not fresh.known_depth.final
    gone = finish(fresh.views_job()).views
    assert fresh.known_depth.final
    faint = fresh.changed(layers=[replace(GONE, opacity=0.5, title="Faint")], edits=Edits())
    stages = set()
    half = finish(faint.views_job(), lambda progress: stages.add(progress.stage)).views
    assert not stages
    assert abs(half - (gone / 2 + SCENE.views / 2)).max() <= 0.51


def test_depth_corrections_act_in_order_and_only_within_the_selection():
    def corrected(method, amount=0):
        return Layer(DepthCorrection(method, amount), CARD)

    np.testing.assert_allclose(depth(corrected("shift", 0.5)), np.where(ON_CARD, 1.5, -1))
    np.testing.assert_allclose(depth(corrected("set", -1)), -1)
    np.testing.assert_allclose(depth(corrected("set", 0), corrected("shift", 0.25))[ON_CARD], 0.25)
    noise = np.random.default_rng(0).normal(0, 0.1, ON_CARD.shape).astype(np.float32)
    slope = SCENE.ground_truth + np.linspace(0, 0.3, 64, dtype=np.float32)
    for effect, error in ((DepthCorrection("plane"), 0.02), (DepthCorrection("smooth", 6), 0.04)):
        result = lfviewer.estimate_depth(
            lfviewer.edit(SCENE, effect, ON_CARD, disparity=slope + noise)
        )
        assert abs(result - slope)[ON_CARD].mean() < error
        np.testing.assert_array_equal(result[~ON_CARD], (slope + noise)[~ON_CARD])


def test_a_wide_lens_follows_the_corrected_depth():
    flat = lfviewer.edit(SCENE, DepthCorrection("set", 1), ~ON_CARD, disparity=SCENE.ground_truth)
    own = lfviewer.refocus(SCENE, 1, aperture=3, disparity=np.ones(ON_CARD.shape))
    np.testing.assert_allclose(lfviewer.refocus(flat, 1, aperture=3), own, atol=1e-5)


def test_only_the_frame_around_a_small_object_is_painted():
    scene = card_scene((3, 3), (160, 240))
    spot = np.zeros(scene.view_shape, bool)
    spot[70:90, 100:130] = True
    pipeline = Pipeline.of(scene, scene.ground_truth)
    layer = painting_layer(pipeline, "nocturne", StyleOptions("network"), Selection.of(spot))
    (paint,) = finish(pipeline.changed(layers=[layer]).finished_job()).project.paintings
    assert paint.paint.views.array.size < scene.views.size / 3
    result = lfviewer.stylize(scene, "nocturne", "network", mask=spot, disparity=scene.ground_truth)
    for view in scene.valid_views():
        moved = np.roll(spot, np.negative(scene.offset(view)), (0, 1))
        changed = (result.views[view] != scene.views[view]).any(axis=-1)
        assert not changed[~moved].any()
        assert changed[moved].mean() > 0.95


def test_a_painting_that_is_wholly_removed_goes():
    middle = BARE.changed(edits=Edits(crop=(0.3, 0.3, 0.7, 0.7)))
    paint = painted(middle.project, finish(middle.views_job())).layers[0]
    np.testing.assert_array_equal(views(paint, GONE), views(GONE))


def test_paintings_beneath_a_removal_are_cleared_once():
    layers = [
        replace(painted(BARE.project, SCENE, SCENE.views // n).layers[0], opacity=0.5)
        for n in (2, 3, 4)
    ]
    views(*layers, GONE)
    stages, brighter = set(), BARE.changed(layers=[*layers, GONE], edits=Edits(tone=Tone(1)))
    finish(brighter.views_job(), lambda progress: stages.add(progress.stage))
    assert stages == {"Applying edits"}


def test_the_white_balance_is_read_where_the_object_was():
    gone = BARE.changed(layers=[GONE])
    expected = white_balance(finish(gone.views_job()), 32, 24)
    assert finish(white_balance_job(gone, (32, 24))) == expected != white_balance(SCENE, 32, 24)


def test_a_zone_named_while_a_painting_waits_is_beneath_it_once():
    zoned = BARE.changed(layers=[Layer(Tone(1), DepthRange(0, 2))]).project
    project = zoned.with_painting("nocturne", StyleOptions("network"))
    project = project.with_layer(project.layers[0], replace(project.layers[0], title="Card"))
    assert [one.name for one in project.beneath(project.layers[1].paint).layers] == ["Card"]


def test_a_chain_of_edits_keeps_its_depth_but_not_its_earlier_views():
    first = lfviewer.edit(SCENE, DepthCorrection("shift", 1), ON_CARD, disparity=SCENE.ground_truth)
    last, earlier = (
        lfviewer.edit(lfviewer.edit(first, Tone(1)), Tone(1), ON_CARD),
        weakref.ref(first.views),
    )
    del first
    gc.collect()
    assert earlier() is None
    assert lfviewer.estimate_depth(last)[24, 32] == 2


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lfviewer.save(SCENE, "scene")
    write_image("card.png", ON_CARD.astype(np.float32))
    return tmp_path


def run(line):
    return main(line.split())


def test_every_kind_of_layer_is_saved_and_renders_without_the_model(folder, offline):
    layers = [
        Layer(DepthCorrection("smooth", 3), WALL, 0.5),
        Layer(Tone(fill=0.5, fill_colour=(1, 0, 0.5)), replace(WALL, feather=2), title="<b>Wall"),
        GONE,
    ]
    project = Project.of(lfviewer.load("scene")).with_layers(layers)
    save_project(project, "all.lfproj")
    assert read_project("all.lfproj") == project
    np.testing.assert_array_equal(lfviewer.render("all.lfproj"), lfviewer.render(project))
    lfviewer.save(card_scene((5, 5), (32, 40)), "other")
    with pytest.raises(SourceError, match="selections"):
        lfviewer.render(replace(project, source=folder / "other"))


def test_the_commands_give_what_the_functions_do(folder):
    lf = lfviewer.load("scene")
    assert run("edit scene --mask card.png --feather 2 --exposure 1 --fill blue -o toned") == 0
    tone = Tone(exposure=1, fill=1, fill_colour=(0, 0, 1))
    expected = lfviewer.edit(lf, tone, "card.png", feather=2)
    np.testing.assert_array_equal(lfviewer.load("toned").views, expected.views)
    assert run("edit scene --mask card.png --remove -o gone.lfproj") == 0
    expected = lfviewer.edit(lf, Removal(), ON_CARD)
    np.testing.assert_array_equal(lfviewer.load("gone.lfproj").views, expected.views)
    assert run("edit scene --mask card.png --set-depth 4 4 --shift-depth 0.5 -o moved.lfproj") == 0
    assert abs(lfviewer.estimate_depth(lfviewer.load("moved.lfproj"))[24, 32] + 0.5) < 0.1
    assert run("edit scene --depth-range 0 2 --set-depth 4 4 --fill black -o both.lfproj") == 0
    assert not lfviewer.load("both.lfproj").views[2, 2, 24, 32].any()
    assert run("edit scene --depth-range -9 9 --remove -o refused.lfproj") == 1
    assert run("stylize scene --method network --style nocturne --mask card.png -o painted") == 0
    expected = lfviewer.stylize(lf, "nocturne", "network", mask=ON_CARD)
    np.testing.assert_array_equal(lfviewer.load("painted").views, expected.views)


def test_apply_leaves_selections_with_their_own_scene(folder):
    lfviewer.save(other := card_scene((5, 5), (48, 64), seed=3), "other")
    assert run("edit scene --mask card.png --remove -o gone.lfproj") == 0
    assert run("apply gone.lfproj scene other -o results") == 0
    np.testing.assert_array_equal(lfviewer.load("results/other").views, other.views)
    np.testing.assert_array_equal(
        lfviewer.load("results/scene").views, lfviewer.load("gone.lfproj").views
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--remove", "needs --mask"),
        ("--mask card.png --remove --exposure 1", "no tone"),
        ("--mask card.png --shift-depth 1", "holds no depth"),
        ("--mask missing.png --exposure 1", "missing.png"),
        ("--fill bleu", "no colour"),
    ],
)
def test_a_mistaken_edit_is_refused(folder, capsys, options, words):
    assert run(f"edit scene {options} -o out") == 1
    assert words in capsys.readouterr().err
    assert not (folder / "out").exists()
