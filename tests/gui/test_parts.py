"""The parts that need no window."""

import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.visibility import view_disparity
from lfviewer.gui.model.arrays import st_array, uv_array
from lfviewer.gui.model.observable import Value, together, watch
from lfviewer.gui.model.viewport import Viewport
from lfviewer.gui.tasks import Latest
from lfviewer.lightfield import LightField

sizes = st.tuples(st.integers(1, 2000), st.integers(1, 2000))
fractions = st.tuples(st.floats(-1, 2), st.floats(-1, 2))
viewports = st.builds(Viewport, sizes, st.floats(1, 50), fractions)


def test_the_newest_request_wins_and_a_begun_one_is_still_shown(qtbot):
    worker, delivered = Latest(None), []
    begun, may_end = threading.Event(), threading.Event()
    worker.delivered.connect(delivered.append)
    worker.submit(lambda: begun.set() or (may_end.wait() and "first"))
    begun.wait()
    for name in ("second", "third"):
        worker.submit(lambda name=name: name)
    may_end.set()
    qtbot.waitUntil(lambda: not worker.busy)
    worker.shut_down()
    assert delivered == ["first", "third"]


@given(viewports, sizes)
def test_a_picture_is_centred_or_fills_the_window(viewport, size):
    placement = viewport.place(size)
    ends = zip(placement.corner, placement.to_screen(*size), viewport.window, strict=True)
    for start, stop, room in ends:
        assert (start <= 0 and stop >= room - 1e-6) or start == pytest.approx(room - stop, abs=1.01)


@given(viewports, st.tuples(*[st.integers(1, 5)] * 2, *[st.integers(1, 40)] * 2))
def test_arrays_cover_the_screen_and_hide_invalid_views(viewport, shape):
    valid = np.ones(shape[:2], bool)
    valid[0, 1:] = False
    lf = LightField(np.broadcast_to(valid[..., None, None, None], (*shape, 3)) * np.uint8(1), valid)
    lf.views[~valid] = 255
    for picture in (st_array(lf, viewport, 1), uv_array(lf, viewport)):
        visible = viewport.visible(picture.size)
        assert np.all(np.multiply(np.subtract(picture.region, visible), (-1, -1, 1, 1)) >= 0)
        assert picture.pixels.max() < 255


@pytest.mark.parametrize("offset", [(0, 4), (-3, 2)])
def test_a_click_in_an_outer_view_finds_that_view_s_surface(scene, offset):
    expected = view_disparity(scene.ground_truth, offset)
    depth = DepthMap(scene.ground_truth)
    found = [depth.along_ray((x, y), offset, (-1.4, 1.4)) for y, x in np.ndindex(64, 80)]
    assert np.mean(np.reshape(found, (64, 80)) == expected) > 0.98


def test_watchers_hear_once_of_a_whole_change_and_only_of_their_part():
    one, pair, heard = Value(1), Value((0, 0)), []
    watch(lambda: heard.append((one(), pair())), one, pair)
    watch(lambda: heard.append("second"), pair.item(1))
    with together():
        one.set(2)
        pair.item(0).set(3)
    assert heard == [(2, (3, 0))]
