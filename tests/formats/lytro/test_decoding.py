import json
import threading
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import lfviewer
from lfviewer.formats import CentreView
from lfviewer.formats.lytro import decode_job, decoding, thumbnail
from lfviewer.formats.lytro.container import Metadata
from lfviewer.formats.lytro.lenslets import fit_grid, nominal_grid
from lfviewer.formats.lytro.raw_picture import read_raw_picture
from lfviewer.jobs import finish
from lfviewer.pixels import srgb_to_linear, to_float
from tests.formats.lytro.camera import FAR, NEAR, Camera, disparity_within
from tests.formats.lytro.containers import MODELS, container, describe, raw_picture, reference
from tests.formats.lytro.scores import developed

CARD, WALL = np.s_[20:37, 26:50], np.s_[2:10, 6:-6]


def error_in_levels(lf, camera, d_row, d_col):
    view = to_float(lf.views[lf.centre[0] + d_row, lf.centre[1] + d_col])
    return 255 * np.median(abs(view - developed(camera.true_view(d_row, d_col))))


@pytest.mark.parametrize("model", MODELS)
def test_a_known_scene_comes_back_with_its_white_image(decode, model):
    camera = Camera(model)
    lf = decode(camera.file(camera.packed_white))
    assert lf.origin.format.endswith("raw, embedded white image")
    for offset in [(0, 0), (0, 3), (-3, 0), (2, -2)]:
        assert error_in_levels(lf, camera, *offset) < 2.5


def test_a_known_scene_comes_back_without_one(decode):
    camera = Camera(falloff=0)
    lf = decode(camera.file())
    assert lf.origin.format == "Lytro Illum raw, no white image"
    for offset in [(0, 0), (0, 5), (-5, 0), (3, -3)]:
        assert error_in_levels(lf, camera, *offset) < 3


def test_parallax_follows_the_convention_along_both_axes(decode, camera):
    lf = decode(camera.file())
    for offset in [(0, 3), (3, 0)]:
        assert disparity_within(lf, CARD, offset) == pytest.approx(NEAR, abs=0.06)
        assert disparity_within(lf, WALL, offset) == pytest.approx(FAR, abs=0.06)


def test_views_are_evenly_bright_to_their_corners_without_a_white_image(decode):
    camera = Camera(falloff=0.7, shape=(1440, 1920))
    lf = decode(camera.file())

    def corner_gain(d_row, d_col):
        found, true = to_float(lf.views[7 + d_row, 7 + d_col]), camera.true_view(d_row, d_col)
        return srgb_to_linear(found[-30:, -30:]).mean() / srgb_to_linear(true[-30:, -30:]).mean()

    for offset in [(4, 4), (-4, -4), (0, 6)]:
        assert corner_gain(*offset) == pytest.approx(corner_gain(0, 0), rel=0.05)


@pytest.mark.parametrize(("model", "side", "radius"), [("ILLUM", 15, 6), ("F01", 9, 4)])
def test_views_beyond_a_lenslet_are_invalid_and_black(decode, model, side, radius):
    lf = decode(Camera(model, (360, 400)).file())
    assert (lf.grid, lf.aperture_radius, lf.views.dtype) == ((side, side), radius, np.uint16)
    assert not lf.valid[0, 0]
    assert not lf.views[~lf.valid].any()


def test_views_that_a_narrow_aperture_leaves_dark_are_invalid(decode, small_camera):
    lf = decode(replace(small_camera, aperture=0.25).file())
    assert 3 <= lf.aperture_radius <= 4


@settings(max_examples=8, phases=[Phase.generate])
@given(
    st.sampled_from(list(MODELS)),
    st.floats(-0.02, 0.02),
    st.tuples(st.floats(-8, 8), st.floats(-8, 8)),
    st.integers(0, 100),
)
def test_the_grid_is_found_on_a_white_image_and_on_a_picture(model, rotation, shift, seed):
    camera = Camera(model, (1200, 1200), rotation, shift, falloff=0, seed=seed)
    guess = nominal_grid(Metadata("file", describe(model, camera.shape)), camera.shape)
    centres = camera.grid.spread_centres(camera.shape, 200)
    on_white, on_picture = (
        fit_grid(camera.photograph(lit), guess).distance_to_centre(centres)
        for lit in [(0.6, 0.8, 0.6), None]
    )
    assert on_white.max() < 0.02
    assert on_picture.mean() < 0.2


def test_the_nominal_grid_takes_every_term_of_the_metadata():
    metadata = describe("ILLUM", (401, 601))
    metadata["devices"]["lens"]["exitPupilOffset"] = {"z": 0.01}
    metadata["devices"]["mla"] = {
        "lensPitch": 1.4e-5,
        "rotation": 0.01,
        "scaleFactor": {"x": 1, "y": 1.02},
        "sensorOffset": {"x": 2.8e-6, "y": -1.4e-6, "z": 1e-4},
    }
    grid = nominal_grid(Metadata("file", metadata), (401, 601))
    centres = grid.to_pixels(np.array([[0, 0], [10, 0], [-5, 10]]))
    assert centres == pytest.approx(np.array([[302, 199], [403, 200], [301.1, 288.2]]), abs=0.03)


@pytest.mark.parametrize(("level", "expected"), [(0, 0), (1023, 65535)])
def test_a_picture_that_shows_no_lenslets_still_opens(decode, small_camera, level, expected):
    packed = small_camera.pack(np.full(small_camera.shape, level))
    lf = decode(raw_picture(describe("ILLUM", small_camera.shape), packed))
    assert abs(lf.views[lf.valid].astype(int) - expected).max() < 300


@pytest.mark.parametrize("has_white", [True, False])
def test_a_picture_above_iso_640_comes_back_at_full_exposure(decode, data, has_white):
    real = json.loads((data / "lytro_raw/metadata/illum_picture.json").read_bytes())["image"]
    camera = Camera(falloff=0)
    metadata = describe("ILLUM", camera.shape)
    metadata["image"] |= {key: value for key, value in real.items() if key.endswith("Bias")}
    packed = camera.pack(np.rint(64 + (camera.photograph() - 64.0) * 640 / real["iso"]))
    lf = decode(raw_picture(metadata, packed, camera.packed_white if has_white else None))
    assert error_in_levels(lf, camera, 0, 0) < 3
    assert error_in_levels(lf, camera, 3, -3) < 3


@pytest.mark.parametrize("bias", [-1, 1])
def test_the_limit_bias_scales_views_and_thumbnail(tmp_path, decode, small_camera, bias):
    metadata = describe("ILLUM", small_camera.shape)
    packed = small_camera.pack(small_camera.photograph(lit=(0.1, 0.15, 0.12)))
    means = []
    for metadata["image"]["limitExposureBias"] in (0, bias):
        lf = decode(raw_picture(metadata, packed))
        pictures = lf.views[lf.centre], thumbnail(lf.origin.path)
        means.append([srgb_to_linear(to_float(picture)).mean() for picture in pictures])
    assert np.divide(*means) == pytest.approx([2**bias] * 2, rel=0.02)


def test_metadata_may_be_inline(decode, small_camera):
    packed = small_camera.packed_scene
    for orientation in (1, 6):
        frame = {
            "imageRef": reference(packed),
            "metadata": describe("ILLUM", small_camera.shape, orientation=orientation),
            "privateMetadata": {"camera": {"serialNumber": "B1"}},
        }
        referred = decode(small_camera.file(orientation=orientation))
        inline = decode(container({"frames": [{"frame": frame}]}, [packed]))
        assert np.array_equal(inline.views, referred.views)
    assert read_raw_picture(inline.origin.path).serial == "B1"


def test_hot_pixels_leave_no_specks(decode, small_camera):
    mosaic, metadata = small_camera.photograph(), describe("ILLUM", small_camera.shape)
    mosaic = 64 + (mosaic.astype(int) - 64) // 3
    clean = decode(raw_picture(metadata, small_camera.pack(mosaic)))
    mosaic[5::37, 3::41] = 1023
    speckled = decode(raw_picture(metadata, small_camera.pack(mosaic)))
    disc = clean.disc(4)
    assert abs(to_float(speckled.views[disc]) - to_float(clean.views[disc])).max() < 0.1


@pytest.mark.parametrize(("code", "turns"), [(8, 1), (3, 2), (6, 3)])
def test_a_camera_held_sideways_turns_the_views_and_their_grid(decode, small_camera, code, turns):
    level, turned = (decode(small_camera.file(orientation=n)) for n in (1, code))
    assert np.array_equal(turned.views, np.rot90(np.rot90(level.views, turns), turns, (2, 3)))


def test_the_thumbnail_looks_like_the_centre_view(tmp_path, camera):
    (tmp_path / "a.lfr").write_bytes(camera.file())
    small = thumbnail(str(tmp_path / "a.lfr"))
    truth = cv2.resize(camera.true_view(0, 0), (256, 192))
    assert (small.shape, small.dtype) == ((192, 256, 3), np.uint8)
    assert np.median(abs(to_float(small) - truth)) < 0.06


def test_a_second_opening_comes_from_the_cache(decode, monkeypatch):
    contents = Camera(shape=(360, 400), seed=77).file()
    first = decode(contents)
    monkeypatch.delattr(decoding, "_decode_sensor_job")
    second = decode(contents, "renamed.lfp")
    assert np.array_equal(first.views, second.views)
    assert np.array_equal(first.valid, second.valid)
    assert (second.origin.path.name, second.origin.format) == ("renamed.lfp", first.origin.format)


def test_the_cache_keeps_within_its_bound_and_survives_damage(decode, tmp_path, monkeypatch):
    monkeypatch.setenv("LFVIEWER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(decoding, "CACHE", replace(decoding.CACHE, max_bytes=1_000_000))
    files = [Camera(shape=(256, 320), seed=seed).file() for seed in range(4)]
    last = [decode(contents) for contents in files][-1]
    entries = list((tmp_path / "cache/lytro").iterdir())
    assert 0 < sum(entry.stat().st_size for entry in entries) <= 1_000_000
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:1000])
    assert np.array_equal(decode(files[-1]).views, last.views)


def test_the_centre_view_comes_early_and_cancelling_leaves_no_threads(tmp_path):
    (tmp_path / "a.lfr").write_bytes(Camera(shape=(360, 400), seed=78).file())
    threads, job = threading.active_count(), decode_job(tmp_path / "a.lfr")
    early = next(step for step in job if isinstance(step, CentreView))
    next(job)
    job.close()
    assert threading.active_count() == threads
    steps = []
    lf = finish(decode_job(tmp_path / "a.lfr"), lambda step: steps.append(step.fraction))
    assert steps == sorted(steps)
    assert np.array_equal(early.image, lf.views[lf.centre])


@pytest.mark.parametrize("name", ["Été 1.LFR", "card.zip"])
def test_load_opens_a_raw_picture_loose_or_zipped(tmp_path, decode, small_camera, name):
    (tmp_path / "Été 1.LFR").write_bytes(small_camera.file())
    with zipfile.ZipFile(tmp_path / "card.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("DCIM/IMG_0001.LFR", small_camera.file())
    assert np.array_equal(lfviewer.load(tmp_path / name).views, decode(small_camera.file()).views)
