import numpy as np
import pytest
import torch

from lfviewer.bench import refocusnet as bench
from lfviewer.bench.figures import seconds
from lfviewer.errors import InputError
from lfviewer.focus.network import NetworkRenderer
from lfviewer.focus.patterns import PATTERNS, choose_pattern
from lfviewer.focus.reference import reference_refocus
from lfviewer.focus.refocusnet import load_authors_weights
from lfviewer.geometry.range import disparity_range
from lfviewer.geometry.warping import shift_view
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_float, to_integer
from lfviewer.scenes import random_light_field
from lfviewer.scores import psnr
from tests.synthetic import card_scene

FOCUSES = (-0.65, -0.3, 0.05, 0.4, 0.75)
RHOMBUS = [(4, 2), (2, 4), (4, 6), (6, 4)]


def score(lf, render, focuses=FOCUSES):
    return np.mean([psnr(render(f), reference_refocus(lf, f), border=6) for f in focuses])


def gain(lf, renderer, focuses):
    """Decibels over the plain mean of the renderer's views."""
    plain = score(lf, lambda f: reference_refocus(lf, f, renderer.views), focuses)
    return score(lf, renderer.render, focuses) - plain


def with_noise(lf, deviation):
    rng, views = np.random.default_rng(0), lf.views.copy()
    for view in RHOMBUS:
        views[view] = to_integer(
            to_float(views[view]) + rng.normal(0, deviation, views[view].shape)
        )
    return LightField(views)


@pytest.fixture(scope="module")
def scene():
    return random_light_field(100_002, shape=(128, 128), span=(-1.5, 1.5))


def test_the_published_configuration_reproduces_its_authors_score(real, data):
    lf = real("lytro/illum_dinosaur")
    model = load_authors_weights(data / "peers/refocusnet_authors.npz").requires_grad_(False)
    assert sum(p.numel() for p in model.parameters()) == 234_795

    def render(focus):
        views = [shift_view(to_float(lf.views[v]), lf.offset(v), focus) for v in RHOMBUS]
        batch = torch.from_numpy(np.stack(views)).permute(0, 3, 1, 2)[None]
        return model(batch, torch.empty(0))[0].numpy()

    assert score(lf, render) == pytest.approx(46.6, abs=0.1)


def test_it_beats_the_authors_on_the_illum_captures(real):
    dinosaur = real("lytro/illum_dinosaur")
    cactus = LightField(real("lytro/illum_cactus_15x15").views[3:12, 3:12])
    assert score(dinosaur, NetworkRenderer(dinosaur).render) > 51.5
    assert score(cactus, NetworkRenderer(cactus).render) > 44


def test_noisy_views_come_out_clean(real):
    lf = real("lytro/illum_dinosaur")
    assert score(lf, NetworkRenderer(with_noise(lf, 0.08)).render) > 39.7


@pytest.mark.parametrize(
    ("name", "least"), [("hci/cotton", 61.8), ("hci/antinous", 54.5), ("arrays/lego_knights", 39.9)]
)
def test_fidelity_across_the_depth_range(real, name, least):
    lf = real(name)
    renderer = NetworkRenderer(lf)
    assert renderer.noise == 0
    assert score(lf, renderer.render, np.linspace(*disparity_range(lf), 7).tolist()) > least


def test_it_runs_on_every_device(scene, device):
    assert gain(scene, NetworkRenderer(scene, device), (-1.2, 0.3, 1.4)) >= 5


def test_only_the_rhombus_is_read(scene):
    views = np.zeros_like(scene.views)
    for view in RHOMBUS:
        views[view] = scene.views[view]
    pictures = [NetworkRenderer(lf).render(0.4) for lf in (scene, LightField(views))]
    assert np.array_equal(*pictures)


@pytest.mark.parametrize("name", PATTERNS)
def test_a_sparse_capture_picks_its_weights(scene, name):
    valid = np.zeros((9, 9), bool)
    for row, col in PATTERNS[name]:
        valid[4 + 2 * row, 4 + 2 * col] = True
    renderer = NetworkRenderer(LightField(scene.views, valid))
    assert renderer.pattern.name == name
    assert gain(scene, renderer, (-1.2, 0.3, 1.4)) >= 4


@pytest.mark.parametrize(
    ("grid", "name", "spacing"),
    [
        ((17, 17), "rhombus", 4),
        ((7, 7), "rhombus", 2),
        ((10, 10), "rhombus", 2),
        ((3, 3), "3x3", 1),
        ((4, 4), "3x3", 1),
        ((2, 2), "square", 0.5),
        ((1, 2), "pair", 0.5),
        ((1, 9), "pair", 2),
    ],
)
def test_each_grid_has_its_pattern(grid, name, spacing):
    pattern = choose_pattern(LightField(np.zeros((*grid, 1, 1, 3), np.uint8)))
    assert (pattern.name, pattern.spacing) == (name, spacing)


def test_a_column_has_no_network():
    with pytest.raises(InputError, match="no weights"):
        NetworkRenderer(card_scene((5, 1)))


@pytest.mark.parametrize("level", [0, 90, 255])
@pytest.mark.parametrize("shape", [(1, 1), (37, 50)])
def test_flat_pictures_stay_flat_to_their_borders(level, shape):
    renderer = NetworkRenderer(LightField(np.full((9, 9, *shape, 3), level, np.uint8)))
    for focus in (0.3, -7.0, 1e6):
        picture = renderer.render(focus)
        assert picture.shape == (*shape, 3)
        assert np.abs(picture - level / 255).max() < 1e-4


def test_a_half_size_frame_is_the_full_one_reduced(scene):
    renderer = NetworkRenderer(scene)
    reduced = renderer.render(0.7).reshape(64, 2, 64, 2, 3).mean((1, 3))
    assert psnr(renderer.render(0.7, half=True), reduced) > 35


@pytest.mark.parametrize("deviation", [0, 0.03, 0.08])
def test_noise_is_measured(deviation):
    lf = with_noise(card_scene(shape=(96, 96)), deviation)
    assert NetworkRenderer(lf).noise == pytest.approx(deviation, rel=0.1)


def test_fine_texture_is_not_taken_for_noise():
    sand = np.random.default_rng(0).integers(60, 200, (120, 120, 3), np.uint8)
    views = [[sand[r : r + 96, c : c + 96] for c in range(9)] for r in range(9)]
    assert NetworkRenderer(LightField(np.array(views))).noise == 0


def test_the_benchmark_reports_times_and_fidelity(monkeypatch):
    monkeypatch.setattr(bench, "seconds", lambda work, **_: seconds(work, 0, warm_up=False))
    full, half, decibels, similarity = bench.measure(card_scene(shape=(40, 48)), "cpu")
    assert min(full.value, full.baseline, half.value) > 0
    assert decibels.value > decibels.baseline + 3
    assert similarity.baseline < similarity.value < 1
    sparse = bench.measure(card_scene((2, 2), (40, 48)), "cpu")
    assert [figure.unit for figure in sparse] == ["ms", "ms"]
