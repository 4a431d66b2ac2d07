"""Reading and writing light fields, whatever holds them."""

from lfviewer.formats.opening import CentreView, SeveralScenesError, load, load_job, thumbnail
from lfviewer.formats.saving import check_destination, save, save_job

__all__ = [
    "CentreView",
    "SeveralScenesError",
    "check_destination",
    "load",
    "load_job",
    "save",
    "save_job",
    "thumbnail",
]
