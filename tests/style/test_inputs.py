import json
from dataclasses import asdict

import huggingface_hub
import numpy as np
import pytest
import torch
from PIL import Image, ImageCms
from safetensors.torch import save_file

import lfviewer
from lfviewer.errors import DownloadError, FileError, InputError
from lfviewer.scores import psnr
from lfviewer.style.objective import style_layers
from lfviewer.style.options import StyleOptions
from lfviewer.style.paintings import builtin_styles, load_painting
from lfviewer.style.studio import GENERATORS, paint
from lfviewer.style.vgg import VggFeatures, load_vgg

CPU = torch.device("cpu")
PAINTING = load_painting("meadow", 60)
GREY = PAINTING[..., 1]


def turned_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif


def with_clear_surround(pixels):
    padded = np.pad(np.dstack([pixels, np.full_like(GREY, 255)]), ((5, 9), (7, 0), (0, 0)))
    padded[:5, :, 0] = 255
    return Image.fromarray(padded)


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SAVED = {
    "cmyk.tif": (Image.fromarray(PAINTING).convert("CMYK"), {}, PAINTING),
    "turned.png": (Image.fromarray(np.rot90(PAINTING)), {"exif": turned_exif()}, PAINTING),
    "clear.png": (with_clear_surround(PAINTING), {"icc_profile": SRGB}, PAINTING),
    "grey.png": (Image.fromarray(GREY), {"icc_profile": SRGB}, np.dstack([GREY] * 3)),
    "deep grey.png": (Image.fromarray(GREY * np.uint16(257)), {}, np.dstack([GREY] * 3)),
    "misnamed é.jpg": (Image.fromarray(PAINTING), {"format": "PNG"}, PAINTING),
    "odd profile.png": (Image.fromarray(PAINTING), {"icc_profile": SRGB[:60]}, PAINTING),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_painting_loads_the_same_however_it_was_saved(name, tmp_path):
    picture, settings, expected = SAVED[name]
    picture.save(tmp_path / name, **settings)
    assert psnr(load_painting(tmp_path / name), expected) > 50


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (None, "does not exist"),
        (b"words", "not a picture"),
        (builtin_styles()["meadow"].read_bytes()[:9000], "cut short"),
    ],
    ids=["missing", "text", "cut"],
)
def test_a_bad_painting_is_named(contents, cause, tmp_path, tiny):
    if contents:
        (tmp_path / "bad.jpg").write_bytes(contents)
    with pytest.raises(FileError, match=f"bad.jpg: .*{cause}"):
        lfviewer.stylize(tiny, tmp_path / "bad.jpg")


def test_the_built_in_styles_are_what_the_studio_paints():
    assert set(builtin_styles()) == set(GENERATORS)
    assert psnr(load_painting("woodcut"), paint("woodcut")) > 28


@pytest.mark.parametrize(
    "bad",
    [
        {"method": "x"},
        {"quality": "x"},
        {"strength": float("nan")},
        {"stroke_size": 0},
        {"depth_range": (1, 0)},
        {"seed": -1},
        {"passes": 0},
    ],
    ids=str,
)
def test_bad_options_are_refused(bad):
    with pytest.raises(InputError, match=next(iter(bad)).replace("_", " ")):
        StyleOptions(**bad)


def test_options_survive_json():
    options = StyleOptions(depth_range=(0, 1.5), seed=3)
    assert StyleOptions(**json.loads(json.dumps(asdict(options)))) == options


def test_offline_the_message_says_what_to_do(tiny, tmp_path, monkeypatch):
    def unreachable(*_, **__):
        raise ConnectionError

    monkeypatch.setenv("LFVIEWER_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.HfFileSystem, "open", unreachable)
    with pytest.raises(DownloadError, match="--vgg-file"):
        lfviewer.stylize(tiny, "nocturne")


@pytest.mark.parametrize("save", [save_file, torch.save])
def test_vgg19_loads_from_a_file_with_torchvision_names(save, tmp_path, tiny):
    weights = {
        key: value.contiguous() for key, value in VggFeatures("vgg19", CPU).state_dict().items()
    }
    numbers = sorted({int(key.split(".")[1]) for key in weights})
    assert numbers == [0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28]
    save(weights | {"classifier.0.bias": torch.zeros(3)}, tmp_path / "vgg")
    vgg = load_vgg("vgg19", tmp_path / "vgg", CPU)
    assert torch.equal(vgg.features["28"].weight, weights["features.28.weight"])
    assert vgg(torch.zeros(1, 3, 32, 32), style_layers())[5, 1].shape == (1, 512, 2, 2)
    with pytest.raises(FileError, match="VGG16"):
        lfviewer.stylize(tiny, "nocturne", vgg_file=str(tmp_path / "vgg"))
    result = lfviewer.stylize(
        tiny, "nocturne", "independent", evaluations=1, vgg="vgg19", vgg_file=tmp_path / "vgg"
    )
    assert psnr(result.views[0, 0], tiny.views[0, 0]) < 25


def test_a_file_that_is_not_plain_weights_is_refused(tmp_path):
    torch.save({"features.0.weight": StyleOptions()}, tmp_path / "objects.pth")
    (tmp_path / "empty.pth").touch()
    for name in ("objects.pth", "empty.pth", "missing.pth"):
        with pytest.raises(FileError, match=name):
            load_vgg("vgg16", tmp_path / name, CPU)
