"""Raw pictures of the Lytro F01 and Illum cameras."""

from lfviewer.formats.lytro.decoding import decode_job
from lfviewer.formats.lytro.picture import SUFFIXES, holds_light_field
from lfviewer.formats.lytro.preview import thumbnail

__all__ = ["SUFFIXES", "decode_job", "holds_light_field", "thumbnail"]
