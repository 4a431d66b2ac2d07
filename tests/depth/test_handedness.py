import pytest

from lfviewer.depth.handedness import inside_out_job
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from lfviewer.scenes import random_light_field
from tests.synthetic import card_scene


@pytest.mark.parametrize("grid", [(3, 3), (1, 5)])
def test_the_network_tells_a_field_from_its_reverse(grid, device):
    near = 4 / (max(grid) - 1)
    views = random_light_field(5, grid, (128, 160), (-near, near)).views
    assert finish(inside_out_job(LightField(views), device)) is False
    assert finish(inside_out_job(LightField(views[::-1, ::-1]), device)) is True


@pytest.mark.parametrize(
    "lf",
    [card_scene((3, 3), near=1, far=1), card_scene((1, 1)), card_scene((3, 3), (8, 8))],
    ids=["flat", "one view", "tiny"],
)
def test_what_shows_no_depth_edge_stays_undecided(lf):
    assert finish(inside_out_job(lf, "cpu")) is None
