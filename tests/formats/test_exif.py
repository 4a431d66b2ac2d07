import io
import json
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import IFDRational

import lfviewer
from lfviewer.cli import main
from lfviewer.editing.edits import Edits, Tone
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import save_project
from lfviewer.export.refocused import focal_stack_job, picture_job
from lfviewer.focus.camera import Camera
from lfviewer.formats.exif import exif_block, parse_exif
from lfviewer.formats.images import read_capture, read_header, read_image, write_image
from lfviewer.formats.record import FILE_NAME
from lfviewer.jobs import finish
from lfviewer.lightfield import Capture
from lfviewer.pipeline import open_job
from tests.formats.helpers import interleaved, scene, write_views

# Outside pytest, lfviewer silences these itself.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL.TiffImagePlugin")

TAKEN = datetime(2015, 6, 7, 8, 9, 10, tzinfo=timezone(timedelta(hours=-7)))
CAPTURE = Capture(TAKEN, "Canon", "Canon EOS 5D", "Sigma", "35mm Art", 0.004, 320, 35.0, 2.8)
PRIVATE = b"Ada Owner", b"SN12345", b"WGS-84"


def cameras_exif():
    """As a camera writes it, with more than may be passed on."""
    owner, serial, datum = (text.decode() for text in PRIVATE)
    exif = Image.Exif()
    exif.update({Tag.Make: "Canon  ", Tag.Model: "Canon EOS 5D\0\0", Tag.Artist: owner})
    exif[IFD.GPSInfo] = {18: datum}
    exif[IFD.Exif] = {
        Tag.DateTimeOriginal: "2015:06:07 08:09:10",
        Tag.OffsetTimeOriginal: "-07:00",
        Tag.ExposureTime: IFDRational(1, 250),
        Tag.ISOSpeedRatings: (320, 0),
        Tag.FocalLength: IFDRational(35),
        Tag.FNumber: IFDRational(28, 10),
        Tag.LensMake: "Sigma",
        Tag.LensModel: "35mm Art",
        Tag.BodySerialNumber: serial,
        Tag.CameraOwnerName: owner,
    }
    return exif.tobytes()


def capture_in(file):
    return read_capture(file, read_header(file))


@pytest.fixture
def folder(tmp_path):
    write_views(tmp_path / "scene", scene())
    Image.fromarray(scene()[2, 2]).save(tmp_path / "scene/input_Cam012.png", exif=cameras_exif())
    return tmp_path / "scene"


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg", ".webp"])
def test_other_programs_find_the_profile_and_the_capture(tmp_path, suffix, dtype):
    write_image(tmp_path / f"a{suffix}", scene(dtype=dtype)[0, 0], capture=CAPTURE)
    with Image.open(tmp_path / f"a{suffix}") as picture:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(picture.info["icc_profile"]))
        camera, shot = dict(picture.getexif()), picture.getexif().get_ifd(IFD.Exif)
        assert abs(np.array(picture) - scene()[0, 0].astype(int)).mean() < (
            6 if suffix == ".jpg" else 1
        )
    assert "sRGB" in ImageCms.getProfileDescription(profile)
    assert (camera[Tag.Model], shot[Tag.ISOSpeedRatings]) == ("Canon EOS 5D", 320)
    assert shot[Tag.DateTimeOriginal] + shot[Tag.OffsetTimeOriginal] == "2015:06:07 08:09:10-07:00"
    assert (shot[Tag.ExposureTime].numerator, shot[Tag.ExposureTime].denominator) == (1, 250)
    assert capture_in(tmp_path / f"a{suffix}") == CAPTURE


@pytest.mark.parametrize("capture", [None, CAPTURE])
@pytest.mark.parametrize("shape", [(1, 1, 3), (301, 403, 3), (301, 403)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_tagged_pictures_read_back_bit_for_bit(tmp_path, suffix, dtype, shape, capture):
    pixels = np.random.default_rng(0).integers(np.iinfo(dtype).max + 1, size=shape, dtype=dtype)
    write_image(file := tmp_path / f"a{suffix}", pixels, capture=capture)
    expected = np.broadcast_to(np.atleast_3d(pixels), (*shape[:2], 3))
    assert_array_equal(read_image(file), expected, strict=True)
    assert bool(read_header(file).profile) == (len(shape) == 3)
    assert capture_in(file) == (capture or Capture())


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp"])
def test_an_eslf_gives_its_capture(tmp_path, suffix):
    file = tmp_path / f"a_eslf{suffix}"
    Image.fromarray(interleaved(scene())).save(file, exif=cameras_exif())
    assert lfviewer.load(file, grid=(5, 5)).capture == CAPTURE


def test_exports_of_an_edited_project_carry_the_capture_and_nothing_private(tmp_path, folder):
    edits, camera = Edits(quarter_turns=1, tone=Tone(exposure=0.5)), Camera(engine="all-views")
    project = replace(Project.of(lfviewer.load(folder)), edits=edits, camera=camera)
    save_project(project, tmp_path / "a.lfproj")
    pipeline = finish(open_job(tmp_path / "a.lfproj"))
    stack = finish(focal_stack_job(pipeline, tmp_path / "stack", span=(0, 1), count=2))
    for file in [finish(picture_job(pipeline, tmp_path / "a.jpg")), *stack.iterdir()]:
        assert capture_in(file) == CAPTURE
        assert not any(text in file.read_bytes() for text in PRIVATE)


@pytest.mark.parametrize("name", ["views", "a.png", "a_eslf.png", "a.npz", "a.mat"])
def test_a_saved_light_field_keeps_its_capture(tmp_path, folder, name):
    lfviewer.save(lfviewer.load(folder), tmp_path / name)
    assert lfviewer.load(tmp_path / name).capture == CAPTURE


@pytest.mark.parametrize("odd", [7, [1], {"cls": 1, "iso": "high", "taken": 3, "owner": "Ada"}])
def test_a_record_with_an_odd_capture_opens(tmp_path, folder, odd):
    lfviewer.save(lfviewer.load(folder), tmp_path / "views")
    record = tmp_path / "views" / FILE_NAME
    record.write_text(json.dumps(json.loads(record.read_text()) | {"capture": odd}))
    assert lfviewer.load(tmp_path / "views").capture == Capture()


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp"])
@pytest.mark.parametrize("block", [b"Exif\0\0junk", b"Exif\0\0II*\0\xff\xff\xff\xff"])
def test_a_picture_with_damaged_exif_opens(tmp_path, suffix, block):
    file = tmp_path / f"a_eslf{suffix}"
    Image.fromarray(interleaved(scene())).save(file, exif=block)
    assert lfviewer.load(file, grid=(5, 5)).capture == Capture()


@given(st.randoms(use_true_random=False))
def test_whatever_survives_damage_can_be_written(random):
    block = bytearray(cameras_exif())
    for _ in range(4):
        block[random.randrange(len(block))] = random.randrange(256)
    capture = parse_exif(bytes(block))
    assert parse_exif(exif_block(capture)).as_json().keys() == capture.as_json().keys()


@given(
    st.dictionaries(
        st.sampled_from(Capture.__match_args__),
        st.text() | st.floats() | st.floats(0, 100) | st.integers() | st.datetimes(),
    )
)
def test_any_values_make_a_capture_that_json_and_exif_can_hold(values):
    capture = Capture.of(**values)
    assert Capture.of(**json.loads(json.dumps(capture.as_json(), allow_nan=False))) == capture
    taken = capture.taken and capture.taken.replace(microsecond=0)
    found = parse_exif(exif_block(capture))
    for name, value in vars(replace(capture, taken=taken, view_f_number=None)).items():
        expected = pytest.approx(value, rel=1e-3) if isinstance(value, float) else value
        assert getattr(found, name) == expected


def test_info_shows_the_capture(folder, capsys):
    assert main(["info", str(folder)]) == 0
    assert capsys.readouterr().out.splitlines()[-3:] == [
        "Taken         2015-06-07 08:09:10 UTC-07:00, Canon EOS 5D",
        "Exposure      1/250 s, ISO 320",
        "Lens          Sigma 35mm Art, 35 mm, f/2.8",
    ]
    assert main(["info", str(folder), "--json"]) == 0
    assert Capture.of(**json.loads(capsys.readouterr().out)["capture"]) == CAPTURE
