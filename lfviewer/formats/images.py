"""Picture files as RGB arrays of 8 or 16 bits."""

import re
import struct
import warnings
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import BmpImagePlugin, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, WebPImagePlugin
from PIL.ImageFile import ImageFile

from lfviewer.errors import FileError
from lfviewer.formats.files import Entry, read_bytes, reading, size_of
from lfviewer.formats.limits import MAX_PICTURE_PIXELS, check_expansion, check_memory
from lfviewer.outputs import atomic_output
from lfviewer.pixels import to_integer

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".ppm", ".pgm", ".pnm", ".webp")
_DEEP_SUFFIXES = (".png", ".tif", ".tiff", ".ppm", ".pnm")

# Pillow reads headers only, since it drops the low byte of 16-bit colour. Its classes are used
# directly because `Image.open` refuses pictures as large as an ordinary mosaic.
_HEADER_READERS: dict[bytes, type[ImageFile]] = {
    b"\x89P": PngImagePlugin.PngImageFile,
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
    b"II": TiffImagePlugin.TiffImageFile,
    b"MM": TiffImagePlugin.TiffImageFile,
    b"RI": WebPImagePlugin.WebPImageFile,
}
_NETPBM = re.compile(rb"P[2356]" + rb"(?:\s|#[^\n]*\n)+([1-9]\d{0,9})" * 3 + rb"\s")
_BAD_HEADER = "is damaged or cut short: its header cannot be read"
_PNG_DEPTH_AT = 24
_PNG_HEADER_END = 33

# A damaged file gets one message, ours.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")


@dataclass(frozen=True)
class Header:
    """`white` is the stored value of full brightness. A PNG may state `linear` and `text`."""

    shape: tuple[int, int]
    white: int
    has_alpha: bool = False
    is_grey: bool = False
    linear: bool = False
    text: dict[str, str] = field(default_factory=dict)

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.uint8 if self.white <= 255 else np.uint16)

    @property
    def decoded_bytes(self) -> int:
        return self.shape[0] * self.shape[1] * 3 * self.dtype.itemsize


def read_header(file: Entry) -> Header:
    """The size and depth of a picture, which is refused if it passes the limits."""
    with reading(file), file.open("rb") as stream:
        header = _parse_header(file, stream)
    height, width = header.shape
    if height * width > MAX_PICTURE_PIXELS:
        raise FileError(
            str(file), f"{width}×{height} passes the limit of {MAX_PICTURE_PIXELS:,} pixels"
        )
    check_expansion(str(file), size_of(file), header.decoded_bytes)
    return header


def read_image(path: str | Entry) -> np.ndarray:
    """(height, width, 3) RGB, uint8 or uint16."""
    file = path if isinstance(path, zipfile.Path) else Path(path)
    return read_pixels(file, read_header(file))


def read_pixels(file: Entry, header: Header, *, alpha: bool = False) -> np.ndarray:
    """`read_image` for a file whose header has been read. `alpha` keeps a fourth channel."""
    data = read_bytes(file)
    check_memory(str(file), header.decoded_bytes)
    if data.startswith(b"\x89PNG") and data.rfind(b"IEND") < 0:
        raise FileError(str(file), "is cut short: the end of the picture is missing")
    keep_alpha = alpha and header.has_alpha
    flags = cv2.IMREAD_UNCHANGED if keep_alpha else cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise FileError(str(file), "is damaged or cut short: its pixels cannot be decoded")
    if pixels.dtype not in (np.uint8, np.uint16):
        pixels = to_integer(np.nan_to_num(pixels), np.uint16)
    elif header.white != np.iinfo(pixels.dtype).max:
        cv2.multiply(pixels, (np.iinfo(pixels.dtype).max / header.white,) * 4, dst=pixels)
    swap = cv2.COLOR_BGRA2RGBA if pixels.shape[2] == 4 else cv2.COLOR_BGR2RGB
    return cv2.cvtColor(pixels, swap, dst=pixels)


def write_image(path: str | Path, pixels: np.ndarray, overwrite: bool = False) -> None:
    """Write RGB or grey pixels. Floats in 0..1 get 8 bits; uint16 keeps 16 where the format can."""
    encoded = encode_image(Path(path), pixels)
    with atomic_output(Path(path), overwrite=overwrite) as draft:
        draft.write_bytes(encoded)


def encode_image(path: Path, pixels: np.ndarray) -> bytes:
    """The contents of a picture file in the format that the suffix of `path` names."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise FileError(path, f"a picture's name must end in one of {', '.join(SUFFIXES)}")
    if pixels.dtype != np.uint16 or suffix not in _DEEP_SUFFIXES:
        pixels = to_integer(pixels)
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    done, encoded = cv2.imencode(suffix, pixels)
    if not done:
        height, width = pixels.shape[:2]
        raise FileError(path, f"{suffix} cannot hold this picture of {width}×{height} pixels")
    return encoded.tobytes()


def with_text(png: bytes, key: str, text: str) -> bytes:
    """`png` with a text chunk after its header. OpenCV writes none."""
    chunk = b"tEXt" + f"{key}\0{text}".encode("latin-1")
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return b"".join((png[:_PNG_HEADER_END], framed, memoryview(png)[_PNG_HEADER_END:]))


def _parse_header(file: Entry, stream: IO[bytes]) -> Header:
    start = stream.read(1024)
    if not start:
        raise FileError(str(file), "is empty")
    if netpbm := _NETPBM.match(start):
        width, height, white = map(int, netpbm.groups())
        return Header((height, width), white, is_grey=start[1] in b"25")
    if re.match(rb"P[2356]\s", start):
        raise FileError(str(file), _BAD_HEADER)
    if start[:2] not in _HEADER_READERS:
        raise FileError(str(file), "is not a PNG, JPEG, BMP, TIFF, PPM or WebP picture")
    stream.seek(0)
    try:
        picture = _HEADER_READERS[start[:2]](stream)
    except (SyntaxError, OSError, ValueError, TypeError, LookupError, struct.error) as error:
        raise FileError(str(file), _BAD_HEADER) from error
    bits = start[_PNG_DEPTH_AT] if picture.format == "PNG" else 8
    if isinstance(picture, TiffImagePlugin.TiffImageFile):
        bits = np.max(picture.tag_v2.get(TiffImagePlugin.BITSPERSAMPLE, 1))
    return Header(
        (picture.height, picture.width),
        65535 if bits > 8 else 255,
        picture.mode == "RGBA",
        picture.mode[0] in "IL",
        picture.info.get("gamma") == 1,
        {str(key): value for key, value in picture.info.items() if isinstance(value, str)},
    )
