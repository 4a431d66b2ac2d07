"""Real F01 sensor frames, in containers whose metadata comes from another F01."""

import json

import cv2
import numpy as np
import pytest
from scipy.io import loadmat

from lfviewer.formats.lytro import decode_job
from lfviewer.formats.lytro.lenslets import fit_grid, nominal_grid
from lfviewer.formats.lytro.raw_picture import read_raw_picture
from lfviewer.jobs import finish
from lfviewer.pixels import to_float
from tests.formats.lytro.camera import disparity_within
from tests.formats.lytro.containers import pack, raw_picture

# (rows, columns) of the centre view.
PLACES = {
    "IMG_1": {  # lilies in front of trees
        "near": np.s_[290:360, 100:230],
        "far": np.s_[20:150, 260:360],
        "red": np.s_[315:330, 260:272],
        "green": np.s_[5:60, 270:370],
    },
    "IMG_4": {  # a guitar's neck above plants
        "near": np.s_[280:370, 130:260],
        "far": np.s_[130:280, 290:370],
        "red": np.s_[150:350, 50:100],
        "green": np.s_[150:280, 290:370],
    },
}


@pytest.fixture(scope="module", params=PLACES)
def file(request, data, tmp_path_factory):
    frame = cv2.imread(
        str(data / f"lytro_raw/f01_sensor/{request.param}.jpg"), cv2.IMREAD_GRAYSCALE
    )
    metadata = json.loads((data / "lytro_raw/metadata/f01_picture.json").read_bytes())
    # The frames were taken by daylight, and the metadata's picture under lamps.
    metadata["image"]["color"]["whiteBalanceGain"] = {"r": 1.05, "gr": 1, "gb": 1, "b": 1.25}
    path = tmp_path_factory.mktemp("f01") / f"{request.param}.lfp"
    path.write_bytes(raw_picture(metadata, pack(frame.astype(np.uint16) * 16, 12)))
    return path


@pytest.fixture(scope="module")
def lf(file):
    return finish(decode_job(file))


def test_the_lenslets_lie_where_they_are_listed(data, file):
    picture = read_raw_picture(file)
    guess = nominal_grid(picture.metadata, picture.sensor.shape)
    grid = fit_grid(picture.sensor.unpack(picture.pixels.read()), guess)
    listed = loadmat(data / "lytro_raw/f01_sensor/image_cords.mat")["image_cords"][..., ::-1] - 1.0
    assert np.sqrt(np.mean(grid.distance_to_centre(listed) ** 2)) < 0.6


def test_the_views_show_colour(file, lf):
    centre = to_float(lf.views[lf.centre])
    red, green = (centre[PLACES[file.stem][name]].mean(axis=(0, 1)) for name in ("red", "green"))
    assert red[0] > 1.3 * red[1:].max()
    assert green[1] > 1.03 * green[[0, 2]].max()


def test_near_things_have_the_larger_disparity_along_both_axes(file, lf):
    across, down = (
        [disparity_within(lf, PLACES[file.stem][name], offset) for name in ("near", "far")]
        for offset in [(0, 2), (2, 0)]
    )
    assert across[0] > across[1] + 0.5
    assert down == pytest.approx(across, abs=0.2)


def test_the_valid_views_are_evenly_bright(lf):
    means = lf.views[lf.valid].mean(axis=(1, 2))
    assert lf.aperture_radius == 4
    assert abs(means / lf.views[lf.centre].mean(axis=(0, 1)) - 1).max() < 0.04
