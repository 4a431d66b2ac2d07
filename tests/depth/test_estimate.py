import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from scipy.stats import mannwhitneyu

import lfviewer
from lfviewer.bench import depth as bench
from lfviewer.bench.figures import seconds
from lfviewer.cli import main
from lfviewer.depth import search, stacks, sweep
from lfviewer.depth.epinet import PublishedEpinet
from lfviewer.depth.estimate import depth_job, differentiable_disparity
from lfviewer.depth.search import CoarseDepth
from lfviewer.errors import FileError, InputError
from lfviewer.formats.pfm import read_pfm
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_float, to_grey, to_integer
from lfviewer.scenes import random_light_field
from lfviewer.scores import depth_scores
from lfviewer.weights import shipped_weights
from tests.synthetic import card_scene


def share_within(disparity, truth, tolerance):
    return (np.abs(disparity - truth) <= tolerance).mean()


@pytest.mark.parametrize(("name", "most"), [("cotton", (0.24, 0.4)), ("antinous", (2.4, 1.4))])
def test_benchmark_scenes(real, name, most):
    lf = real(f"hci/{name}")
    scores = depth_scores(lfviewer.estimate_depth(lf), lf.ground_truth)
    assert scores[0] <= most[0]
    assert scores[1] <= most[1]


@pytest.mark.parametrize(
    ("name", "truth", "unit", "tolerance", "most"),
    [
        ("printed_cover", None, None, 0.15, 3),
        ("teddy_pair", "disp6.png", 4, 1, 7),
        ("tsukuba", "truedisp.row3.col3.pgm", 16, 1, 3),
    ],
)
def test_print_and_wide_baselines(real, data, name, truth, unit, tolerance, most):
    depth = finish(depth_job(real(f"cases/{name}")))
    if truth:
        true = cv2.imread(str(data / "cases" / name / truth), cv2.IMREAD_GRAYSCALE) / unit
    else:
        true = np.pad(np.full(np.subtract(depth.disparity.shape, 20), 0.4), 10)
    bad, confidence = abs(depth.disparity - true)[true > 0] > tolerance, depth.confidence[true > 0]
    assert 100 * bad.mean() <= most
    ranked = mannwhitneyu(confidence[~bad], confidence[bad]).statistic
    assert ranked / (bad.sum() * (~bad).sum()) > 0.85


@pytest.mark.parametrize(
    ("name", "near", "far"),
    [
        ("lytro/illum_dinosaur", (np.s_[190:215, 45:90], 1.3), (np.s_[40:110, 70:170], 0.1)),
        ("arrays/lego_knights", (np.s_[240:252, 20:240], 0.8), (np.s_[10:50, 20:240], -1.0)),
    ],
)
def test_real_captures_have_the_depths_that_optical_flow_finds(real, name, near, far):
    disparity = lfviewer.estimate_depth(real(name))
    for area, expected in (near, far):
        assert np.median(disparity[area]) == pytest.approx(expected, abs=0.25)


def test_the_map_is_whole_and_confident_where_it_is_right(device):
    lf = card_scene(shape=(61, 83), near=1.2, far=-0.7)
    depth = finish(depth_job(lf, device=device, cached=False))
    assert depth.disparity.shape == depth.confidence.shape == (61, 83)
    assert depth.disparity.dtype == np.float32
    right = np.abs(depth.disparity - lf.ground_truth) < 0.07
    assert right.mean() > 0.95
    assert 0 <= depth.confidence.min() < 0.8 < np.median(depth.confidence[right]) <= 1


@pytest.mark.parametrize(
    "grid", [(1, 2), (2, 2), (3, 3), (1, 9), (7, 1), (4, 4), (5, 7), (10, 10), (17, 17)]
)
def test_every_grid(grid):
    lf = card_scene(grid, near=0.9, far=-0.6)
    assert share_within(lfviewer.estimate_depth(lf), lf.ground_truth, 0.15) > 0.88


def test_the_rhombus_gives_the_missing_centres_map():
    lf = card_scene(near=1.5, far=-0.5)
    valid = np.zeros((9, 9), bool)
    valid[[4, 2, 4, 6], [2, 4, 6, 4]] = True
    disparity = lfviewer.estimate_depth(LightField(lf.views, valid))
    assert share_within(disparity, lf.ground_truth, 0.2) > 0.92


def test_invalid_views_are_not_read():
    lf = card_scene()
    valid = lf.disc(3)
    spoilt = np.where(valid[..., None, None, None], lf.views, 0).astype(np.uint8)
    maps = [finish(depth_job(LightField(v, valid), cached=False)) for v in (lf.views, spoilt)]
    assert np.array_equal(maps[0].disparity, maps[1].disparity)


@pytest.mark.parametrize("span", [(-20, 20), (14, 20)])
def test_twenty_pixels_a_view(span):
    lf = random_light_field(100_001, (5, 5), (256, 256), span)
    assert share_within(lfviewer.estimate_depth(lf), lf.ground_truth, 0.5) > 0.75


@pytest.mark.parametrize(("grid", "far", "near"), [((3, 3), 45, 45), ((1, 2), 50, 62)])
def test_a_quarter_of_the_picture_a_view(grid, far, near):
    lf = card_scene(grid, (192, 256), near, far)
    in_both = np.s_[:, :-near]
    assert share_within(lfviewer.estimate_depth(lf)[in_both], lf.ground_truth[in_both], 1) > 0.9


@pytest.mark.parametrize("most", [10_000, 2_500], ids=["once", "twice"])
def test_large_views_are_swept_halved_and_refined_to_full_size(monkeypatch, most):
    monkeypatch.setattr(search, "_MOST_SWEPT_PIXELS", most)
    lf = card_scene(shape=(131, 171), near=1.3, far=-0.8)
    depth = finish(depth_job(lf, cached=False))
    assert share_within(depth.disparity, lf.ground_truth, 0.07) > 0.96


def test_a_dark_line_round_every_view_is_no_surface():
    lf = card_scene((1, 5), (96, 128), near=7, far=5)
    assert stacks.still_rim(lf) == 0
    lf.views[..., -1:, :] //= 2
    lf.views[..., :2, :] = 0
    assert np.abs(lfviewer.estimate_depth(lf)[:, np.r_[:6, -6:0]] - 5).mean() < 0.3


@pytest.mark.parametrize("view", [(0, 0), (4, 8), (5, 3)])
def test_any_views_map(view):
    lf = card_scene(near=2, far=-1)
    truth = np.roll(lf.ground_truth, np.multiply(lf.offset(view), -2), (0, 1))
    assert share_within(lfviewer.estimate_depth(lf, view=view), truth, 0.1) > 0.97


def test_the_command_writes_a_views_map_and_names_a_missing_view(tmp_path, capsys):
    lf = card_scene((3, 3), near=4, far=-1)
    lfviewer.save(lf, source := tmp_path / "card.npz")
    command = ["depth", str(source), "-o", str(tmp_path / "corner.pfm"), "--view"]
    assert main([*command, "3", "0"]) == 1
    assert "no valid view (3, 0)" in capsys.readouterr().err
    assert main([*command, "2", "0"]) == 0
    truth = np.roll(lf.ground_truth, (-4, 4), (0, 1))
    assert share_within(read_pfm(tmp_path / "corner.pfm"), truth, 0.2) > 0.96


def test_vignetting_colour_shifts_and_noise():
    lf, rng = card_scene(shape=(96, 96)), np.random.default_rng(0)
    rows, cols = np.indices((9, 9)) - 4
    gain = (1 - (rows**2 + cols**2) / 80)[..., None] * rng.normal(1, 0.03, (9, 9, 3))
    views = to_float(lf.views) * gain[:, :, None, None] + rng.normal(0, 0.02, lf.views.shape)
    disparity = lfviewer.estimate_depth(LightField(to_integer(views)))
    assert share_within(disparity, lf.ground_truth, 0.07) > 0.92


def test_tiles_leave_no_seams(monkeypatch):
    lf = card_scene(shape=(160, 200))
    whole = finish(depth_job(lf, cached=False)).disparity
    monkeypatch.setattr(sweep, "_DEFAULT_VOLUME", 2**16)
    records = []
    tiled = finish(depth_job(lf, device="cpu", cached=False), records.append).disparity
    assert len(records) > 8
    assert share_within(tiled, whole, 0.03) > 0.995


def test_a_coarse_map_comes_first_and_the_cache_follows_content():
    lf = card_scene(seed=5)

    def coarse_maps(field):
        records = []
        finish(depth_job(field), records.append)
        return [r.depth.disparity for r in records if isinstance(r, CoarseDepth)]

    (first,) = coarse_maps(lf)
    assert share_within(first, lf.ground_truth, 0.3) > 0.8
    assert not coarse_maps(LightField(lf.views.copy()))
    changed = lf.views.copy()
    changed[0, 0, 3, 3] ^= 1
    assert coarse_maps(LightField(changed))


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (40, 40)])
def test_blank_and_tiny_fields_give_finite_maps(shape):
    disparity = lfviewer.estimate_depth(LightField(np.zeros((3, 3, *shape, 3), np.uint16)))
    assert disparity.shape == shape
    assert np.isfinite(disparity).all()


def test_one_view_is_refused():
    with pytest.raises(InputError, match="two valid views"):
        lfviewer.estimate_depth(card_scene((1, 1)))


def test_wrong_weights_are_named(tmp_path):
    (tmp_path / "text").write_text("no weights")
    for path in (tmp_path / "missing", tmp_path / "text", shipped_weights("refocusnet-pair")):
        with pytest.raises(FileError, match=path.name):
            lfviewer.estimate_depth(card_scene(), weights=path)


def test_newer_weights_are_refused_by_name(tmp_path):
    save_file({"a": torch.zeros(1)}, tmp_path / "newer", {"lfviewer": "2"})
    with pytest.raises(FileError, match="version 2"):
        lfviewer.estimate_depth(card_scene(), weights=tmp_path / "newer")


def test_gradients_reach_only_the_selected_views():
    lf = card_scene(shape=(32, 40))
    views = torch.from_numpy(to_float(lf.views)).permute(0, 1, 4, 2, 3).requires_grad_()
    disparity = differentiable_disparity(views, -1, 1)
    assert share_within(disparity.detach().numpy(), lf.ground_truth, 0.15) > 0.85
    disparity.square().mean().backward()
    assert (views.grad.abs().sum((2, 3, 4)) > 0).sum() == 33


def test_the_published_configuration_has_the_papers_size():
    assert sum(p.numel() for p in PublishedEpinet().parameters()) == 5_118_681


def test_folding_batch_norm_keeps_the_published_networks_output():
    torch.manual_seed(0)
    model, views = PublishedEpinet(), torch.rand(1, 33, 26, 26)
    with torch.no_grad():
        model(views[:, 1:], views[:, :1])  # gives the norms statistics of their own
        before = model.eval()(views[:, 1:], views[:, :1])
        model.fold_batch_norm()
        torch.testing.assert_close(model(views[:, 1:], views[:, :1]), before)
    assert not any(isinstance(part, torch.nn.BatchNorm2d) for part in model.modules())


def test_the_published_networks_tiles_join_exactly(monkeypatch):
    class BoxFilter:
        BORDER = PublishedEpinet.BORDER

        def __call__(self, views, reference):
            return torch.nn.functional.avg_pool2d(views[:, 0], 2 * self.BORDER + 1, stride=1)

    views = stacks.ReferenceViews(card_scene((3, 3), (131, 170)))
    whole = finish(sweep.published_job(BoxFilter(), views, torch.device("cpu")))
    monkeypatch.setattr(sweep, "_PUBLISHED_TILE_PIXELS", 100**2)
    records = []
    tiled = finish(sweep.published_job(BoxFilter(), views, torch.device("cpu")), records.append)
    assert len(records) >= 4
    np.testing.assert_allclose(tiled.disparity, whole.disparity, atol=1e-6)


@pytest.mark.parametrize("shape", [(40, 48), (40, 264)], ids=["full size", "reduced"])
def test_the_coarse_pass_converts_each_view_to_grey_once(monkeypatch, shape):
    converted = []
    monkeypatch.setattr(stacks, "to_grey", lambda view: converted.append(view) or to_grey(view))
    job = depth_job(card_scene(shape=shape), cached=False)
    next(record for record in job if isinstance(record, CoarseDepth))
    assert len(converted) == 33


def test_the_benchmark_reports_times_and_errors(monkeypatch):
    monkeypatch.setattr(bench, "seconds", lambda work, *_, **__: seconds(work, 0, warm_up=False))
    lf = card_scene((3, 3), (40, 48))
    whole, coarse, squared_error, bad = bench.measure(lf, "cpu")
    assert min(whole.value, whole.baseline, coarse.value) > 0
    scores = depth_scores(lfviewer.estimate_depth(lf, device="cpu"), lf.ground_truth)
    assert (squared_error.value, bad.value) == pytest.approx(scores)
