"""A run's contract with its caller: depth on demand, pure paint, resuming and checkpoints."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch

from lfviewer.errors import InputError
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.jobs import ON_THE_CPU
from lfviewer.locations import cache_folder
from lfviewer.scores import consistency, psnr
from lfviewer.style.methods import paint_job
from lfviewer.style.options import StyleOptions
from lfviewer.style.run import StyleRun

pytestmark = pytest.mark.usefixtures("vgg_file")

DRAFT = StyleOptions(quality="draft")
SNAKE = StyleOptions("snake", evaluations=2)


def new_run(lf, options=DRAFT, resume=None):
    def find_depth():
        yield ON_THE_CPU
        return DepthMap(lf.ground_truth)

    return StyleRun(lf, options, find_depth, resume)


def records_of(run):
    return [record for record in paint_job(run, "nocturne", "cpu") if record is not ON_THE_CPU]


def evaluations(records):
    return sum(record.loss is not None for record in records)


def stopped_after(run, finished_views):
    with closing(paint_job(run, "nocturne", "cpu")) as job:
        next(record for record in job if run.finished.sum() >= finished_views)
    return run


def test_depth_is_found_after_the_sketch_and_its_remarks_pass_through(tiny):
    records = list(paint_job(new_run(tiny), "nocturne"))
    before_depth = records[: records.index(ON_THE_CPU)]
    assert {view for record in before_depth for view in record.changed} == set(tiny.valid_views())


@pytest.mark.parametrize("options", [SNAKE, StyleOptions("network")], ids=["snake", "network"])
def test_paint_is_pure_and_other_methods_need_no_depth(tiny, options):
    plain = StyleRun(tiny, options, pytest.fail)
    records_of(plain)
    plain.discard_checkpoints()
    look = replace(options, strength=0.2, keep_colours=True, depth_range=(0, 9))
    other = StyleRun(tiny, look, pytest.fail)
    records_of(other)
    assert np.array_equal(other.field.views, plain.field.views)


def test_depth_of_another_size_is_refused(tiny, scene):
    run = StyleRun(tiny, DRAFT, lambda: new_run(scene).depth())
    with pytest.raises(InputError, match="one view's shape"):
        records_of(run)


@pytest.mark.parametrize("options", [DRAFT, SNAKE], ids=["centre-out", "snake"])
def test_checkpoints_give_a_finished_run_again_until_they_are_discarded(tiny, options):
    first, second = new_run(tiny, options), new_run(tiny, replace(options, strength=0.5))
    assert evaluations(records_of(first)) > 0
    assert evaluations(records_of(second)) == 0
    assert np.array_equal(second.field.views, first.field.views)
    second.discard_checkpoints()
    assert not list(cache_folder("style").iterdir())


def test_a_stopped_run_resumes_from_the_cache(scene):
    stopped, run = stopped_after(new_run(scene), 12), new_run(scene)
    assert not any("Painting the centre" in record.stage for record in records_of(run))
    assert np.array_equal(run.field.views[stopped.finished], stopped.field.views[stopped.finished])
    assert consistency(run.field, scene.ground_truth).median_deviation < 4


def test_a_stopped_slow_run_ends_as_an_unbroken_one_would(tiny):
    unbroken, resumed = new_run(tiny, SNAKE), new_run(tiny, SNAKE)
    records_of(unbroken)
    unbroken.discard_checkpoints()
    stopped_after(new_run(tiny, SNAKE), 6)
    assert evaluations(records_of(resumed)) == 3 * 2
    assert np.array_equal(resumed.field.views, unbroken.field.views)


@pytest.mark.parametrize("cache_is_kept", [True, False])
def test_painting_again_after_a_failure_keeps_the_finished_views_and_the_depth(
    scene, painted, cache_is_kept
):
    run = new_run(scene)
    job = paint_job(run, "nocturne")
    next(record for record in job if run.finished.sum() == 12)
    with pytest.raises(torch.OutOfMemoryError):
        job.throw(torch.OutOfMemoryError())
    finished, views = run.finished.copy(), run.field.views.copy()
    if not cache_is_kept:
        run.discard_checkpoints()
    records = list(paint_job(run, "nocturne", "cpu"))
    assert ON_THE_CPU not in records
    assert records[-1].finished.all()
    assert np.array_equal(run.field.views[finished], views[finished])
    assert psnr(run.field.views[0, 0], painted.views[0, 0], border=4) > 24


def test_a_run_resumes_from_its_finished_views_alone(scene, painted):
    finished = scene.disc(1.5)
    views = np.where(finished[..., None, None, None], painted.views, 0)
    run = new_run(scene, replace(DRAFT, seed=1), (views, finished))
    records_of(run)
    assert np.array_equal(run.field.views[finished], painted.views[finished])
    assert psnr(run.field.views[0, 0], painted.views[0, 0], border=4) > 24
    with pytest.raises(InputError, match="another light field"):
        new_run(scene, resume=(views[1:], finished))


def test_a_resumed_run_starts_from_its_unfinished_views_too(scene, painted):
    run = new_run(scene, resume=(painted.views, np.zeros(scene.grid, bool)))
    with closing(paint_job(run, "nocturne")) as job:
        next(record for record in job if record.stage != "Sketching")
    assert np.array_equal(run.field.views[0], painted.views[0])


def test_the_network_paints_only_the_unfinished_views(tiny):
    finished = tiny.disc(1)
    run = new_run(tiny, StyleOptions("network"), (np.zeros_like(tiny.views), finished))
    assert records_of(run)[-1].finished.all()
    assert np.array_equal(run.field.views.any(axis=(2, 3, 4)), ~finished)
