"""Reading and writing light fields, whatever holds them."""

from lfviewer.formats.opening import SeveralScenesError, load, load_job, thumbnail
from lfviewer.formats.orientation import describe_orientation
from lfviewer.formats.saving import check_destination, protect_source, save, save_job
from lfviewer.formats.stored import CentreView

__all__ = [
    "CentreView",
    "SeveralScenesError",
    "check_destination",
    "describe_orientation",
    "load",
    "load_job",
    "protect_source",
    "save",
    "save_job",
    "thumbnail",
]
