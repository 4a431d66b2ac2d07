"""A raw picture: its sensor, its packed Bayer pixels and its metadata."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import cast

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats.files import Entry, children, suffix
from lfviewer.formats.lytro.container import Container, Metadata, Span, read_container

MIN_SIDE, MAX_SIDE = 256, 10_000

_CACHED_ROWS = 32
_PACKINGS = ((12, "big"), (10, "little"))
_TILES = {
    "r": (("r", "gr"), ("gb", "b")),
    "gr": (("gr", "r"), ("b", "gb")),
    "gb": (("gb", "b"), ("r", "gr")),
    "b": (("b", "gb"), ("gr", "r")),
}

SUFFIXES = (".lfp", ".lfr")

_RENDERINGS = {
    "refocusStack": "a focus stack",
    "edofParallax": "rendered viewpoints",
    "depthMap": "a depth map",
}
_MAX_SIBLINGS = 200


@dataclass(frozen=True, eq=False)
class Sensor:
    """`tile` names the colours of the top left 2×2 pixels. `black` and `white` are 2×2 too."""

    shape: tuple[int, int]
    bits: int
    tile: tuple[tuple[str, str], tuple[str, str]]
    black: np.ndarray
    white: np.ndarray

    @classmethod
    def described_by(cls, metadata: Metadata) -> "Sensor":
        height, width = (
            int(metadata.number(f"image.{side}", MIN_SIDE, MAX_SIDE))
            for side in ("height", "width")
        )
        raw = metadata.part("image.rawDetails", "image")
        bits = int(raw.number("pixelPacking.bitsPerPixel"))
        tile = _TILES.get(raw.text("mosaic.upperLeftPixel"))
        known_packing = (bits, raw.text("pixelPacking.endianness")) in _PACKINGS
        if not known_packing or tile is None or width % 4 or height % 2:
            raise FileError(metadata.file, "its pixels are not packed as an F01's or an Illum's")
        if max(height, width) > 2 * min(height, width):
            raise FileError(metadata.file, f"is damaged: no sensor has {width}×{height} pixels")
        full = 2**bits
        black = per_colour(tile, raw, "pixelFormat.black", 0, full / 4)
        white = per_colour(tile, raw, "pixelFormat.white", full / 2, full)
        return cls((height, width), bits, tile, black, white)

    @property
    def channels(self) -> np.ndarray:
        """The tile as 0 for red, 1 for green and 2 for blue."""
        return np.array([["rgb".index(name[0]) for name in row] for row in self.tile])

    def check_fits(self, pixels: Span) -> None:
        height, width = self.shape
        needed = height * width * self.bits // 8
        if pixels.length != needed:
            raise FileError(
                str(pixels.file),
                f"is damaged: {width}×{height} pixels take {needed:,} bytes, "
                f"and it holds {pixels.length:,}",
            )

    def unpack(self, packed: bytes) -> np.ndarray:
        """The uint16 Bayer mosaic, less the black level."""
        unpack_rows = _unpack_12_bits if self.bits == 12 else _unpack_10_bits
        rows = np.frombuffer(packed, np.uint8).reshape(self.shape[0], -1)
        mosaic = np.empty(self.shape, np.uint16)
        black = spread(self.black.astype(np.uint16), (_CACHED_ROWS, self.shape[1]))
        for top in range(0, len(rows), _CACHED_ROWS):
            band = mosaic[top : top + _CACHED_ROWS]
            unpack_rows(rows[top : top + _CACHED_ROWS].ravel(), band.ravel())
            np.maximum(band, black[: len(band)], out=band)
            band -= black[: len(band)]
        return mosaic


def per_colour(
    tile: tuple[tuple[str, str], ...], metadata: Metadata, key: str, low: float, high: float
) -> np.ndarray:
    """The numbers under `key` for r, gr, gb and b, laid out as the 2×2 `tile`."""
    values = [[metadata.number(f"{key}.{colour}", low, high) for colour in row] for row in tile]
    return np.array(values, np.float32)


def spread(tile: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """2×2 values repeated over a mosaic of `shape`."""
    return np.tile(tile, (shape[0] // 2, shape[1] // 2))


def _unpack_12_bits(packed: np.ndarray, pixels: np.ndarray) -> None:
    first, shared, last = (packed[start::3].astype(np.uint16) for start in range(3))
    pixels[0::2] = first << 4 | shared >> 4
    pixels[1::2] = (shared & 15) << 8 | last


def _unpack_10_bits(packed: np.ndarray, pixels: np.ndarray) -> None:
    low_pairs = packed[4::5].astype(np.uint16)
    for place in range(4):
        pixels[place::4] = packed[place::5].astype(np.uint16) << 2 | low_pairs >> 2 * place & 3


@dataclass(frozen=True)
class RawPicture:
    file: Entry
    metadata: Metadata
    sensor: Sensor
    serial: str
    pixels: Span
    embedded_white: Span | None

    @property
    def camera(self) -> str:
        return "F01" if self.sensor.bits == 12 else "Illum"

    @property
    def quarter_turns(self) -> int:
        """Anticlockwise turns that set the picture upright, from its EXIF orientation code."""
        code = int(self.metadata.number("image.orientation", default=1))
        return {8: 1, 3: 2, 6: 3}.get(code, 0)


def read_raw_picture(file: Entry) -> RawPicture:
    container = read_container(file)
    frame = _frame(container)
    pixels = container.chunk(frame, "imageRef")
    if pixels is None:
        raise FileError(str(file), _why_no_light_field(file, container))
    metadata = container.metadata(frame, "metadata")
    if metadata.value is None:
        raise FileError(str(file), "is cut short or damaged: its metadata is missing")
    sensor = Sensor.described_by(metadata)
    sensor.check_fits(pixels)
    return RawPicture(
        file,
        metadata,
        sensor,
        container.metadata(frame, "privateMetadata").text("camera.serialNumber"),
        pixels,
        container.chunk(frame, "modulationDataRef"),
    )


def holds_light_field(file: Entry) -> bool:
    """False for a focus stack or a depth map. A damaged file counts, and says why when opened."""
    try:
        container = read_container(file)
    except FileError:
        return True
    return container.chunk(_frame(container), "imageRef") is not None


def _frame(container: Container) -> Metadata:
    return container.table.part("picture.frameArray.0.frame", "frames.0.frame")


def _why_no_light_field(file: Entry, container: Container) -> str:
    table = container.table
    if table.parts("files"):
        return "holds a camera's calibration and no light field: open a picture that lies near it"
    renderings = table.parts("picture.accelerationArray") + table.parts("views.0.accelerations")
    if not renderings:
        return "holds no light field: its sensor picture is missing, or the file is cut short"
    kinds = {rendering.text("type").rpartition(".")[2] for rendering in renderings}
    held = " and ".join(words for kind, words in _RENDERINGS.items() if kind in kinds)
    return (
        f"holds only {held or 'rendered pictures'} and no light field: "
        f"open {_raw_source(file, _frame(container))}, the raw picture that it was made from"
    )


def _raw_source(file: Entry, frame: Metadata) -> str:
    """The file nearby that holds the sensor picture of `frame`, or else its customary name."""
    customary = re.sub(r"[-_](stk|dm)(?=\.\w+$)", "", file.name, flags=re.IGNORECASE)
    siblings = (other for other in children(cast(Entry, file.parent)) if suffix(other) in SUFFIXES)
    for other in islice(siblings, _MAX_SIBLINGS):
        with suppress(FileError):
            if read_container(other).chunk(frame, "imageRef"):
                return other.name
    return customary if customary != file.name else "the camera's own .lfp or .lfr"
