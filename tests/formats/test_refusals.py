import io
import shutil
import struct
import zipfile
import zlib
from contextlib import suppress
from types import SimpleNamespace

import h5py
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.errors import FileError
from lfviewer.formats import load, save
from lfviewer.formats.limits import check_size
from lfviewer.lightfield import LightField
from tests.formats.helpers import scene, write_picture, write_views

VIEWS = scene((3, 3))

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL.TiffImagePlugin")


def png_that_claims(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(bytes(10**5))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")


def refusal(path):
    with pytest.raises(FileError) as caught:
        load(path)
    return caught.value


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tif", ".ppm", ".webp"])
@pytest.mark.parametrize("kept", [0, 0.003, 0.5, 0.95])
def test_a_truncated_view_is_named_in_one_message(tmp_path, suffix, kept, capfd):
    view = write_views(tmp_path, VIEWS, "{n}" + suffix) / f"7{suffix}"
    view.write_bytes(view.read_bytes()[: int(kept * view.stat().st_size)])
    error = refusal(tmp_path)
    assert error.path == view
    assert ("cut short" if kept else "is empty") in error.cause
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<html>404</html>", "is not a PNG, JPEG"),
        (png_that_claims(20_000, 20_000), "decompression bomb"),
        (png_that_claims(10**6, 10**6), "passes the limit"),
        (png_that_claims(64, 47), "is 64×47 pixels, but the other views are 64×48"),
    ],
    ids=["mislabelled", "bomb", "huge", "other size"],
)
@pytest.mark.parametrize("name", ["0.png", "4.png"])
def test_a_bad_view_is_named(tmp_path, data, cause, name):
    (write_views(tmp_path, VIEWS, "{n}.png") / name).write_bytes(data)
    error = refusal(tmp_path)
    assert error.path.name == name
    assert cause in error.cause


def test_a_picture_with_the_wrong_suffix_still_opens(tmp_path):
    write_picture(tmp_path / "x.bmp", VIEWS[0, 0]).replace(
        write_views(tmp_path, VIEWS, "{n}.png") / "0.png"
    )
    assert np.array_equal(load(tmp_path).views, VIEWS)


def test_a_bomb_spread_over_many_views(tmp_path):
    for number in range(81):
        (tmp_path / f"{number}.png").write_bytes(png_that_claims(4000, 4000))
    assert "decompression bomb" in refusal(tmp_path).cause


def test_bombs_in_containers(tmp_path):
    shape = (9, 9, 2000, 2000, 3)
    with h5py.File(tmp_path / "a.h5", "w") as root:
        root.create_dataset("LF", shape, np.uint8, chunks=True)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "|u1", "fortran_order": False, "shape": shape}
    )
    (tmp_path / "a.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("LF.npy", header.getvalue())
    packed = zlib.compress(struct.pack("<II", 14, 2**31))
    start = b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed))
    (tmp_path / "a.mat").write_bytes(start + packed)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.npy", header.getvalue())
        archive.getinfo("a.npy").file_size = 2**30
    for file in tmp_path.iterdir():
        assert "decompression bomb" in refusal(file).cause


def test_the_size_limit_and_the_free_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**12))
    check_size("a", (34, 34), (1280, 1536), 2)
    with pytest.raises(FileError, match="limit of 4,000,000,000 pixels"):
        check_size("a", (51, 51), (1280, 1536))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**8))
    for number in range(81):
        (tmp_path / f"{number}.png").write_bytes(png_that_claims(1000, 1000))
    assert "needs 0.2 GB of memory, and 0.1 GB is free" in refusal(tmp_path).cause


@pytest.mark.parametrize("name", ["a.png", "a.zip", "a.mat", "a.npy", "a.npz", "a.h5", "a.txt"])
@pytest.mark.parametrize("data", [None, b"", b"some notes"])
def test_missing_empty_and_mislabelled_files(tmp_path, name, data):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    error = refusal(tmp_path / name)
    assert error.path.name == name
    assert ("does not exist" in error.cause) == (data is None)


def test_a_folder_without_a_light_field(tmp_path):
    assert "holds no light field" in refusal(tmp_path).cause
    write_picture(tmp_path / "cat.png", VIEWS[0, 0])
    write_picture(tmp_path / "dog.png", VIEWS[0, 0])
    assert "holds no light field" in refusal(tmp_path).cause


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("parameters.cfg", "baseline_mm = wide", "baseline_mm must be a number"),
        ("parameters.cfg", "baseline_mm = 1\nbaseline_mm = 2", "twice"),
        ("gt_disp_lowres.pfm", "Pf\n64 48\n-1\n", "cut short"),
        ("lfviewer-views.json", '{"version": 2}', "newer lfviewer"),
        ("lfviewer-views.json", '{"version": 1, "valid": 3}', "damaged"),
    ],
)
def test_a_bad_sidecar_is_named(tmp_path, name, text, cause):
    (write_views(tmp_path, VIEWS) / name).write_text(text)
    error = refusal(tmp_path)
    assert error.path.name == name
    assert cause in error.cause


@pytest.fixture(scope="module")
def containers(tmp_path_factory):
    folder, views = tmp_path_factory.mktemp("containers"), scene((2, 2), (8, 8))
    for name in ("a.png", "a.npz", "a.mat", "views"):
        save(LightField(views), folder / name)
    np.save(folder / "a.npy", views)
    with h5py.File(folder / "a.h5", "w") as root:
        root["LF"] = views
    write_picture(folder / "a.tif", views[0, 0])
    shutil.make_archive(str(folder / "a"), "zip", folder / "views")
    return folder


@pytest.mark.parametrize("suffix", [".png", ".tif", ".npz", ".mat", ".npy", ".h5", ".zip"])
@given(
    changes=st.dictionaries(st.floats(0, 0.999), st.integers(0, 255), max_size=4),
    kept=st.just(1) | st.floats(0, 1),
)
def test_a_damaged_container_opens_or_is_refused(containers, suffix, changes, kept):
    data = bytearray((containers / f"a{suffix}").read_bytes())
    for place, value in changes.items():
        data[int(place * len(data))] = value
    (damaged := containers / f"damaged{suffix}").write_bytes(data[: int(kept * len(data))])
    if kept < 0.9:
        assert damaged.name in str(refusal(damaged))
    with suppress(FileError):
        assert load(damaged).views.size <= 2 * 2 * 8 * 8 * 3


def test_a_project_says_that_it_is_one(tmp_path):
    zipfile.ZipFile(tmp_path / "a.lfproj", "w").close()
    with pytest.raises(FileError, match=r"a\.lfproj: is a project"):
        load(tmp_path / "a.lfproj")
