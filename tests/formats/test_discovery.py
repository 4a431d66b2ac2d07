import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lfviewer.errors import FileError
from lfviewer.formats import SeveralScenesError, load, save, thumbnail
from lfviewer.lightfield import LightField
from tests.formats.helpers import scene, write_picture, write_views

ONE, OTHER = scene(), 255 - scene()


def zipped(folder):
    return shutil.make_archive(str(folder), "zip", folder)


def offered(path):
    with pytest.raises(SeveralScenesError) as several:
        load(path)
    return several.value.scenes


def test_a_parent_a_view_a_sidecar_and_a_zip_all_open_the_scene(tmp_path):
    folder = write_views(tmp_path / "download/scene/views", ONE)
    write_views(tmp_path / "download/scene/depth", OTHER)
    write_views(tmp_path / "download/__MACOSX/scene", OTHER)
    write_picture(tmp_path / "download/teaser.png", ONE[0, 0])
    mask = write_picture(folder / "mask.png", ONE[0, 0])
    for path in (tmp_path, str(folder / "input_Cam007.png"), mask):
        lf = load(path)
        assert_array_equal(lf.views, ONE)
        assert lf.origin.path == folder
    archive = zipped(tmp_path / "download")
    shutil.rmtree(tmp_path / "download")
    assert_array_equal(load(archive).views, ONE)
    assert_array_equal(load(load(tmp_path).origin.path).views, ONE)


@pytest.mark.parametrize("pack", [str, zipped])
@pytest.mark.parametrize(
    "names",
    [
        ("scene 2/{n}.png", "scene 10/{n}.png"),
        ("cat_{r}_{c}.png", "dog_{r}_{c}.png"),
        ("2067_{R}_{C}.png", "2068_{R}_{C}.png"),
        ("scene1_{n:02}.png", "scene2_{n:02}.png"),
    ],
)
def test_several_scenes_are_offered_and_each_opens(tmp_path, names, pack):
    for views, name in zip((ONE, OTHER), names, strict=True):
        write_views(tmp_path / "all", views, name)
    for path, views in zip(offered(pack(tmp_path / "all")), (ONE, OTHER), strict=True):
        assert_array_equal(load(path).views, views)
        assert_array_equal(thumbnail(path), views[2, 2])


@pytest.mark.parametrize("pack", [str, zipped])
def test_numbered_files_that_each_hold_a_light_field_are_not_views(tmp_path, pack):
    names = ["IMG_1_eslf.png", "IMG_2_eslf.png", "a1.png", "a2.png", "b.mat", "c.npz"]
    for name in names:
        save(LightField(ONE), tmp_path / "all" / name)
    scenes = offered(pack(tmp_path / "all"))
    assert sorted(path.name for path in scenes) == names
    for path in scenes:
        assert_array_equal(load(path).views, ONE)


def test_numbered_mosaics_of_other_programs(tmp_path):
    for name, views in (("m1.png", ONE), ("m2.png", OTHER)):
        write_picture(tmp_path / name, np.vstack([np.hstack(list(row)) for row in views]))
    assert [path.name for path in offered(tmp_path)] == ["m1.png", "m2.png"]
    assert_array_equal(load(tmp_path / "m2.png").views, OTHER)


def test_holiday_photographs_are_no_light_field(tmp_path):
    y, x = np.indices((60, 80))
    for number, (a, b) in enumerate(np.random.default_rng(1).uniform(-0.12, 0.12, (9, 2))):
        photo = (90 + 60 * (number % 2) + 80 * np.sin(a * x + b * y + 2 * number)).astype(np.uint8)
        write_picture(tmp_path / f"IMG_{number}.jpg", photo)
    with pytest.raises(FileError, match="show different scenes"):
        load(tmp_path)


def test_a_damaged_scene_does_not_hide_the_others(tmp_path):
    write_views(tmp_path / "a", ONE)
    (write_views(tmp_path / "b", OTHER) / "input_Cam000.png").write_bytes(b"")
    assert offered(tmp_path) == [tmp_path / "a", tmp_path / "b"]


def test_a_folder_of_focus_stacks_says_what_is_missing(data):
    with pytest.raises(FileError, match="only a focus stack"):
        load(data / "lytro_raw/processed")


def test_a_scene_is_not_dropped_for_its_name_or_for_being_zipped(tmp_path):
    for name in ("a", "b", "mask"):
        write_views(tmp_path / name, scene((3, 3)))
    zipped(tmp_path / "b")
    assert [path.name for path in offered(tmp_path)] == ["b.zip", "a", "b", "mask"]


def test_a_picked_view_opens_its_own_scene_beside_a_larger_one(tmp_path):
    write_views(tmp_path, ONE, "big_{r}_{c}.png")
    write_views(tmp_path, scene((2, 2)), "small_{r}_{c}.png")
    assert load(tmp_path).grid == (5, 5)
    assert_array_equal(load(tmp_path / "small_0_1.png").views, scene((2, 2)))


def test_unnumbered_mosaics_among_other_pictures(tmp_path):
    write_picture(tmp_path / "photo.png", ONE[0, 0])
    write_picture(tmp_path / "tiles.png", np.vstack([np.hstack(list(row)) for row in ONE]))
    assert_array_equal(load(tmp_path).views, ONE)
