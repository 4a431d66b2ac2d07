"""The named arrays in .npy, .npz, .h5 and .mat files, sized up before any is read."""

import math
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats.files import Entry, read_bytes, reading, size_of
from lfviewer.formats.limits import check_expansion, check_memory

SUFFIXES = (".mat", ".h5", ".hdf5", ".npy", ".npz")

_Named = tuple[str, np.ndarray]

# MATLAB 5: the length of its header, and the codes of its elements, classes and number types.
_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_STRUCT, _TEXT, _NUMERIC = 2, 4, range(6, 16)
_NUMBERS = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}


@dataclass(frozen=True)
class Variable:
    """`read` gives the axes in the order of the program that wrote them."""

    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[], np.ndarray]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


Variables = dict[str, Variable]
"""By name; the fields of a group or struct are called `outer/inner`."""


@contextmanager
def open_variables(file: Entry) -> Iterator[tuple[str, Variables]]:
    """The kind of file, told from its contents, and what it holds."""
    with reading(file), _seekable(file) as stream:
        start = stream.read(16)
        stream.seek(0)
        if not start:
            raise FileError(str(file), "is empty")
        known = (kind for magic, kind in _KINDS.items() if start.startswith(magic))
        kind, reader = next(known, ("", None))
        if reader is None:
            raise FileError(str(file), "is not a MATLAB, HDF5 or NumPy file")
        try:
            with reader(file, stream) as variables:
                yield kind, variables
        except _DAMAGE as error:
            raise FileError(str(file), f"is damaged or cut short ({error})") from error


def read_checked(file: Entry, variable: Variable) -> np.ndarray:
    check_expansion(str(file), size_of(file), variable.nbytes)
    check_memory(str(file), variable.nbytes)
    return variable.read()


def read_text(file: Entry, variable: Variable) -> str:
    """The ASCII text in a variable. MATLAB 7.3 stores it as an array of character codes."""
    return _ascii(read_checked(file, variable).tobytes())


def _seekable(file: Entry) -> IO[bytes]:
    return BytesIO(read_bytes(file)) if isinstance(file, zipfile.Path) else file.open("rb")


def _npy_variable(open_stream: Callable[[], IO[bytes]]) -> Variable:
    formats = np.lib.format
    with open_stream() as stream:
        first_version = formats.read_magic(stream) == (1, 0)
        header = formats.read_array_header_1_0 if first_version else formats.read_array_header_2_0
        shape, _, dtype = header(stream)

    def read() -> np.ndarray:
        with open_stream() as stream:
            return formats.read_array(stream, allow_pickle=False)

    return Variable(shape, dtype, read)


@contextmanager
def _npy(file: Entry, _stream: IO[bytes]) -> Iterator[Variables]:
    yield {"array": _npy_variable(lambda: file.open("rb"))}


@contextmanager
def _npz(_file: Entry, stream: IO[bytes]) -> Iterator[Variables]:
    with zipfile.ZipFile(stream) as archive:
        names = (name for name in archive.namelist() if name.endswith(".npy"))
        yield {name[:-4]: _npy_variable(partial(archive.open, name)) for name in names}


@contextmanager
def _hdf5(_file: Entry, stream: IO[bytes], matlab: bool = False) -> Iterator[Variables]:
    import h5py

    variables = {}

    def add(name: str, item: Any) -> None:
        # External and virtual datasets would read other files than the one chosen.
        if isinstance(item, h5py.Dataset) and item.shape and not (item.external or item.is_virtual):
            shape = item.shape[::-1] if matlab else item.shape
            variables[name] = Variable(
                shape, item.dtype, lambda: item[()].T if matlab else item[()]
            )

    with h5py.File(stream) as root:
        variables.update({name: _held(np.asarray(value)) for name, value in root.attrs.items()})
        root.visititems(add)
        yield variables


@contextmanager
def _mat5(file: Entry, _stream: IO[bytes]) -> Iterator[Variables]:
    yield {name: _held(array) for name, array in _read_mat5(file)}


def _held(array: np.ndarray) -> Variable:
    return Variable(array.shape, array.dtype, lambda: array)


_KINDS: dict[bytes, tuple[str, Callable[..., AbstractContextManager[Variables]]]] = {
    b"\x93NUMPY": ("NumPy array", _npy),
    b"PK": ("NumPy archive", _npz),
    b"\x89HDF": ("HDF5 file", _hdf5),
    b"MATLAB 7.3": ("MATLAB file", partial(_hdf5, matlab=True)),
    b"MATLAB 5.0": ("MATLAB file", _mat5),
}

# What the readers raise on damaged files.
_DAMAGE = (OSError, ValueError, TypeError, LookupError, RuntimeError, struct.error, TokenError)


def _read_mat5(file: Entry) -> Iterator[_Named]:
    """The numeric arrays, texts and structs' fields of a MATLAB file older than version 7.3.

    SciPy's reader trusts the type codes and lengths in a file, and crashes on a damaged one.
    """
    data = memoryview(read_bytes(file))
    order = "<" if data[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">"
    unpacked_bytes = 0
    for kind, body in _mat5_elements(data[_HEADER_BYTES:], order):
        if kind == _COMPRESSED:
            length = (
                8 + struct.unpack(f"{order}II", zlib.decompressobj().decompress(body[:1024], 8))[1]
            )
            unpacked_bytes += length
            check_expansion(str(file), len(data), unpacked_bytes)
            check_memory(str(file), 2 * length)
            # Room for one more byte lets zlib reach its checksum.
            unpacked = zlib.decompressobj().decompress(body, length + 1)
            [(kind, body)] = _mat5_elements(memoryview(unpacked), order)
        if kind == _MATRIX:
            yield from _mat5_arrays(body, order)


def _mat5_elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type and the body of each element in a run of them."""
    at = 0
    while at < len(data):
        kind, length = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # a short body lies within the tag
            yield kind & 0xFFFF, data[at + 4 : at + 4 + min(kind >> 16, 4)]
            at += 8
            continue
        if at + 8 + length > len(data):
            raise EOFError("a variable is incomplete")
        yield kind, data[at + 8 : at + 8 + length]
        at += 8 + length + (0 if kind == _COMPRESSED else -length % 8)


def _mat5_arrays(matrix: memoryview, order: str, name: str = "") -> Iterator[_Named]:
    parts = list(_mat5_elements(matrix, order))
    matlab_class = struct.unpack_from(f"{order}I", parts[0][1])[0] & 0xFF if parts else 0
    if matlab_class not in (_STRUCT, _TEXT, *_NUMERIC) or len(parts) < 4:
        return
    _, (_, sizes), (_, own_name), (kind, body), *rest = parts
    shape = np.frombuffer(sizes, f"{order}i4").tolist()
    name = name or _ascii(own_name)
    if matlab_class == _TEXT:
        yield name, np.array(_ascii(body))
    elif matlab_class in _NUMERIC:
        yield name, np.frombuffer(body, order + _NUMBERS[kind]).reshape(shape, order="F")
    elif set(shape) == {1}:
        (width,), (_, names) = struct.unpack(f"{order}i", body), rest[0]
        for index, (_, field) in enumerate(rest[1:]):
            field_name = _ascii(names[index * width : (index + 1) * width])
            yield from _mat5_arrays(field, order, f"{name}/{field_name}")


def _ascii(stored: bytes | memoryview) -> str:
    """The ASCII characters, which lie between zeros in 16-bit and in padded text."""
    return bytes(stored).replace(b"\0", b"").decode("ascii", "ignore")
