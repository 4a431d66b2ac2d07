import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lfviewer.errors import FileError, InputError
from lfviewer.formats import fingerprint, load, save
from lfviewer.lightfield import LightField, Orientation
from tests.formats.helpers import WRITERS, interleaved, scene, tiled, write_picture, write_views
from tests.synthetic import card_scene

AS_STORED = Orientation()


def shoot(folder, views, shots, numbers=None):
    """`shots` are views counted row by row, which a camera numbers from 4711 on."""
    stack = views.reshape(-1, *views.shape[2:])
    for shot, number in zip(shots, numbers or range(4711, 4711 + len(shots)), strict=True):
        write_picture(folder / f"IMG_{number:04}.bmp", stack[shot])
    return folder


def assert_placed(lf, views, missing=()):
    valid = np.ones(views.shape[:2], bool)
    valid.flat[list(missing)] = False
    assert_array_equal(lf.valid, valid)
    assert_array_equal(lf.views, views * valid[..., None, None, None])


@pytest.mark.parametrize("slip", [0, 4, 7, 12, 24])
def test_a_doubled_a_skipped_and_a_lost_shot(tmp_path, slip):
    views, others = scene(), [n for n in range(25) if n != slip]
    assert_placed(load(shoot(tmp_path / "doubled", views, sorted([*range(25), slip]))), views)
    assert_placed(load(shoot(tmp_path / "skipped", views, others)), views, [slip])
    numbers = [4711 + n for n in others]
    assert_placed(load(shoot(tmp_path / "lost", views, others, numbers)), views, [slip])


@pytest.mark.parametrize("grid", [(5, 5), (9, 9), (1, 16)])
def test_two_slips_that_leave_the_count_right(tmp_path, grid):
    shots = sorted([3, *range(grid[0] * grid[1])])
    shots.remove(13)
    assert_placed(load(shoot(tmp_path, scene(grid), shots)), scene(grid), [13])


def test_a_slip_in_a_serpentine_scan(tmp_path):
    shots = [5 * row + (4 - col if row % 2 else col) for row, col in np.ndindex(5, 5)]
    shots.remove(8)
    assert_placed(load(shoot(tmp_path, scene(), shots)), scene(), [8])


def test_a_deleted_retake_leaves_no_gap(tmp_path):
    numbers = [4711 + n + (n > 9) for n in range(25)]
    assert_placed(load(shoot(tmp_path, scene(), range(25), numbers)), scene())


@pytest.mark.parametrize("restart", [0, 1])
@pytest.mark.parametrize("before", [1, 8, 24])
def test_a_counter_that_wraps(tmp_path, before, restart):
    numbers = [*range(10_000 - before, 10_000), *range(restart, restart + 25 - before)]
    assert_placed(load(shoot(tmp_path / "a", scene(), range(25), numbers)), scene())
    by_name = np.argsort(numbers).tolist()
    assert fingerprint(tmp_path / "a") == fingerprint(shoot(tmp_path / "b", scene(), by_name))


def test_shuffled_views_are_refused(tmp_path):
    with pytest.raises(FileError, match="order"):
        load(shoot(tmp_path, scene(), np.random.default_rng(0).permutation(25)))


@pytest.mark.parametrize("name", ["{n}.bmp", "{r}_{c}.bmp"])
@pytest.mark.parametrize("grid", [(4, 6), (2, 12), (1, 24), (24, 1)])
def test_a_given_grid_refolds_a_folder(tmp_path, name, grid):
    lf = load(write_views(tmp_path, scene((4, 6)), name), AS_STORED, grid)
    assert_array_equal(lf.views, scene((4, 6)).reshape(*grid, 48, 64, 3))


@pytest.mark.parametrize("name", ["x{c}_y{r}.bmp", "{c}_{r}.bmp", lambda r, c: f"{3 * c + r}.bmp"])
def test_a_given_grid_is_the_upright_one_where_columns_come_first(tmp_path, name):
    lf = load(write_views(tmp_path, scene((3, 5)), name), grid=(3, 5))
    assert_array_equal(lf.views, scene((3, 5)))


def test_a_given_grid_is_not_swapped_afterwards(tmp_path):
    assert load(write_views(tmp_path, scene((1, 5))), grid=(5, 1)).grid == (5, 1)


def test_a_given_grid_may_have_a_gap(tmp_path):
    shots = [n for n in range(25) if n != 7]
    assert_placed(load(shoot(tmp_path, scene(), shots), grid=(5, 5)), scene(), [7])


@pytest.mark.parametrize("kind", WRITERS)
def test_every_reader_takes_the_right_grid(tmp_path, kind):
    views = scene((3, 5))
    assert_array_equal(load(WRITERS[kind](tmp_path, views), grid=(3, 5)).views, views)


def test_a_given_grid_opens_pictures_in_which_none_is_found(tmp_path):
    unrelated = np.array(
        [[card_scene((1, 1), seed=3 * r + c).views[0, 0] for c in range(3)] for r in (0, 1)]
    )
    seamless = card_scene((2, 2), near=0.5, far=0.5).views
    for name, join, views in (("a", tiled, unrelated), ("b", interleaved, seamless)):
        file = write_picture(tmp_path / name / "a.png", join(views))
        with pytest.raises(FileError, match="--as-grid"):
            load(file)
        assert_array_equal(load(file, AS_STORED, views.shape[:2]).views, views)


@pytest.mark.parametrize("name", ["a.png", "a_qs4x3.png"])
def test_a_quilt_opens_as_a_row_or_as_its_tiles(tmp_path, name):
    views = card_scene((1, 12), near=0.5, far=-0.5).views
    tiles = views.reshape(3, 4, *views.shape[2:])[::-1]
    file = write_picture(tmp_path / name, tiled(tiles))
    assert_array_equal(load(file, grid=(1, 12)).views, views)
    assert_array_equal(load(file, AS_STORED, (3, 4)).views, tiles)


@pytest.mark.parametrize("name", ["views", "a.npz"])
def test_a_given_grid_overrules_a_record(tmp_path, name):
    save(LightField(scene((2, 3))), tmp_path / name)
    lf = load(tmp_path / name, AS_STORED, (1, 6))
    assert_array_equal(lf.views, scene((2, 3)).reshape(1, 6, 48, 64, 3))


def test_a_grid_that_cannot_fit_is_refused(tmp_path):
    save(LightField(scene()), tmp_path / "saved")
    np.save(tmp_path / "a.npy", scene())
    folders = [
        write_views(tmp_path / str(n), scene(), s) for n, s in enumerate(["{n}.bmp", "{r}_{c}.bmp"])
    ]
    for path in (tmp_path / "saved", tmp_path / "a.npy", *folders):
        with pytest.raises(FileError, match="its 25 pictures do not make a grid of 3×4"):
            load(path, grid=(3, 4))
    with pytest.raises(FileError, match="64×48 pixels cannot hold 50×2 views"):
        load(write_picture(tmp_path / "one/a.png", scene()[0, 0]), grid=(50, 2))
    for grid in ((0, 5), (2.5, 10), (25,)):
        with pytest.raises(InputError, match="two whole numbers"):
            load(tmp_path / "a.npy", grid=grid)
