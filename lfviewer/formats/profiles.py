"""Colours that a file describes by an ICC profile or a gamma, converted to sRGB."""

import struct
from collections.abc import Callable
from functools import cache, lru_cache, partial
from io import BytesIO

import cv2
import numpy as np
from PIL import Image, ImageCms

from lfviewer.pixels import linear_to_srgb, srgb_to_linear, to_float, to_integer

Conversion = Callable[[np.ndarray], np.ndarray]
"""From (height, width, 3) uint8 or uint16 pixels to sRGB ones of the same type."""

_PROBE_LEVELS = np.array([0, 4, 16, 48, 96, 160, 224, 255], np.uint8)
_COLOUR_SPACE, _DATE = slice(16, 20), slice(24, 36)  # in a profile's header

# Writers state 1/2.2 to mean sRGB.
_SRGB_GAMMAS = (0.44, 0.47)


def picture_in_srgb(picture: Image.Image) -> Image.Image:
    """An 8-bit picture converted from the profile that it carries, if any."""
    transform = _transform(picture.info.get("icc_profile") or b"", picture.mode)
    return transform.apply(picture) if transform else picture


@lru_cache(maxsize=8)
def profile_conversion(profile: bytes, is_grey: bool) -> Conversion | None:
    """None where the profile is sRGB or cannot be used."""
    mode = "L" if is_grey and profile[_COLOUR_SPACE] == b"GRAY" else "RGB"
    if not (transform := _transform(profile, mode)):
        return None

    def convert_bytes(pixels: np.ndarray) -> np.ndarray:
        return np.array(transform.apply(Image.fromarray(pixels[..., 0] if mode == "L" else pixels)))

    probe = np.stack(np.meshgrid(*[_PROBE_LEVELS] * 3), axis=-1).reshape(1, -1, 3)
    probe = probe[..., [0, 0, 0]] if mode == "L" else probe
    if cv2.absdiff(convert_bytes(probe), probe).max() <= 1:
        return None

    def convert(pixels: np.ndarray) -> np.ndarray:
        if pixels.dtype == np.uint8:
            return convert_bytes(pixels)
        if mode == "L":
            return _tone_table(profile, b"kTRC")[pixels]
        if _opened(profile).profile.is_matrix_shaper:
            return _apply_matrix_profile(profile, pixels)
        # ImageCms evaluates colour tables at 8 bits only, so the remainder is carried over.
        coarse = to_integer(pixels)
        change = to_float(convert_bytes(coarse)) - to_float(coarse)
        return to_integer(to_float(pixels) + change, np.uint16)

    return convert


def gamma_conversion(gamma: float) -> Conversion | None:
    """For samples that are linear light to the power `gamma`. None where that means sRGB."""
    if gamma <= 0 or _SRGB_GAMMAS[0] < gamma < _SRGB_GAMMAS[1]:
        return None
    return partial(_apply_gamma, gamma)


@lru_cache(maxsize=8)
def gamma_table(gamma: float, dtype: np.dtype) -> np.ndarray:
    """The sRGB level of each level of linear light to the power `gamma`."""
    top = np.iinfo(dtype.name).max
    return to_integer(linear_to_srgb((np.arange(top + 1) / top) ** (1 / gamma)), dtype)


def _apply_gamma(gamma: float, pixels: np.ndarray) -> np.ndarray:
    return gamma_table(gamma, pixels.dtype)[pixels]


def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    # Viewers ignore a profile that is damaged, or left over from before a conversion.
    if not profile:
        return None
    try:
        # Without its one-pixel cache, a transform can be shared by threads.
        return ImageCms.buildTransform(
            BytesIO(profile),
            _opened(srgb_profile()),
            mode,
            "RGBA" if mode == "RGBA" else "RGB",
            flags=ImageCms.Flags.NOCACHE,
        )
    except ImageCms.PyCMSError:
        return None


def _apply_matrix_profile(profile: bytes, pixels: np.ndarray) -> np.ndarray:
    """ImageCms has no 16-bit RGB mode, so its curves and its matrix are applied in turn."""
    curves, matrix = _curves_and_matrix(profile)
    linear = np.dstack([curve[pixels[..., channel]] for channel, curve in enumerate(curves)])
    return to_integer(linear_to_srgb(cv2.transform(linear, matrix)), np.uint16)


@lru_cache(maxsize=8)
def _curves_and_matrix(profile: bytes) -> tuple[list[np.ndarray], np.ndarray]:
    tables = (_tone_table(profile, tag) for tag in (b"rTRC", b"gTRC", b"bTRC"))
    matrix = np.linalg.solve(_colorants(srgb_profile()), _colorants(profile))
    return [srgb_to_linear(to_float(table)) for table in tables], matrix


def _colorants(profile: bytes) -> np.ndarray:
    """The matrix from linear RGB to XYZ."""
    opened = _opened(profile).profile
    primaries = (opened.red_colorant, opened.green_colorant, opened.blue_colorant)
    return np.transpose([primary[0] for primary in primaries if primary])


@lru_cache(maxsize=8)
def _tone_table(profile: bytes, tag: bytes) -> np.ndarray:
    """The 16-bit sRGB level of each 16-bit level under one of a profile's tone curves."""
    transform = ImageCms.buildTransform(
        _as_grey(profile, tag),
        _as_grey(srgb_profile(), b"rTRC"),
        "I;16",
        "I;16",
        flags=ImageCms.Flags.NOOPTIMIZE,
    )
    return np.array(transform.apply(Image.fromarray(np.arange(2**16, dtype=np.uint16)[None])))[0]


def _as_grey(profile: bytes, tag: bytes) -> ImageCms.ImageCmsProfile:
    """The grey profile with the tone curve `tag`. Grey is what ImageCms converts at 16 bits."""
    grey = bytearray(profile.replace(tag, b"kTRC", 1))
    if grey[_COLOUR_SPACE] != b"GRAY":
        grey = grey.replace(b"A2B", b"a2b")  # colour tables would take precedence over the curve
    grey[_COLOUR_SPACE] = b"GRAY"
    return _opened(bytes(grey))


def _opened(profile: bytes) -> ImageCms.ImageCmsProfile:
    return ImageCms.ImageCmsProfile(BytesIO(profile))


@cache
def srgb_profile() -> bytes:
    """With a fixed date, so that equal pictures make equal files."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    profile[_DATE] = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)
    return bytes(profile)
