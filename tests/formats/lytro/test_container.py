import json
import struct
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lfviewer.errors import FileError
from lfviewer.formats import SeveralScenesError, load
from lfviewer.formats.lytro import decode_job, holds_light_field
from lfviewer.formats.lytro.container import MAX_CHUNKS, MAX_JSON_BYTES, Metadata, read_container
from lfviewer.formats.lytro.raw_picture import Sensor, read_raw_picture
from lfviewer.jobs import finish
from tests.formats.lytro.camera import Camera
from tests.formats.lytro.containers import (
    MODELS,
    chunk,
    container,
    describe,
    f01_archive,
    pack,
    raw_picture,
    reference,
)

TINY = Camera(shape=(256, 256))
PAYLOADS = [b"first", bytes(40), b"\x89LFC and more"]
TABLE = {"refs": [reference(payload) for payload in PAYLOADS]}
WHOLE = container(TABLE, PAYLOADS)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "picture.lfp"


def sensor_without_black(model):
    metadata = describe(model, (256, 256), f01_keys=True)
    metadata["image"]["rawDetails"]["pixelFormat"]["black"] = dict.fromkeys(
        ["r", "gr", "gb", "b"], 0
    )
    return Sensor.described_by(Metadata("file", metadata))


def test_bits_are_unpacked_as_the_cameras_pack_them():
    twelve = sensor_without_black("F01").unpack(bytes.fromhex("123456") * (256 * 128))
    ten = sensor_without_black("ILLUM").unpack(bytes([1, 2, 3, 255, 0b11100100]) * (256 * 64))
    assert twelve[-1, -2:].tolist() == [0x123, 0x456]
    assert ten[-1, -4:].tolist() == [4, 9, 14, 1023]


@given(st.sampled_from(list(MODELS)), st.integers(0, 2**32))
def test_unpacking_undoes_packing_and_takes_black_away(model, seed):
    bits, black = MODELS[model]["bits"], MODELS[model]["black"]
    mosaic = np.random.default_rng(seed).integers(0, 2**bits, (262, 260))
    sensor = Sensor.described_by(Metadata("file", describe(model, mosaic.shape)))
    assert np.array_equal(sensor.unpack(pack(mosaic, bits)), np.maximum(mosaic - black, 0))


@given(st.lists(st.binary(max_size=200), max_size=5), st.booleans(), st.sampled_from([1, 16, 512]))
def test_chunks_are_found_in_any_order_and_padding(file, payloads, table_last, align):
    table = {"refs": [reference(payload).upper() for payload in payloads]}
    file.write_bytes(container(table, payloads, table_last, align))
    found = read_container(file)
    assert [found.chunk(found.table, f"refs.{n}").read() for n in range(len(payloads))] == payloads


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.integers(0, len(WHOLE)), st.integers(0, 8), st.binary(max_size=8)), max_size=3
    ),
    st.just(len(WHOLE)) | st.integers(0, len(WHOLE)),
)
def test_a_mangled_container_gives_true_chunks_or_a_message(file, splices, length):
    mangled = bytearray(WHOLE[:length])
    for start, removed, inserted in splices:
        mangled[start : start + removed] = inserted
    file.write_bytes(mangled)
    with suppress(FileError):
        found = read_container(file)
        for index, payload in enumerate(PAYLOADS):
            span = found.chunk(found.table, f"refs.{index}")
            assert span is None or span.read() == payload


def keys_within(value, above=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*above, key)
            yield from keys_within(value[key], (*above, key))


ODD_VALUES = st.sampled_from(
    [None, "", "b", [], {}, True, 0, -1, 0.04, 9.5, 256.5, 1e-5, 4e-5, 10**30, float("nan")]
)


@settings(max_examples=80)
@given(st.data(), ODD_VALUES)
def test_absurd_metadata_gives_a_light_field_or_a_message(file, data, value):
    metadata = describe("ILLUM", TINY.shape)
    metadata["devices"]["mla"] |= {"scaleFactor": {"x": 1}, "sensorOffset": {"x": 0, "z": 4e-5}}
    metadata["devices"]["lens"]["exitPupilOffset"] = {"z": 0.1}
    *above, last = data.draw(st.sampled_from(list(keys_within(metadata))))
    owner = metadata
    for key in above:
        owner = owner[key]
    owner[last] = value
    file.write_bytes(raw_picture(metadata, TINY.packed_scene))
    with suppress(FileError):
        lf = finish(decode_job(file))
        assert lf.valid[lf.centre]


def with_size(shape):
    return raw_picture(describe("ILLUM", shape), TINY.packed_scene)


def with_flipped_bit(contents):
    return contents[:5000] + bytes([contents[5000] ^ 1]) + contents[5001:]


BAD_FILES = {
    "is empty": lambda: b"",
    "is not a Lytro picture": lambda: b"\x89PNG\r\n\x1a\n" + bytes(100),
    "cut short by at least": lambda: TINY.file()[:40_000],
    "cut short within the header": lambda: TINY.file()[:60],
    "no table of contents": lambda: TINY.file()[:16] + chunk(TINY.packed_scene),
    "cut short by at least 4,294": lambda: WHOLE[:28] + struct.pack(">I", 2**32 - 1) + WHOLE[32:],
    "does not match its checksum": lambda: with_flipped_bit(TINY.file()),
    "9000×8000 pixels take 90,000,000 bytes": lambda: with_size((8000, 9000)),
    "height as 1000000, outside": lambda: with_size((10**6, 10**6)),
    "no sensor has 9000×256": lambda: with_size((256, 9000)),
    "not JSON": lambda: container(b"[" * 10**6, []),
    "metadata passes the limit": lambda: container(b" " * (MAX_JSON_BYTES + 1), []),
    "limit of 10,000 parts": lambda: container({}, [b""] * MAX_CHUNKS),
    "sensor picture is missing": lambda: container([1, 2], []),
    "calibration and no light field": lambda: f01_archive({"MOD_0000.RAW": b"1"}),
    "take 81,920 bytes, and it holds 3": lambda: TINY.file(embedded_white=b"abc"),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_the_cause_in_little_memory(decode, cause):
    contents = BAD_FILES[cause]()
    tracemalloc.start()
    try:
        with pytest.raises(FileError, match=rf"IMG_0001\.lfr: .*{cause}"):
            decode(contents)
        assert tracemalloc.get_traced_memory()[1] < 8e6
    finally:
        tracemalloc.stop()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileError, match=r"gone\.lfp: does not exist"):
        finish(decode_job(str(tmp_path / "gone.lfp")))


def test_a_damaged_picture_is_not_hidden_among_whole_ones(tmp_path):
    (tmp_path / "a.lfr").write_bytes(TINY.file())
    (tmp_path / "b.lfr").write_bytes(TINY.file()[:40_000])
    with pytest.raises(SeveralScenesError) as raised:
        load(tmp_path)
    assert [scene.name for scene in raised.value.scenes] == ["a.lfr", "b.lfr"]


def test_a_bomb_in_a_zip_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bomb.lfp", WHOLE)
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        archive.getinfo("bomb.lfp").file_size = 2**32
        with pytest.raises(FileError, match="decompression bomb"):
            read_raw_picture(zipfile.Path(archive, "bomb.lfp"))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("IMG_0001-stk.lfp", r"only a focus stack and no light field: open IMG_0001\.lfp"),
        ("IMG_0002-dm.lfp", r"only a depth map and no light field: open IMG_0002\.lfp"),
    ],
)
def test_real_renderings_name_the_file_that_holds_the_light_field(data, name, words):
    path = data / "lytro_raw/processed" / name
    assert not holds_light_field(path)
    with pytest.raises(FileError, match=words):
        finish(decode_job(path))


def test_a_rendering_finds_its_raw_picture_under_any_name(tmp_path):
    (tmp_path / "other.lfp").write_bytes(raw_picture(describe("ILLUM", TINY.shape), bytes(81_920)))
    (tmp_path / "rosé.LFP").write_bytes(TINY.file())
    picture = {
        "frameArray": [{"frame": {"imageRef": reference(TINY.packed_scene)}}],
        "accelerationArray": [{"type": "com.lytro.acceleration.refocusStack"}],
    }
    (tmp_path / "stack.lfp").write_bytes(container({"picture": picture}, []))
    assert holds_light_field(tmp_path / "rosé.LFP")
    with pytest.raises(FileError, match=r"open rosé\.LFP"):
        finish(decode_job(tmp_path / "stack.lfp"))


def test_the_real_illum_metadata_describes_its_sensor(data):
    metadata = json.loads((data / "lytro_raw/metadata/illum_picture.json").read_bytes())
    sensor = Sensor.described_by(Metadata("file", metadata))
    assert (sensor.shape, sensor.bits, sensor.tile[0]) == ((5368, 7728), 10, ("gr", "r"))
    assert (sensor.black == 66).all()
