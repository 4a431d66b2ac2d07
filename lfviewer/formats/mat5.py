"""The numeric arrays, texts and structs of MATLAB files older than version 7.3.

SciPy's reader trusts the type codes and lengths in a file, and a damaged one crashes the process.
"""

import struct
import zlib
from collections.abc import Iterator

import numpy as np

from lfviewer.formats.files import Entry, read_bytes
from lfviewer.formats.limits import check_expansion, check_memory

Named = tuple[str, np.ndarray]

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


def read_mat5(file: Entry) -> Iterator[Named]:
    """Each array with its name, which for the field of a struct is `struct/field`."""
    data = memoryview(read_bytes(file))
    order = "<" if data[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">"
    unpacked_bytes = 0
    for kind, body in _elements(data[_HEADER_BYTES:], order):
        if kind == _COMPRESSED:
            length = (
                8 + struct.unpack(f"{order}II", zlib.decompressobj().decompress(body[:1024], 8))[1]
            )
            unpacked_bytes += length
            check_expansion(str(file), len(data), unpacked_bytes)
            check_memory(str(file), 2 * length)
            # Room for one more byte lets zlib reach its checksum.
            unpacked = zlib.decompressobj().decompress(body, length + 1)
            [(kind, body)] = _elements(memoryview(unpacked), order)
        if kind == _MATRIX:
            yield from _arrays(body, order)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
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


def _arrays(matrix: memoryview, order: str, name: str = "") -> Iterator[Named]:
    parts = list(_elements(matrix, order))
    matlab_class = struct.unpack_from(f"{order}I", parts[0][1])[0] & 0xFF if parts else 0
    if matlab_class not in (_STRUCT, _TEXT, *_NUMERIC) or len(parts) < 4:
        return
    _, (_, sizes), (_, own_name), (kind, body), *rest = parts
    shape = np.frombuffer(sizes, f"{order}i4").tolist()
    name = name or _text(own_name)
    if matlab_class == _TEXT:
        yield name, np.array(_text(body))
    elif matlab_class in _NUMERIC:
        yield name, np.frombuffer(body, order + _NUMBERS[kind]).reshape(shape, order="F")
    elif set(shape) == {1}:
        (width,), (_, names) = struct.unpack(f"{order}i", body), rest[0]
        for index, (_, field) in enumerate(rest[1:]):
            field_name = _text(names[index * width : (index + 1) * width])
            yield from _arrays(field, order, f"{name}/{field_name}")


def _text(stored: memoryview) -> str:
    """The ASCII characters, which lie between zeros in 16-bit and in padded text."""
    return bytes(stored).replace(b"\0", b"").decode("ascii", "ignore")
