"""The paint here is the photograph's negative, so the right result under any edit is known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lfviewer
from lfviewer.editing.apply import apply_edits
from lfviewer.editing.edits import Edits, Tone, Zone
from lfviewer.editing.layers import Layer
from lfviewer.editing.project import Project
from lfviewer.focus.camera import Camera
from lfviewer.geometry.depth_map import DepthRange
from lfviewer.jobs import finish
from lfviewer.lightfield import Orientation
from lfviewer.pipeline import Pipeline, open_job
from lfviewer.pixels import to_grey
from lfviewer.scores import psnr
from lfviewer.style import stylize_job
from lfviewer.style.options import StyleOptions
from tests.synthetic import card_scene, painted

SCENE = card_scene((5, 5), (48, 64))
NEGATIVE = SCENE.with_views(~SCENE.views)
BARE = Pipeline.of(SCENE, SCENE.ground_truth)

frames = st.builds(
    Edits,
    quarter_turns=st.integers(0, 3),
    grid=st.sampled_from([None, (3, 3), (2, 5)]),
    crop=st.sampled_from([(0, 0, 1, 1), (0.25, 0, 1, 0.5), (0.1, 0.3, 0.8, 0.9)]),
    scale=st.sampled_from([1, 0.5, 0.75, 2]),
)


def views(project, pipeline=BARE):
    return finish(pipeline.with_project(project).views_job()).views.astype(int)


def painted_with(edits, **look):
    project = replace(BARE.project, edits=edits)
    return painted(project, finish(BARE.with_project(project).views_job()), **look)


def edited(lf, edits):
    return apply_edits(lf, edits, SCENE.ground_truth).views.astype(int)


@given(frames, st.builds(Tone, st.floats(-1, 1), saturation=st.floats(-1, 1)))
def test_later_edits_act_on_the_paint_as_on_a_photograph(frame, tone):
    edits = replace(frame, tone=tone, zones=(Zone(0, 2, Tone(contrast=0.3)),))
    apart = abs(views(replace(painted_with(Edits()), edits=edits)) - edited(NEGATIVE, edits))
    assert apart[:, :, 3:-3, 3:-3].max() <= 2


@pytest.mark.parametrize(
    ("then", "now"),
    [
        (Edits(), Edits(straighten=7)),
        (Edits(), Edits(zero_plane=0.6)),
        (Edits(straighten=-5), Edits(crop=(0.2, 0.2, 0.8, 0.8))),
        (Edits(quarter_turns=1, scale=2), Edits(quarter_turns=2)),
        (Edits(zero_plane=1), Edits(crop=(0.2, 0.2, 0.8, 0.8))),
        (Edits(scale=0.75), Edits()),
    ],
)
def test_paint_stays_on_its_surfaces_in_another_frame(then, now):
    shown = views(replace(painted_with(then), edits=now))
    for view in [(2, 2), (1, 3), (2, 0)]:
        assert psnr(shown[view] / 255, edited(NEGATIVE, now)[view] / 255) > 32


def test_outside_the_painted_frame_the_photograph_shows():
    shown = views(replace(painted_with(Edits(crop=(0, 0, 0.5, 1))), edits=Edits()))
    expected = SCENE.views.copy()
    expected[:, :, :, :32] = NEGATIVE.views[:, :, :, :32]
    np.testing.assert_array_equal(shown, expected)


def test_views_that_were_not_painted_get_the_nearest_paint():
    shown = views(replace(painted_with(Edits(grid=(3, 3))), edits=Edits()))
    np.testing.assert_array_equal(shown[1:4, 1:4], NEGATIVE.views[1:4, 1:4])
    assert np.mean(shown[0, 4] == NEGATIVE.views[0, 4]) > 0.9


def test_masks_and_focus_keep_their_surfaces_when_near_and_far_are_swapped():
    before = Project(None, Orientation(), Edits(zones=(Zone(0.5, 2, Tone(1)),)), Camera(1))
    after = before.reoriented(Orientation(reverse_columns=True)).reoriented(
        Orientation(False, True, True)
    )
    assert (after.edits.zones, after.camera.focus) == ((Zone(-2, -0.5, Tone(1)),), -1)


def test_a_tone_that_was_painted_is_not_applied_twice():
    before = Edits(tone=Tone(exposure=1), zones=(Zone(0, 2, Tone(exposure=-1)),))
    project = painted_with(before)
    paint = SCENE.with_views(project.assets[-1].array)
    np.testing.assert_array_equal(views(project), paint.views)
    later = replace(project, edits=replace(before, tone=Tone(exposure=0.5, saturation=-1)))
    assert abs(views(later) - edited(paint, Edits(tone=Tone(-0.5, saturation=-1)))).max() <= 1
    np.testing.assert_array_equal(views(later.with_paintings_hidden()), edited(SCENE, later.edits))


def test_what_the_project_shows_is_what_gets_painted():
    edits = Edits(quarter_turns=1, tone=Tone(exposure=1), zones=(Zone(0, 2, Tone(tint=1)),))
    project = replace(BARE.project, edits=edits).with_painting("nocturne", StyleOptions("network"))
    expected = lfviewer.stylize(
        apply_edits(SCENE, edits, SCENE.ground_truth), "nocturne", "network"
    )
    np.testing.assert_array_equal(
        finish(BARE.with_project(project).light_field_job()).views, expected.views
    )


def test_the_look_changes_with_no_repainting():
    project = painted_with(Edits())

    def look(**settings):
        return views(project.with_layer(project.layers[0], replace(project.layers[0], **settings)))

    assert abs(look(opacity=0.25) - (0.75 * SCENE.views + 0.25 * NEGATIVE.views)).max() <= 0.51
    kept = look(keep_colours=True, opacity=0.5)
    assert np.percentile(np.ptp(kept - SCENE.views, axis=-1), 99) <= 1
    assert np.median(abs(to_grey(kept / 255) - 0.5)) < 0.005
    card = look(mask=DepthRange(0, 2))[2, 2]
    np.testing.assert_array_equal(card[16:32, 20:44], NEGATIVE.views[2, 2, 16:32, 20:44])
    np.testing.assert_array_equal(card[:8], SCENE.views[2, 2, :8])


@pytest.mark.parametrize("zone", [Zone(0, 1), Zone(50, 60, Tone(exposure=2))])
def test_a_zone_that_changes_no_pixel_leaves_the_painting(zone):
    project = replace(painted_with(Edits()), edits=Edits(zones=(zone,)))
    np.testing.assert_array_equal(views(project), NEGATIVE.views)


@pytest.mark.parametrize("turns", [(0, 1, 1), (1, 0, 1), (1, 1, 0)])
def test_paint_stays_with_its_views_when_the_grid_is_read_another_way(tmp_path, turns):
    lfviewer.save(card_scene((3, 4), (24, 32)), tmp_path / "scene")
    pipeline = finish(open_job(tmp_path / "scene"))
    project = painted(pipeline.project, pipeline.source)
    turned = replace(project, orientation=Orientation(*map(bool, turns)))
    expected = ~lfviewer.load(tmp_path / "scene", turned.orientation).views
    np.testing.assert_array_equal(views(turned, pipeline), expected)


@given(st.lists(st.integers(0, 3), max_size=4), st.lists(st.integers(0, 3), max_size=4))
def test_zones_and_layers_are_two_ways_to_set_one_thing(first, second):
    zones = [tuple(Zone(n, n + 1, Tone(tint=0.1)) for n in part) for part in (first, second)]
    project = Project(None, edits=Edits(zones=zones[0])).with_painting("woodcut", StyleOptions())
    changed = replace(project, edits=Edits(zones=zones[1]))
    assert (changed.edits.zones, changed.paintings) == (zones[1], project.paintings)
    assert project.with_layers(map(Layer.of_zone, zones[1])).edits.zones == zones[1]


@pytest.mark.parametrize(
    "edits",
    [
        Edits(crop=(0.1, 0.5, 0.7, 1)),
        Edits(quarter_turns=1, straighten=8, crop=(0, 0, 1, 0.6), scale=0.75, zero_plane=0.4),
    ],
)
@pytest.mark.parametrize("with_paint", [False, True])
def test_the_preview_of_a_tilted_plane_is_the_result(edits, with_paint):
    project = replace(
        painted_with(Edits(), strength=0.8) if with_paint else BARE.project, edits=edits
    )
    fresh = Pipeline(SCENE, replace(project, camera=Camera(0.5, tilt=(1.0, -0.3))))
    assert fresh.known_light_field is None
    preview = fresh.preview()[0]
    assert psnr(preview, finish(fresh.picture_job()).image, border=4) > 38


def test_a_zone_under_the_paint_stays_there_when_it_is_changed():
    project = painted_with(Edits(zones=(Zone(-5, 5, Tone(exposure=1)),)))
    nudged = replace(project, edits=Edits(zones=(Zone(-5, 5, Tone(exposure=1.01)),)))
    np.testing.assert_array_equal(views(nudged), views(project))


@given(frames.filter(lambda edits: edits.scale == 1), frames, st.sampled_from([(0, 0), (9, -1)]))
def test_a_frame_on_a_frame_is_one_frame(first, second, shift):
    first, second = (replace(one, grid_shift=shift) for one in (first, second))
    once = BARE.then(first).then(second)
    in_turn = apply_edits(apply_edits(SCENE, first), second)
    np.testing.assert_array_equal(views(once.project), in_turn.views)


def test_a_crop_that_is_then_rotated_shows_the_same_place():
    first, second = Edits(crop=(0.25, 0.25, 0.6, 0.6)), Edits(straighten=10)
    cropped = apply_edits(SCENE, first)
    in_turn = apply_edits(cropped, second, cropped.ground_truth).views[2, 2]
    assert psnr(views(BARE.then(first).then(second).project)[2, 2] / 255, in_turn) > 28


@pytest.mark.parametrize("look", [{"strength": 0}, {"strength": 0.5, "depth_range": (0, 2)}])
def test_a_job_with_a_look_shows_it_as_it_goes_and_matches_the_layer(look):
    options, records = StyleOptions("network", **look), []
    result = finish(stylize_job(SCENE, "nocturne", options, SCENE.ground_truth), records.append)
    assert records[-1].field.views is result.views
    assert not np.shares_memory(result.views, SCENE.views)
    layered = BARE.with_project(BARE.project.with_painting("nocturne", options))
    np.testing.assert_array_equal(result.views, finish(layered.light_field_job()).views)
