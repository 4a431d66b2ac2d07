"""The named arrays in .npy, .npz, .h5 and .mat files, sized up before any is read."""

import math
import struct
import zipfile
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
from lfviewer.formats.mat5 import read_mat5

SUFFIXES = (".mat", ".h5", ".hdf5", ".npy", ".npz")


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
    yield {name: _held(array) for name, array in read_mat5(file)}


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
