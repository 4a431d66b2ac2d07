import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lfviewer
from lfviewer.editing.edits import Edits
from lfviewer.formats.lytro import decoding
from lfviewer.formats.lytro.capture import capture_of
from lfviewer.formats.lytro.container import Metadata
from lfviewer.formats.lytro.raw_picture import read_raw_picture
from lfviewer.jobs import finish
from lfviewer.lightfield import Capture
from lfviewer.pipeline import Pipeline
from tests.formats.lytro.containers import SERIAL, describe, raw_picture


def noted(camera):
    metadata = describe("ILLUM", camera.shape, exposure=0.004000000189989805)
    metadata["image"]["iso"] = 320
    metadata["camera"]["make"] = "Lytro, Inc."
    metadata["devices"]["clock"] = {"zuluTime": "2015-06-07T08:09:10.500Z", "isTimeValid": True}
    metadata["devices"]["lens"] |= {"fNumber": 2.0, "focalLength": 0.0115}
    metadata["devices"]["mla"]["sensorOffset"] = {"z": 4.2e-5}
    return metadata


@pytest.fixture(scope="module")
def picture(tmp_path_factory, small_camera):
    path = tmp_path_factory.mktemp("raw") / "a.lfr"
    path.write_bytes(small_camera.file())
    return read_raw_picture(path)


def read(picture, metadata):
    return capture_of(replace(picture, metadata=Metadata("a.lfr", metadata)))


def test_real_metadata_of_both_cameras(data, picture):
    f01, white = (
        json.loads((data / f"lytro_raw/metadata/{name}.json").read_bytes())
        for name in ("f01_picture", "illum_white_MOD_0015")
    )
    illum = white["master"]["picture"]["frameArray"][0]["frame"]["metadata"]
    taken = datetime(2012, 8, 15, 4, 47, 8, tzinfo=UTC), datetime(2015, 5, 13, 4, 46, 10, 0, UTC)
    assert [read(picture, f01), read(picture, illum)] == [
        Capture(taken[0], "Lytro, Inc.", "F01", None, None, 0.01434, 200, 6.45, 1.91, 17.86),
        Capture(taken[1], "Lytro, Inc.", "B01", None, None, 0.008132, 100, 36.65, 2.293, 29),
    ]


def test_the_capture_comes_with_a_decoded_and_a_cached_picture(decode, small_camera, monkeypatch):
    contents = raw_picture(noted(small_camera), small_camera.packed_scene)
    first = decode(contents)
    monkeypatch.delattr(decoding, "_decode_sensor_job")
    capture = lfviewer.load(first.origin.path).capture
    assert capture == first.capture
    assert (capture.model, capture.exposure_s, capture.iso) == ("ILLUM", 0.004, 320)
    assert SERIAL not in repr(capture)


def test_the_full_f_number_follows_the_views_that_are_left(decode, small_camera):
    lf = decode(raw_picture(noted(small_camera), small_camera.packed_scene))
    cropped = finish(Pipeline.of(lf).changed(edits=Edits(grid=(7, 7))).light_field_job())
    assert lf.full_f_number == pytest.approx(30 / 13, rel=0.02)
    assert cropped.full_f_number == pytest.approx(30 / 7, rel=0.03)
    stopped_down = replace(lf.origin, capture=replace(lf.capture, f_number=4))
    assert replace(lf, origin=stopped_down).full_f_number == 4
    assert decode(small_camera.file()).full_f_number is None


def test_a_clock_that_was_never_set_gives_no_date(picture, small_camera):
    metadata = noted(small_camera)
    metadata["devices"]["clock"]["isTimeValid"] = False
    assert read(picture, metadata).taken is None


@given(st.sampled_from([None, [], {}, True, 0, -1, 10**400, 1e300, float("nan"), float("inf"), ""]))
def test_odd_values_are_left_out(picture, small_camera, odd):
    metadata = noted(small_camera)
    metadata["image"]["iso"], metadata["camera"] = odd, {"make": odd, "model": odd}
    for device in ("clock", "lens", "shutter"):
        metadata["devices"][device] = dict.fromkeys(metadata["devices"][device], odd)
    metadata["devices"]["mla"]["sensorOffset"]["z"] = odd
    assert read(picture, metadata) == Capture(make="Lytro, Inc.", model="Illum")
