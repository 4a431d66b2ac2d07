"""Portable float maps, in which HCI stores disparity and depth."""

import re
import zipfile
from pathlib import Path

import numpy as np

from lfviewer.errors import FileError, InputError
from lfviewer.formats.files import Entry, read_bytes
from lfviewer.outputs import atomic_output

_GAP = rb"(?:\s|#[^\n]*\n)+"
_SIDE = _GAP + rb"(\d{1,9})"
_SCALE = _GAP + rb"([-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)"
_HEADER = re.compile(rb"P([fF])" + _SIDE + _SIDE + _SCALE + rb" *\r?\n")


def read_pfm(path: str | Entry) -> np.ndarray:
    """float32 (height, width), or (height, width, 3) from a colour file; top row first."""
    file = path if isinstance(path, zipfile.Path) else Path(path)
    data = read_bytes(file)
    header = _HEADER.match(data)
    if header is None:
        raise FileError(str(file), "is not a PFM file" if data else "is empty")
    width, height, scale = int(header[2]), int(header[3]), float(header[4])
    channels = 3 if header[1] == b"F" else 1
    count = height * width * channels
    if len(data) - header.end() < 4 * count:
        raise FileError(str(file), f"is cut short: it should hold {width}×{height} values")
    values = np.frombuffer(data, "<f4" if scale < 0 else ">f4", count, header.end())
    shape = (height, width, 3) if channels == 3 else (height, width)
    with np.errstate(over="ignore", invalid="ignore"):  # no-data markers stay absurd
        return values.reshape(shape)[::-1].astype(np.float32) * np.float32(abs(scale))


def write_pfm(path: str | Path, array: np.ndarray, overwrite: bool = False) -> None:
    if array.ndim != 2:
        raise InputError(f"a PFM map must be (height, width), not {array.shape}")
    height, width = array.shape
    with atomic_output(Path(path), overwrite=overwrite) as draft:
        draft.write_bytes(
            f"Pf\n{width} {height}\n-1\n".encode() + array[::-1].astype("<f4").tobytes()
        )
