"""Reading and writing light fields, whatever holds them."""

from lfviewer.formats.opening import SeveralScenesError, fingerprint, load, load_job, thumbnail
from lfviewer.formats.orientation import CHOSEN, describe_orientation, reoriented, turn_grid
from lfviewer.formats.saving import check_destination, protect_source, save, save_job
from lfviewer.formats.stored import CentreView

__all__ = [
    "CHOSEN",
    "CentreView",
    "SeveralScenesError",
    "check_destination",
    "describe_orientation",
    "fingerprint",
    "load",
    "load_job",
    "protect_source",
    "reoriented",
    "save",
    "save_job",
    "thumbnail",
    "turn_grid",
]
