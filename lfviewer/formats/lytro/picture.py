"""What a raw picture's container holds, known from its headers and metadata."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import cast

from lfviewer.errors import FileError
from lfviewer.formats.files import Entry, children, suffix
from lfviewer.formats.lytro.container import Container, Span, read_container
from lfviewer.formats.lytro.metadata import Metadata
from lfviewer.formats.lytro.sensor import Sensor

SUFFIXES = (".lfp", ".lfr")

_RENDERINGS = {
    "refocusStack": "a focus stack",
    "edofParallax": "rendered viewpoints",
    "depthMap": "a depth map",
}
_MAX_SIBLINGS = 200


@dataclass(frozen=True)
class RawPicture:
    file: Entry
    metadata: Metadata
    metadata_hash: str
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


def read_picture(file: Entry) -> RawPicture:
    container = read_container(file)
    frame = _frame(container)
    pixels = container.chunk(frame, "imageRef")
    if pixels is None:
        raise FileError(str(file), _why_no_light_field(file, container))
    described = container.chunk(frame, "metadataRef")
    if described is None:
        raise FileError(str(file), "is cut short or damaged: its metadata is missing")
    metadata = described.read_metadata()
    sensor = Sensor.described_by(metadata)
    sensor.check_fits(pixels)
    private = container.chunk(frame, "privateMetadataRef")
    return RawPicture(
        file,
        metadata,
        described.reference,
        sensor,
        private.read_metadata().text("camera.serialNumber") if private else "",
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
