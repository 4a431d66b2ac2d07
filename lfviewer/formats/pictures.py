"""Reading a light field that lies in a single picture."""

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats import eslf, mosaics
from lfviewer.formats.files import Entry, suffix
from lfviewer.formats.images import Header, read_header, read_image, read_pixels
from lfviewer.formats.limits import check_memory
from lfviewer.formats.record import KEY, parse_record
from lfviewer.formats.samples import looks_linear, unpack_views
from lfviewer.formats.stored import Stored


def declares_light_field(file: Entry) -> bool:
    """Whether a picture's name or header says that it holds a whole light field."""
    if _named_eslf(file) or mosaics.QUILT_NAME.search(file.stem):
        return True
    try:
        header = read_header(file)
    except FileError:
        return False
    return KEY in header.text or eslf.has_illum_size(header.shape)


def shows_light_field(file: Entry) -> bool:
    """Whether a picture's pixels are those of an ESLF or a mosaic."""
    try:
        picture = read_image(file)
    except FileError:
        return False
    return bool(_pitch(file, picture) or min(mosaics.find_tiles(picture) or (1,)) > 1)


def read_picture(file: Entry) -> Stored:
    header = read_header(file)
    check_memory(str(file), 3 * header.decoded_bytes)
    picture = read_pixels(file, header, alpha=True)
    if KEY in header.text:
        record = parse_record(header.text[KEY], file)
        # An editor may keep the record of a picture that it has resized or cropped.
        if picture.shape[:2] == tuple(np.multiply(record.grid, record.view_shape)):
            split = eslf.split_eslf if record.format == eslf.FORMAT else mosaics.split_mosaic
            return record.stored(unpack_views(file, split(picture, record.grid)).views)
    if quilt := mosaics.QUILT_NAME.search(file.stem):
        grid = int(quilt[2]), int(quilt[1])
        if grid[0] > picture.shape[0] or grid[1] > picture.shape[1]:
            raise FileError(str(file), "has fewer pixels than its name gives it tiles")
        return Stored(unpack_views(file, mosaics.split_quilt(picture, grid)), "quilt")
    return _read_unrecorded(file, header, picture)


def _read_unrecorded(file: Entry, header: Header, picture: np.ndarray) -> Stored:
    # Tiles come first: the seams between small ones have a rhythm too.
    if not _named_eslf(file) and (tiles := mosaics.find_tiles(picture)):
        samples = mosaics.split_mosaic(picture, tiles)
        return Stored(unpack_views(file, samples, header.linear), mosaics.FORMAT)
    if pitch := _pitch(file, picture):
        samples = eslf.split_eslf(picture, pitch)
        from_lytro = set(pitch) <= set(eslf.LYTRO_PITCHES) and (
            header.has_alpha or eslf.has_illum_size(header.shape)
        )
        linear = header.linear or (from_lytro and looks_linear(samples))
        return Stored(unpack_views(file, samples, linear), eslf.FORMAT + ", linear" * linear)
    raise FileError(
        str(file), "is an ordinary picture: it is no mosaic or ESLF, and no views lie beside it"
    )


def _pitch(file: Entry, picture: np.ndarray) -> tuple[int, int] | None:
    """A strongly compressed JPEG's own blocks look like lenslets, so there the name must agree."""
    pitch = eslf.find_pitch(picture)
    blocky = suffix(file) in (".jpg", ".jpeg") and "eslf" not in file.stem.lower()
    return None if pitch and blocky and any(n % eslf.JPEG_RHYTHM == 0 for n in pitch) else pitch


def _named_eslf(file: Entry) -> bool:
    return file.stem.lower().endswith("eslf")
