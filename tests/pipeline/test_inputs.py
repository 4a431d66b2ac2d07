"""A grid that the user gives, and near and far where the reader cannot tell them."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lfviewer
from lfviewer import formats
from lfviewer.cli import main
from lfviewer.depth import handedness
from lfviewer.editing.layers import Asset
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import read_project, save_project
from lfviewer.lightfield import Orientation
from lfviewer.style.options import StyleOptions
from tests.formats.helpers import scene, tiled, write_picture, write_views
from tests.synthetic import card_scene


@pytest.fixture
def album(tmp_path):
    photos = np.array([card_scene((1, 1), (96, 128), seed=n).views[0, 0] for n in range(6)])
    photos = photos.reshape(2, 3, 96, 128, 3)
    return write_views(tmp_path / "album", photos, "IMG_{n}.png"), photos


@pytest.fixture
def reversed_pair(tmp_path):
    views = scene((1, 2), (96, 128))
    return write_views(tmp_path / "pair", views[:, ::-1]), views


def answer(monkeypatch, verdict):
    def job(lf, device):
        yield from ()
        return verdict

    monkeypatch.setattr(handedness, "inside_out_job", job)


def painted(source, views):
    """A project that holds `views` as its painting, and no grid, as the release wrote them."""
    project = Project(source, Orientation()).with_painting("meadow", StyleOptions())
    paint, everything = project.layers[0].paint, np.ones(views.shape[:2], bool)
    return project.with_effect(paint, paint.with_views(Asset.of(views), everything, everything))


def test_a_given_grid_opens_what_is_refused_and_stays_with_the_project(album, tmp_path, capsys):
    folder, photos = album
    assert main(["info", str(folder)])
    assert "--as-grid ROWS COLS" in capsys.readouterr().err
    project = tmp_path / "a.lfproj"
    assert not main(["edit", str(folder), "--as-grid", "3", "2", "-o", str(project)])
    assert read_project(project).grid == (3, 2)
    assert_array_equal(lfviewer.load(project).views, photos.reshape(3, 2, 96, 128, 3))
    assert Project.of(lfviewer.load(folder, grid=(2, 3))).grid == (2, 3)


def test_a_saved_project_opens_though_its_source_is_now_refused(album, tmp_path):
    folder, photos = album
    with pytest.raises(formats.NotALightFieldError):
        lfviewer.load(Project(folder))
    save_project(Project(folder, Orientation()), tmp_path / "plain.lfproj")
    assert lfviewer.load(tmp_path / "plain.lfproj").valid.sum() == 6
    paint = 255 - photos.reshape(3, 2, 96, 128, 3)
    save_project(painted(folder, paint), tmp_path / "painted.lfproj")
    assert_array_equal(lfviewer.load(tmp_path / "painted.lfproj").views, paint)


@pytest.mark.parametrize(
    ("name", "grid", "shape"), [("a.png", (2, 4), (96, 128)), ("a_qs4x2a2.png", (1, 8), (96, 192))]
)
def test_paint_on_a_quilt_that_was_read_otherwise_still_opens(tmp_path, name, grid, shape):
    write_picture(tmp_path / name, tiled(scene((1, 8), (96, 128)).reshape(2, 4, 96, 128, 3)[::-1]))
    assert lfviewer.load(tmp_path / name).grid == (1, 8)
    paint = np.full((*grid, 96, 128, 3), 77, np.uint8)
    save_project(painted(tmp_path / name, paint), tmp_path / "a.lfproj")
    assert_array_equal(lfviewer.load(tmp_path / "a.lfproj").views, np.full((*grid, *shape, 3), 77))


@pytest.mark.parametrize("is_inside_out", [False, True])
def test_the_network_settles_an_undecided_field(reversed_pair, monkeypatch, is_inside_out):
    folder, views = reversed_pair
    answer(monkeypatch, is_inside_out)
    lf = lfviewer.load(folder)
    assert_array_equal(lf.views, views if is_inside_out else views[:, ::-1])
    assert_array_equal(lfviewer.load(folder, lf.origin.orientation).views, lf.views)
    assert lf.views.flags.c_contiguous
    assert not lf.origin.undecided
    assert not Project.of(lf).orientation_chosen


def test_commands_offer_the_flip_where_nothing_settles_it(reversed_pair, monkeypatch, capsys):
    folder, views = reversed_pair
    answer(monkeypatch, None)
    assert not main(["info", str(folder), "--json"])
    said = capsys.readouterr()
    assert json.loads(said.out)["orientation"]["undecided"]
    flip = said.err.partition("add ")[2].split()
    assert not main(["convert", str(folder), "-o", str(folder.parent / "a.npz"), *flip])
    assert "near from far" not in capsys.readouterr().err
    assert_array_equal(lfviewer.load(folder.parent / "a.npz").views, views)
