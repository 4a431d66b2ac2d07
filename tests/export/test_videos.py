import errno
from dataclasses import replace
from itertools import pairwise
from unittest.mock import Mock

import cv2
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence

from lfviewer import LightField
from lfviewer.errors import FileError, InputError, OutputExistsError
from lfviewer.export import video
from lfviewer.export.flicker import flicker_video_job, route_views
from lfviewer.export.refocused import focal_stack_job, focus_pull_job, look_around_job, picture_job
from lfviewer.focus.camera import Camera
from lfviewer.focus.renderer import FocusRenderer
from lfviewer.formats.images import read_image
from lfviewer.jobs import finish
from lfviewer.pixels import to_grey
from lfviewer.scores import detail, psnr
from tests.playback import decoded
from tests.synthetic import card_scene

ALL_VIEWS = Camera(engine="all-views")


@pytest.fixture(scope="module")
def scene():
    return card_scene((5, 5), (48, 64))


def frames(path, height, width):
    return decoded(path)[0].reshape(-1, height, width, 3)


def blank(rows, cols):
    return LightField(np.zeros((rows, cols, 1, 1, 3), np.uint8))


def longest_step(views):
    return max((np.abs(np.subtract(a, b)).max() for a, b in pairwise(views)), default=0)


@given(st.sampled_from([1, 3, 5, 9]), st.sampled_from([1, 3, 7]))
def test_the_double_snake_walks_the_rows_and_then_the_columns(rows, cols):
    views = route_views(blank(rows, cols), "double-snake")
    there, back = views[: rows * cols], views[-rows * cols :]
    assert sorted(there) == sorted(back) == blank(rows, cols).valid_views()
    assert [row for row, _ in there] == sorted(row for row, _ in there)
    assert len({col for _, col in back[:rows]}) == 1
    assert longest_step(views) <= 1


@pytest.mark.parametrize("side", [2, 3, 8, 9, 17])
@pytest.mark.parametrize("route", ["double-snake", "spiral", "circle"])
def test_every_route_loops_without_a_jump(side, route):
    views = route_views(blank(side, side), route)
    assert len(set(views)) >= (4 if route == "circle" else side * side)
    assert longest_step([*views, views[0]]) == 1


@pytest.mark.parametrize("route", ["double-snake", "spiral", "circle"])
def test_routes_skip_invalid_views(route):
    lf = replace(blank(9, 9), valid=blank(9, 9).disc(3))
    assert all(lf.valid[view] for view in route_views(lf, route))


def test_the_flicker_check_shows_each_view_padded_and_never_rescaled(tmp_path):
    lf = card_scene((3, 3), (47, 63), dtype=np.uint16)
    path = finish(flicker_video_job([lf], tmp_path / "résumé 100%d.MP4"))
    shown = frames(path, 48, 64)[:, :47, :63]
    views = route_views(lf, "double-snake")
    assert len(shown) == len(views) == 18
    for frame, view in zip(shown, views, strict=True):
        # Players need colour at half resolution, which this texture's noise does not survive.
        assert psnr(to_grey(frame), to_grey(lf.views[view])) > 43


def test_colours_are_converted_and_tagged_as_bt709(tmp_path):
    red = LightField(np.full((1, 2, 16, 16, 3), (255, 0, 0), np.uint8))
    planes, description = decoded(finish(flicker_video_job([red], tmp_path / "a.mp4")), "yuv420p")
    assert planes[0] == 63
    assert "h264" in description
    assert "yuv420p(tv, bt709" in description


def test_results_stand_side_by_side_above_their_labels(scene, tmp_path):
    negative = scene.with_views(255 - scene.views)
    path = finish(
        flicker_video_job([scene, negative], tmp_path / "a.mp4", labels=["Aé", "\udcff\n"])
    )
    first = frames(path, 68, 128)[0]
    assert psnr(first[:48], np.hstack([scene.views[0, 0], negative.views[0, 0]])) > 30
    assert first[52:, :64].max() > 150 > first[52:].mean()


def test_with_parallax_compensated_only_flicker_moves(scene, tmp_path):
    flickering = scene.with_views(scene.views.copy())
    flickering.views[::2] //= 2
    job = flicker_video_job([scene, flickering], tmp_path / "a.mp4", compensate=True)
    deviation = frames(finish(job), 48, 128).std(axis=0)
    assert deviation[:, :62].mean() < 1
    assert deviation[:, 66:].mean() > 20


def test_fields_of_different_sizes_are_refused(scene, tmp_path):
    with pytest.raises(InputError, match="one size"):
        finish(flicker_video_job([scene, blank(5, 5)], tmp_path / "a.mp4"))


def test_a_cancelled_video_leaves_the_old_file_and_no_encoder(scene, tmp_path):
    path = tmp_path / "a.mp4"
    path.write_bytes(b"earlier")
    with pytest.raises(OutputExistsError):
        next(flicker_video_job([scene], path))
    children = psutil.Process().children()
    job = flicker_video_job([scene], path, overwrite=True)
    while next(job).fraction < 0.5:
        pass
    job.close()
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [
        ("a.mp4", b"earlier")
    ]
    assert psutil.Process().children() == children


def test_a_failing_encoder_is_reported_and_replaces_nothing(scene, tmp_path, monkeypatch):
    monkeypatch.setitem(video._ENCODERS, ".mp4", "-c:v missing")
    path = tmp_path / "a.mp4"
    path.write_bytes(b"earlier")
    with pytest.raises(FileError, match=r"a\.mp4: cannot be written \(.*missing"):
        finish(flicker_video_job([scene], path, overwrite=True))
    assert path.read_bytes() == b"earlier"


def test_a_picture_is_the_frame_on_screen_with_all_16_bits(tmp_path):
    lf, camera = card_scene((5, 5), dtype=np.uint16), Camera(0.4, aperture=0.8, blades=5)
    saved = read_image(finish(picture_job(lf, tmp_path / "a.png", camera)))
    np.testing.assert_allclose(saved / 65535, FocusRenderer(lf).render(camera).image, atol=1e-5)


def test_a_focal_stack_runs_from_far_to_near(scene, tmp_path):
    folder = finish(
        focal_stack_job(scene, tmp_path / "s", ALL_VIEWS, count=3, disparity=scene.ground_truth)
    )
    slices = [read_image(file) for file in sorted(folder.iterdir())]
    on_card = [detail(picture[16:32, 20:44]) for picture in slices]
    assert len(slices) == 3
    assert on_card == sorted(on_card)


def test_a_focal_stack_replaces_only_an_earlier_stack(scene, tmp_path):
    def write(count):
        return finish(
            focal_stack_job(scene, tmp_path, ALL_VIEWS, span=(0, 1), count=count, overwrite=True)
        )

    write(3)
    names = sorted(file.name for file in write(2).iterdir())
    assert names == ["000_focus+0.000.png", "001_focus+1.000.png"]
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileError, match="other files"):
        write(3)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_focus_pull_goes_there_and_back_as_a_looping_gif(scene, tmp_path):
    path = finish(focus_pull_job(scene, tmp_path / "a.gif", ALL_VIEWS, span=(-1, 1), frames=8))
    with Image.open(path) as gif:
        assert (gif.info["loop"], gif.info["duration"]) == (0, 40)
        shown = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    likeness = [psnr(frame[16:32, 20:44], scene.views[2, 2, 16:32, 20:44]) for frame in shown]
    assert (len(shown), np.argmax(likeness), np.argmin(likeness)) == (8, 4, 0)


def test_looking_around_moves_the_wall_and_holds_the_card(scene, tmp_path):
    camera = Camera(1, all_in_focus=True)
    job = look_around_job(scene, tmp_path / "a.mp4", camera, frames=8, disparity=scene.ground_truth)
    shown = frames(finish(job), 44, 60)
    assert shown[:, 14:30, 18:42].std(axis=0).mean() < 1.5
    wall = shown[0, :8, 14:46]
    found = cv2.matchTemplate(scene.views[2, 2, 2:10], wall, cv2.TM_SQDIFF).argmin()
    assert found == 16 - 4


def test_a_dead_encoder_is_reported_as_windows_reports_it(scene, tmp_path, monkeypatch):
    def dead(*_, stderr, **__):
        stderr.write("No space left on device\n")
        return Mock(returncode=1, **{"stdin.write.side_effect": OSError(errno.EINVAL, "Invalid")})

    monkeypatch.setattr(video, "get_ffmpeg_exe", lambda: "ffmpeg")
    monkeypatch.setattr(video.subprocess, "Popen", dead)
    with pytest.raises(FileError, match="No space left"):
        finish(flicker_video_job([scene], tmp_path / "a.mp4"))


def test_looking_around_a_holed_rim_neither_darkens_nor_flickers(real, tmp_path):
    lf = real("cases/holed_rim")
    finish(look_around_job(lf, tmp_path / "a.mp4", Camera(aperture=0), frames=40))
    brightness = decoded(tmp_path / "a.mp4")[0].reshape(40, -1).mean(axis=1)
    assert np.ptp(brightness) < 0.06 * brightness.mean()
