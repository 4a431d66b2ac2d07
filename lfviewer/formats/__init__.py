"""Reading and writing light fields, whatever holds them."""

from lfviewer.formats.depth_maps import (
    StoredDisparity,
    fit_disparity,
    is_depth_file,
    photo_errors,
    read_disparity,
    scale_to,
)
from lfviewer.formats.opening import SeveralScenesError, fingerprint, load, load_job, thumbnail
from lfviewer.formats.orientation import (
    CHOSEN,
    describe_orientation,
    inside_out,
    reoriented,
    turn_grid,
    turn_in_place,
)
from lfviewer.formats.read_result import CentreView
from lfviewer.formats.saving import check_destination, protect_source, save, save_job
from lfviewer.formats.scene_check import NotALightFieldError
from lfviewer.formats.single_picture import QUILT_FORMAT

__all__ = [
    "CHOSEN",
    "QUILT_FORMAT",
    "CentreView",
    "NotALightFieldError",
    "SeveralScenesError",
    "StoredDisparity",
    "check_destination",
    "describe_orientation",
    "fingerprint",
    "fit_disparity",
    "inside_out",
    "is_depth_file",
    "load",
    "load_job",
    "photo_errors",
    "protect_source",
    "read_disparity",
    "reoriented",
    "save",
    "save_job",
    "scale_to",
    "thumbnail",
    "turn_grid",
    "turn_in_place",
]
