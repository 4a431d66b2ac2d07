"""Raw pictures of the Lytro F01 and Illum cameras."""

from lfviewer.formats.lytro.decoding import decode_job, thumbnail
from lfviewer.formats.lytro.raw_picture import SUFFIXES, holds_light_field

__all__ = ["SUFFIXES", "decode_job", "holds_light_field", "thumbnail"]
