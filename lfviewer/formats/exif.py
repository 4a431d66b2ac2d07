"""What the camera noted, read from and written as EXIF. Only the tags named here are carried."""

from contextlib import suppress
from datetime import datetime
from typing import IO, Any

from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import IFDRational

from lfviewer.lightfield import Capture

_CAMERA_TAGS = {"make": Tag.Make, "model": Tag.Model}
_SHOT_TAGS = {
    "lens_make": Tag.LensMake,
    "lens_model": Tag.LensModel,
    "exposure_s": Tag.ExposureTime,
    "iso": Tag.ISOSpeedRatings,
    "focal_length_mm": Tag.FocalLength,
    "f_number": Tag.FNumber,
}
_BLOCK_PREFIX = b"Exif\0\0"
_EXIF_VERSION, _SRGB = b"0232", 1


def parse_exif(source: bytes | IO[bytes]) -> Capture:
    """From an EXIF block, or from the stream of a TIFF. Damage gives an empty value."""
    exif = Image.Exif()
    try:
        if isinstance(source, bytes):
            exif.load(source)
        else:
            exif.load_from_fp(source)
        shot = exif.get_ifd(IFD.Exif)
        values = {name: exif.get(tag) for name, tag in _CAMERA_TAGS.items()}
    except Exception:  # Pillow's errors for damaged tags are of many kinds
        return Capture()
    values |= {name: shot.get(tag) for name, tag in _SHOT_TAGS.items()}
    firsts = {name: v[0] if v and isinstance(v, tuple) else v for name, v in values.items()}
    return Capture.of(taken=_taken(shot), **firsts)


def exif_block(capture: Capture) -> bytes:
    """As a JPEG, PNG or WebP holds it, or empty if nothing is known."""
    exif = _with_capture(Image.Exif(), capture)
    return exif.tobytes().removeprefix(_BLOCK_PREFIX) if exif else b""


def tagged_tiff(tiff: bytes, profile: bytes, capture: Capture) -> bytes:
    """`tiff` with a profile and EXIF. OpenCV writes neither, and Pillow no 16-bit colour."""
    tags = Image.Exif()
    tags.load(tiff)
    if profile:
        tags[Tag.InterColorProfile] = profile
    # An EXIF block is a TIFF without pixels, and Pillow moves the strips' offsets past its end.
    return _with_capture(tags, capture).tobytes().removeprefix(_BLOCK_PREFIX) + tiff


def _taken(shot: dict[int, Any]) -> datetime | None:
    when, zone = (
        str(shot.get(tag)).strip("\0 ") for tag in (Tag.DateTimeOriginal, Tag.OffsetTimeOriginal)
    )
    for text in (when + zone, when):
        with suppress(ValueError):
            return datetime.fromisoformat(text.replace(":", "-", 2))
    return None


def _with_capture(exif: Image.Exif, capture: Capture) -> Image.Exif:
    def known(tags: dict[str, Tag]) -> dict[int, Any]:
        values = {tag: getattr(capture, name) for name, tag in tags.items()}
        return {t: IFDRational(v) if isinstance(v, float) else v for t, v in values.items() if v}

    exif.update(known(_CAMERA_TAGS))
    shot = known(_SHOT_TAGS)
    if capture.taken:
        stamp = capture.taken.isoformat(" ", "seconds")
        shot[Tag.DateTimeOriginal] = stamp[:19].replace("-", ":")
        if capture.taken.tzinfo:
            shot[Tag.OffsetTimeOriginal] = stamp[19:25]
    if shot:
        exif[IFD.Exif] = shot | {Tag.ExifVersion: _EXIF_VERSION, Tag.ColorSpace: _SRGB}
    return exif
