import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import lfviewer
from lfviewer.formats.lytro.calibration import find_white_image
from lfviewer.formats.lytro.raw_picture import read_raw_picture
from tests.formats.lytro.camera import Camera
from tests.formats.lytro.containers import (
    describe,
    f01_archive,
    illum_archive,
    raw_picture,
    white_files,
    write_files,
)

TRIP = "home/photos/2015/trip"


def white(camera, number=0, serial="B5140000001", **settings):
    metadata = describe(camera.model, camera.shape, f01_keys=True, **settings)
    return white_files(number, metadata, camera.packed_white, serial)


def within(folder, files):
    return {f"{folder}/{name}": contents for name, contents in files.items()}


LAYOUTS = {
    "beside": lambda files: within(TRIP, files),
    "any folder below": lambda files: within(f"{TRIP}/stuff", files),
    "lower case": lambda files: {f"{TRIP}/{name.lower()}": data for name, data in files.items()},
    "toolbox": lambda files: within(
        "home/photos/Cameras/B5140000001",
        {f"data.C.0__C__T1CALIB__{name}": data for name, data in files.items()},
    ),
    "unpacked tar": lambda files: within("home/caldata-B5140000001/unitdata", files),
    "serial of digits": lambda files: within("home/Lytro/cameras/sn-40000000001", files),
    "bare serial of digits": lambda files: within("home/photos/Cameras/40000000001", files),
    "bytes after the JSON": lambda files: within(
        TRIP, files | {"MOD_0007.TXT": files["MOD_0007.TXT"] + b"\r\n\0\xff}\x1a"}
    ),
    "tar": lambda files: {"home/photos/2015/caldata-B5140000001.tar": illum_archive(files)},
    "split containers": lambda files: {
        f"home/Lytro/cameras/sn-A102430881/data.C.{number}": f01_archive(dict([file]))
        for number, file in enumerate(files.items())
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_white_image_nearby_serves_as_an_embedded_one(tmp_path, decode, small_camera, layout):
    write_files(tmp_path, LAYOUTS[layout](white(small_camera, 7)))
    lf = decode(small_camera.file())
    assert lf.origin.format == "Lytro Illum raw, white image MOD_0007.RAW"
    assert np.array_equal(lf.views, decode(small_camera.file(small_camera.packed_white)).views)


def test_a_white_image_in_the_same_zip_is_used(tmp_path, small_camera):
    files = {"DCIM/IMG_0001.LFR": small_camera.file()} | within("unitdata", white(small_camera, 7))
    with zipfile.ZipFile(tmp_path / "card.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    assert lfviewer.load(tmp_path / "card.zip").origin.format.endswith("MOD_0007.RAW")


def test_the_choice_is_by_camera_then_zoom_then_focus_then_exposure(tmp_path, decode, small_camera):
    for files in [
        white(small_camera, 0, serial="B0", zoom=100, focus=50),
        white(small_camera, 1, zoom=130, focus=50),
        white(small_camera, 2, zoom=90, focus=300),
        white(small_camera, 3, zoom=90, focus=90, exposure=0.001),
        white(small_camera, 4, zoom=90, focus=90, exposure=0.004),
        white(replace(small_camera, model="F01"), 5, zoom=100, focus=50),
    ]:
        write_files(tmp_path / TRIP, files)
    assert decode(small_camera.file(zoom=100, focus=50)).origin.format.endswith("MOD_0004.RAW")


def test_a_white_image_that_turns_up_later_is_not_hidden_by_the_cache(tmp_path, decode, camera):
    without = decode(camera.file())
    write_files(tmp_path / TRIP, white(camera))
    assert not np.array_equal(decode(camera.file()).views, without.views)


def test_a_white_image_with_other_lenslets_is_left_out(tmp_path, decode, small_camera):
    without = decode(small_camera.file())
    write_files(tmp_path / TRIP, white(replace(small_camera, shift=(0, 0)), serial=""))
    lf = decode(small_camera.file())
    assert "no white image (the white image MOD_0000.RAW does not match" in lf.origin.format
    assert np.array_equal(lf.views, without.views)


def test_dark_frames_give_way_to_the_next_white_image(tmp_path, decode):
    camera = Camera("F01", (360, 400))
    dark = camera.photograph(lit=(0, 0, 0))
    dark[::17, ::13] = 4095
    files = white(camera, 2, zoom=40)
    for number in (0, 1):
        files |= white(camera, number) | {f"MOD_{number:04}.RAW": camera.pack(dark)}
    write_files(tmp_path / TRIP, {"data.C.0": f01_archive(files)})
    lf = decode(camera.file())
    assert lf.origin.format == "Lytro F01 raw, white image MOD_0002.RAW"
    assert np.array_equal(lf.views, decode(camera.file(camera.packed_white)).views)


@pytest.mark.parametrize(
    ("name", "model", "archive"),
    [("caldata-B77.tar", "ILLUM", illum_archive), ("data.C.0", "F01", f01_archive)],
)
def test_another_cameras_archive_is_named(tmp_path, decode, small_camera, name, model, archive):
    without = decode(small_camera.file())
    files = white(replace(small_camera, model=model), serial="B77")
    write_files(tmp_path / TRIP, {name: archive(files)})
    lf = decode(small_camera.file())
    assert lf.origin.format.endswith(f"no white image ({name} is from another camera, B77)")
    assert np.array_equal(lf.views, without.views)


def test_damaged_calibration_is_passed_over(tmp_path, decode, small_camera):
    spoiled = bytearray(f01_archive(white(small_camera, 4)))
    spoiled[5000] ^= 1
    files = {
        **white(small_camera, 1) | {"MOD_0001.RAW": b"short"},
        **white(small_camera, 2) | {"MOD_0002.TXT": b"{"},
        "MOD_0003.TXT": white(small_camera, 3)["MOD_0003.TXT"],
        "data.C.0": bytes(spoiled),
        "data.C.1": b"",
        "caldata-1.tar": illum_archive(white(small_camera, 5))[:9000],
        "caldata-2.tar": b"not an archive",
        **white(small_camera, 6, zoom=500),
    }
    write_files(tmp_path / TRIP, files)
    assert decode(small_camera.file()).origin.format.endswith("MOD_0006.RAW")


def test_the_real_description_of_an_illum_white_image_is_matched(tmp_path, data):
    folder, grey = data / "lytro_raw/metadata", b"\x80" * 51_854_880
    metadata = json.loads((folder / "illum_picture.json").read_bytes())
    files = {
        "IMG_0252.LFR": raw_picture(metadata, grey, serial="B0000000001"),
        "MOD_0015.TXT": (folder / "illum_white_MOD_0015.json").read_bytes(),
        "MOD_0015.RAW": grey,
    }
    write_files(tmp_path / TRIP, files)
    found, _ = find_white_image(read_raw_picture(tmp_path / TRIP / "IMG_0252.LFR"))
    assert (found.name, found.sensor.black.max()) == ("white image MOD_0015.RAW", 64)
