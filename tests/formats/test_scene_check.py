import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lfviewer.errors import FileError
from lfviewer.formats import NotALightFieldError, load, save
from lfviewer.lightfield import LightField, Orientation
from tests.formats import corpus
from tests.formats.helpers import scene, tiled, write_picture, write_views
from tests.synthetic import card_scene

SHAPE = (96, 128)


def photo(seed=0):
    return card_scene((1, 1), SHAPE, seed=seed).views[0, 0]


def noisy(pictures, levels=2):
    return np.random.default_rng(0).normal(pictures, levels).clip(0, 255).astype(np.uint8)


def moved(picture, x=0.0, y=0.0, scale=1.0):
    matrix = cv2.getRotationMatrix2D((64, 48), 0, scale) + np.array([[0, 0, x], [0, 0, y]])
    return cv2.warpAffine(picture, matrix, SHAPE[::-1], borderMode=cv2.BORDER_REFLECT)


def passer_by(n):
    frame = photo().copy()
    top, left = 8 + n * n // 2, 20 + 2 * n
    frame[top : top + 36, left : left + 36] = photo(1)[:36, :36]
    return frame


def shaky(n):
    return moved(scene((3, 3), SHAPE)[divmod(n, 3)], *np.random.default_rng(n).normal(0, 2, 2))


OTHER_SETS = {
    "album": (photo, "like an album"),
    "three shots of each": (lambda n: photo(n // 3), "like an album"),
    "focus": (lambda n: cv2.GaussianBlur(photo(), (0, 0), 0.3 + n / 4), "like a focal stack"),
    "exposure": (lambda n: photo() * 1.15 ** (n - 6), "like an exposure bracket"),
    "still": (lambda n: photo(), "still camera"),
    "passer-by": (passer_by, "still camera"),
    "shaky": (shaky, "like shaky"),
    "zoom": (lambda n: moved(photo(), scale=1 + n / 50), "like a zoom"),
}


def other_set(kind):
    return noisy([OTHER_SETS[kind][0](n) for n in range(9)]).reshape(3, 3, *SHAPE, 3)


def write_stack(folder, views):
    np.save(folder / "a.npy", views.reshape(-1, *views.shape[2:]))
    return folder / "a.npy"


@pytest.mark.parametrize("kind", OTHER_SETS)
@pytest.mark.parametrize(
    "write", [lambda to, v: write_views(to, v, "IMG_47{n:02}.bmp"), write_stack]
)
def test_other_sets_are_refused_as_what_they_are_until_a_grid_is_given(tmp_path, kind, write):
    path = write(tmp_path, pictures := other_set(kind))
    with pytest.raises(NotALightFieldError, match=OTHER_SETS[kind][1]) as refusal:
        load(path)
    assert np.prod(refusal.value.grid) == 9
    assert "--as-grid ROWS COLS" in refusal.value.cause
    assert_array_equal(load(path, Orientation(), grid=(3, 3)).views, pictures)


@pytest.mark.parametrize("kind", ["album", "focus", "exposure", "shaky"])
def test_names_and_axes_that_state_a_grid_are_checked_too(tmp_path, kind):
    np.save(tmp_path / "a.npy", pictures := other_set(kind))
    for path in (tmp_path / "a.npy", write_views(tmp_path / "views", pictures, "{r}_{c}.bmp")):
        with pytest.raises(NotALightFieldError, match=OTHER_SETS[kind][1]):
            load(path)


def test_a_mosaic_is_checked_too(tmp_path):
    with pytest.raises(NotALightFieldError, match="focal stack"):
        load(write_picture(tmp_path / "a.png", tiled(other_set("focus"))))


def test_a_large_album_is_refused_before_it_is_decoded(tmp_path):
    for n in range(36):
        write_picture(tmp_path / f"{n}.png", photo(n))
    (tmp_path / "0.png").write_bytes((tmp_path / "0.png").read_bytes()[:999])
    with pytest.raises(NotALightFieldError, match=r"36 pictures .* album"):
        load(tmp_path)


def test_pictures_of_many_sizes_are_an_album(tmp_path):
    for n in range(9):
        write_picture(tmp_path / f"{n}.bmp", photo()[n % 2 * 20 :])
    with pytest.raises(FileError, match="differ in size, like an album"):
        load(tmp_path)


@pytest.mark.parametrize("name", ["{r}_{c}.bmp", "input_Cam{n:03}.bmp"])
def test_a_flat_scene_in_focus_opens_where_the_names_state_a_grid(tmp_path, name):
    views = other_set("still")
    assert_array_equal(load(write_views(tmp_path, views, name)).views, views)


def test_what_lfviewer_saved_is_not_checked(tmp_path):
    save(LightField(pictures := other_set("album")), tmp_path / "a")
    assert_array_equal(load(tmp_path / "a").views, pictures)


@pytest.mark.parametrize(
    ("near", "far", "noise", "shape"),
    [
        (0.5, 0.5, 0, SHAPE),
        (0.05, -0.05, 2, SHAPE),
        (0.3, -0.3, 25, SHAPE),
        (1, 0, 2, SHAPE),
        (11, 6, 2, SHAPE),
        (0.5, -0.5, 2, (16, 20)),
    ],
    ids=["flat", "slight parallax", "noisy", "background at rest", "wide baseline", "tiny"],
)
def test_hard_light_fields_open_from_a_counter_alone(tmp_path, near, far, noise, shape):
    views = noisy(card_scene((4, 6), shape, near, far).views, noise)
    assert_array_equal(load(write_views(tmp_path, views, "{n}.bmp"), Orientation()).views, views)


def test_a_lenslet_cameras_dim_and_soft_outer_views_are_no_bracket(tmp_path):
    views = np.empty((5, 5, *SHAPE, 3))
    for row, col in np.ndindex(5, 5):
        radius = (row - 2) ** 2 + (col - 2) ** 2
        views[row, col] = cv2.GaussianBlur(photo(), (0, 0), 0.3 + radius / 8) * (1 - radius / 20)
    np.save(tmp_path / "a.npy", views := noisy(views))
    assert_array_equal(load(tmp_path / "a.npy").views, views)


@pytest.mark.parametrize(
    ("name", "grid"),
    [
        ("teddy_pair", (1, 2)),
        ("tsukuba", (1, 5)),
        ("printed_cover", (9, 9)),
        ("holed_rim", (14, 14)),
    ],
)
def test_real_cases_open_as_stored(real, name, grid):
    lf = real(f"cases/{name}")
    assert (lf.grid, lf.origin.orientation) == (grid, Orientation())


@pytest.mark.parametrize("seed", range(9000, 9030))
def test_generated_light_fields_open(tmp_path, seed):
    grids = [(1, 5), (3, 3), (3, 5), (4, 4)]
    path, _, views, valid = corpus.write_light_field(tmp_path / "a", seed, (), [(64, 80)], grids)
    assert corpus.misjudged_light_field(path, views, valid) == ""


@pytest.mark.parametrize("seed", range(9001, 9015))
def test_generated_other_sets_are_refused(tmp_path, seed):
    path, _ = corpus.write_other_set(tmp_path / "a", seed, (), [(64, 80)])
    with pytest.raises(NotALightFieldError):
        load(path)


@pytest.fixture(scope="module")
def photos(data):
    return corpus.read_photos(data / "textures")


@pytest.mark.parametrize(
    "seed",
    [200141, 300159, 400330, 400163, 400369],
    ids=["tiny views", "named stripes", "numbered stripes", "oblong pitch", "uneven row"],
)
def test_hard_generated_light_fields_open(tmp_path, photos, seed):
    path, _, views, valid = corpus.write_light_field(tmp_path / "a", seed, photos)
    assert corpus.misjudged_light_field(path, views, valid) == ""


def test_a_bracket_with_little_to_track_is_refused(tmp_path, photos):
    assert "bracket" in corpus.refusal(corpus.write_other_set(tmp_path / "a", 300059, photos)[0])
