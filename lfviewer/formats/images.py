"""Picture files as RGB arrays."""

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
from PIL.ExifTags import Base as Tag
from PIL.ImageFile import ImageFile

from lfviewer.errors import FileError
from lfviewer.formats.exif import exif_block, parse_exif, tagged_tiff
from lfviewer.formats.files import Entry, read_bytes, reading, size_of
from lfviewer.formats.levels import is_stored_type, rescale, white_level
from lfviewer.formats.limits import MAX_PICTURE_PIXELS, check_expansion, check_memory
from lfviewer.formats.profiles import Conversion, gamma_conversion, profile_conversion, srgb_profile
from lfviewer.lightfield import Capture
from lfviewer.outputs import atomic_output
from lfviewer.pixels import to_integer

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".ppm", ".pgm", ".pnm", ".webp")
_TIFF_SUFFIXES = (".tif", ".tiff")
_DEEP_SUFFIXES = (".png", *_TIFF_SUFFIXES, ".ppm", ".pnm")
_TAGGED_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")  # by OpenCV

# Pillow reads headers only, since it drops the low byte of 16-bit colour. Its classes are used
# directly because `Image.open` refuses pictures as large as an ordinary mosaic.
_HEADER_READERS: dict[bytes, type[ImageFile]] = {
    b"\x89P": PngImagePlugin.PngImageFile,
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
    b"RI": WebPImagePlugin.WebPImageFile,
}
_NETPBM = re.compile(rb"P[2356]" + rb"(?:\s|#[^\n]*\n)+([1-9]\d{0,9})" * 3 + rb"\s")
_BAD_HEADER = "is damaged or cut short: its header cannot be read"
_HEADER_DAMAGE = (
    SyntaxError,
    OSError,
    ValueError,
    TypeError,
    LookupError,
    OverflowError,
    struct.error,
)
_PNG_DEPTH_AT = 24
_PNG_HEADER_END = 33
_TIFF_GREYS, _TIFF_RGB = (0, 1), 2  # photometric interpretations
_SRGB_GAMMA = 1 / 2.2
_BAND_PIXELS = 2**19

# A damaged file gets one message, ours.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")


@dataclass(frozen=True)
class Header:
    """`white` is the stored value of full brightness. A PNG may state `gamma` and `text`.

    `wide_bytes` is the size of a TIFF's samples if they are floats, or signed or wide integers.
    `exif` is None in a TIFF, whose own tags hold it.
    """

    shape: tuple[int, int]
    white: int
    has_alpha: bool = False
    is_grey: bool = False
    profile: bytes = b""
    gamma: float = 0
    text: dict[str, str] = field(default_factory=dict)
    wide_bytes: int = 0
    exif: bytes | None = b""

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.uint8 if self.white <= 255 else np.uint16)

    @property
    def decoded_bytes(self) -> int:
        return self.shape[0] * self.shape[1] * 3 * (self.wide_bytes or self.dtype.itemsize)

    @property
    def conversion(self) -> Conversion | None:
        """What turns the colours into sRGB, if they are not."""
        if self.profile:
            return profile_conversion(self.profile, self.is_grey)
        return gamma_conversion(self.gamma)

    @property
    def is_full_range(self) -> bool:
        """Whether `to_srgb` settles the scale. Plain 16-bit samples may hold fewer bits."""
        return self.white != 65535 or bool(self.wide_bytes or self.conversion)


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


def read_capture(file: Entry, header: Header) -> Capture:
    if header.exif is not None:
        return parse_exif(header.exif)
    with reading(file), file.open("rb") as stream:
        return parse_exif(stream)


def read_image(path: str | Entry) -> np.ndarray:
    """(height, width, 3) sRGB, uint8 or uint16."""
    file = path if isinstance(path, zipfile.Path) else Path(path)
    header = read_header(file)
    return to_srgb(read_pixels(file, header), header)


def read_pixels(file: Entry, header: Header, *, alpha: bool = False) -> np.ndarray:
    """RGB samples with no colour conversion. `alpha` keeps a fourth channel."""
    data = read_bytes(file)
    check_memory(str(file), header.decoded_bytes)
    if data.startswith(b"\x89PNG") and data.rfind(b"IEND") < 0:
        raise FileError(str(file), "is cut short: the end of the picture is missing")
    keep_alpha = alpha and header.has_alpha
    # OpenCV cannot change the number of channels while it decodes floats.
    unchanged = keep_alpha or header.wide_bytes
    flags = cv2.IMREAD_UNCHANGED if unchanged else cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None and header.wide_bytes:
        cause = "is cut short, or its floats or wide integers are of a kind that cannot be decoded"
        raise FileError(str(file), cause)
    if pixels is None:
        raise FileError(str(file), "is damaged or cut short: its pixels cannot be decoded")
    if pixels.ndim == 2 or pixels.shape[2] < 3:
        pixels = np.atleast_3d(pixels)[..., :1].repeat(3, axis=2)
    if not is_stored_type(pixels.dtype):
        return pixels[..., [2, 1, 0, 3] if keep_alpha and pixels.shape[2] == 4 else [2, 1, 0]]
    if header.white != np.iinfo(pixels.dtype).max:
        cv2.multiply(pixels, (np.iinfo(pixels.dtype).max / header.white,) * 4, dst=pixels)
    swap = cv2.COLOR_BGRA2RGBA if pixels.shape[2] == 4 else cv2.COLOR_BGR2RGB
    return cv2.cvtColor(pixels, swap, dst=pixels)


def to_srgb(pixels: np.ndarray, header: Header, white: int | None = None) -> np.ndarray:
    """What `read_pixels` gave, which may be overwritten, as sRGB integers.

    `white` is the level of full brightness in floats and wide integers, if it is known.
    """
    if not is_stored_type(pixels.dtype):
        pixels = rescale(pixels, white or white_level(pixels[..., :3]))
    if convert := header.conversion:
        for band in np.array_split(
            pixels, min(len(pixels), 1 + pixels[..., 0].size // _BAND_PIXELS)
        ):
            band[..., :3] = convert(band[..., :3])
    return pixels


def write_image(
    path: str | Path, pixels: np.ndarray, overwrite: bool = False, capture: Capture | None = None
) -> None:
    """Write RGB or grey pixels. Floats in 0..1 get 8 bits; uint16 keeps 16 where the format can."""
    encoded = encode_image(Path(path), pixels, capture)
    with atomic_output(Path(path), overwrite=overwrite) as draft:
        draft.write_bytes(encoded)


def encode_image(path: Path, pixels: np.ndarray, capture: Capture | None = None) -> bytes:
    """The contents of a picture file in the format that the suffix of `path` names.

    Where the format has room, it holds `capture` as EXIF and, unless it is grey, an sRGB profile.
    """
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise FileError(path, f"a picture's name must end in one of {', '.join(SUFFIXES)}")
    if pixels.dtype != np.uint16 or suffix not in _DEEP_SUFFIXES:
        pixels = to_integer(pixels)
    profile, capture = b"", capture or Capture()
    if pixels.ndim == 3:
        pixels, profile = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), srgb_profile()
    blocks = {cv2.IMAGE_METADATA_ICCP: profile, cv2.IMAGE_METADATA_EXIF: exif_block(capture)}
    kinds = [kind for kind in blocks if blocks[kind] and suffix in _TAGGED_SUFFIXES]
    metadata = [np.frombuffer(blocks[kind], np.uint8) for kind in kinds]
    done, encoded = cv2.imencodeWithMetadata(suffix, pixels, kinds, metadata)
    if not done:
        height, width = pixels.shape[:2]
        raise FileError(path, f"{suffix} cannot hold this picture of {width}×{height} pixels")
    contents = encoded.tobytes()
    return tagged_tiff(contents, profile, capture) if suffix in _TIFF_SUFFIXES else contents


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
    is_tiff = start[:2] in (b"II", b"MM")
    if not is_tiff and start[:2] not in _HEADER_READERS:
        raise FileError(str(file), "is not a PNG, JPEG, BMP, TIFF, PPM or WebP picture")
    stream.seek(0)
    try:
        if is_tiff:
            return _tiff_header(stream, start)
        picture = _HEADER_READERS[start[:2]](stream)
    except _HEADER_DAMAGE as error:
        raise FileError(str(file), _BAD_HEADER) from error
    bits = start[_PNG_DEPTH_AT] if picture.format == "PNG" else 8
    exif = picture.info.get("exif")
    return Header(
        (picture.height, picture.width),
        65535 if bits > 8 else 255,
        picture.mode == "RGBA",
        picture.mode[0] in "IL",
        picture.info.get("icc_profile") or b"",
        _SRGB_GAMMA if "srgb" in picture.info else picture.info.get("gamma", 0),
        {str(key): value for key, value in picture.info.items() if isinstance(value, str)},
        exif=exif if isinstance(exif, bytes) else b"",
    )


def _tiff_header(stream: IO[bytes], start: bytes) -> Header:
    """From the tags, because Pillow opens no colour picture of floats."""
    is_big_tiff = 43 in start[2:4]
    tags = TiffImagePlugin.ImageFileDirectory_v2(start[: 16 if is_big_tiff else 8])
    stream.seek(tags.next)
    tags.load(stream)
    height, width = int(tags[Tag.ImageLength]), int(tags[Tag.ImageWidth])
    if min(height, width) < 1:
        raise ValueError("the picture has no pixels")
    bits = int(np.max(tags.get(Tag.BitsPerSample, 1)))
    is_wide = bits > 16 or np.max(tags.get(Tag.SampleFormat, 1)) > 1
    photometric, profile = (
        tags.get(Tag.PhotometricInterpretation, 0),
        tags.get(Tag.InterColorProfile),
    )
    return Header(
        (width, height) if tags.get(Tag.Orientation) in (5, 6, 7, 8) else (height, width),
        65535 if bits > 8 or is_wide else 255,
        photometric == _TIFF_RGB and tags.get(Tag.SamplesPerPixel) == 4,
        photometric in _TIFF_GREYS,
        profile if isinstance(profile, bytes) else b"",
        wide_bytes=-(-bits // 8) if is_wide else 0,
        exif=None,
    )
