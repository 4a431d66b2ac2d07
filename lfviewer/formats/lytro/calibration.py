"""Finding the white image that suits a picture."""

import re
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import cast

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats.files import Entry, children, reading, size_of, suffix
from lfviewer.formats.lytro.container import MAX_CHUNKS, Span, read_container
from lfviewer.formats.lytro.raw_picture import RawPicture, Sensor

_LEVELS_UP, _LEVELS_DOWN, _MAX_FOLDERS = 3, 3, 200
# Walking every folder above a picture would be slow, and makes macOS ask for permissions.
_LIKELY_NAME = re.compile(
    r"^cal$|caldata|calib|cameras?$|lytro|pair|unitdata|white|^sn-|^[ab]\d{6,}|^\d{10,11}$",
    re.IGNORECASE,
)
_WHITE_FILE = re.compile(r"mod_\d+\.(raw|txt)$", re.IGNORECASE)
_F01_ARCHIVE = re.compile(r"data\.c\.\d+", re.IGNORECASE)
_SAMPLED_ROWS = 32
_DIMMEST_WHITE = 0.05  # of the sensor's range


@dataclass(frozen=True)
class WhiteImage:
    """A picture of an evenly lit diffuser, taken at the factory."""

    name: str
    sensor: Sensor
    packed: bytes


def find_white_image(picture: RawPicture) -> tuple[WhiteImage | None, str]:
    """The embedded one, or the same camera's at the nearest zoom and focus.

    Without one, the text names any calibration nearby that is another camera's. Files nearby are
    not what the user asked for, so a damaged one is passed over.
    """
    if embedded := picture.embedded_white:
        picture.sensor.check_fits(embedded)
        return WhiteImage("embedded white image", picture.sensor, embedded.read()), ""
    folders = islice(_folders_near(picture.file), _MAX_FOLDERS)
    candidates = [found for folder in folders for found in _candidates(folder, picture)]
    own = [candidate for candidate in candidates if _same_camera(candidate, picture)]
    for best in sorted(own, key=lambda candidate: candidate.mismatch):
        with suppress(FileError):
            packed = best.pixels.read()
            if not _is_dark(best.sensor, packed):
                return WhiteImage(f"white image {best.name}", best.sensor, packed), ""
    if own or not candidates:
        return None, ""
    file, serial = candidates[0].pixels.file, candidates[0].serial
    return None, f"{file.name} is from another camera" + f", {serial}" * bool(serial)


@dataclass(frozen=True)
class _Candidate:
    name: str
    serial: str
    sensor: Sensor
    pixels: Span
    mismatch: tuple[float, ...]


def _same_camera(candidate: _Candidate, picture: RawPicture) -> bool:
    serials = {serial.upper() for serial in (candidate.serial, picture.serial) if serial}
    sensors = {(sensor.shape, sensor.tile) for sensor in (candidate.sensor, picture.sensor)}
    return len(serials) <= 1 and len(sensors) == 1


def _is_dark(sensor: Sensor, packed: bytes) -> bool:
    """An F01's MOD_0000 and MOD_0001 are dark frames, named like its white images."""
    height, width = sensor.shape
    band = np.frombuffer(packed, np.uint8).reshape(height, -1)[height // 4 * 2 :][:_SAMPLED_ROWS]
    mosaic = replace(sensor, shape=(_SAMPLED_ROWS, width)).unpack(band.tobytes())
    return bool(np.percentile(mosaic, 90) < _DIMMEST_WHITE * (sensor.white - sensor.black).max())


def _candidates(folder: Entry, picture: RawPicture) -> Iterator[_Candidate]:
    files = {name.upper(): span for name, span in _calibration_files(folder)}
    for name, description in files.items():
        pixels_name = name.removesuffix(".TXT") + ".RAW"
        if name.endswith(".TXT") and (found := _WHITE_FILE.search(pixels_name)):
            with suppress(FileError, KeyError):
                yield _described(found[0], description, files[pixels_name], picture)


def _described(name: str, description: Span, pixels: Span, picture: RawPicture) -> _Candidate:
    frame = description.read_metadata().part("master.picture.frameArray.0.frame")
    metadata, serial = frame.part("metadata"), frame.text("privateMetadata.camera.serialNumber")
    sensor = Sensor.described_by(metadata)
    sensor.check_fits(pixels)
    zoom, focus = (
        abs(metadata.number(key) - picture.metadata.number(key, default=0))
        for key in ("devices.lens.zoomStep", "devices.lens.focusStep")
    )
    # An F01 has two exposures for each setting, and the longer one has less noise.
    exposure = metadata.number("devices.shutter.frameExposureDuration", default=0)
    return _Candidate(name, serial, sensor, pixels, (zoom, focus, -exposure))


def _folders_near(file: Entry) -> Iterator[Entry]:
    """Nearest first: the folder of `file`, those above it, and likely ones below each."""
    came_from = file
    for level in range(_LEVELS_UP + 1):
        folder = cast(Entry, came_from.parent)
        yield folder
        for entry in _listing(folder):
            if entry.name != came_from.name and (level == 0 or _LIKELY_NAME.search(entry.name)):
                yield from _likely_folders(entry, _LEVELS_DOWN)
        came_from = folder


def _likely_folders(entry: Entry, levels: int) -> Iterator[Entry]:
    if not (inside := _listing(entry)):
        return
    yield entry
    for child in inside:
        if levels > 1 and _LIKELY_NAME.search(child.name):
            yield from _likely_folders(child, levels - 1)


def _listing(entry: Entry) -> list[Entry]:
    """Empty for a file, or a folder that cannot be read."""
    with suppress(FileError), reading(entry):
        if entry.is_dir():
            return children(entry)
    return []


def _calibration_files(folder: Entry) -> Iterator[tuple[str, Span]]:
    """Loose files and the members of archives. An F01 splits its set over several archives."""
    for file in _listing(folder):
        with suppress(FileError):
            if _WHITE_FILE.search(file.name):
                yield file.name, Span(file, 0, size_of(file))
            elif not isinstance(file, Path):
                continue  # In a zip, each member of an archive would mean unpacking all before it.
            elif _F01_ARCHIVE.fullmatch(file.name):
                yield from _container_members(file)
            elif suffix(file) == ".tar" and _LIKELY_NAME.search(file.stem):
                yield from _tar_members(file)


def _container_members(file: Entry) -> Iterator[tuple[str, Span]]:
    container = read_container(file)
    for member in container.table.parts("files"):
        if span := container.chunk(member, "dataRef"):
            yield member.text("name"), span


def _tar_members(file: Entry) -> Iterator[tuple[str, Span]]:
    with (
        reading(file),
        suppress(tarfile.TarError),
        file.open("rb") as stream,
        tarfile.open(fileobj=stream, mode="r:") as archive,
    ):
        for member in islice(archive, MAX_CHUNKS):
            yield f"{file.name}/{member.name}", Span(file, member.offset_data, member.size)
