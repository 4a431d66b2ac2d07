"""The list of what can be exported."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from lfviewer.export import DepthKind
from lfviewer.gui.model.snapshot import Snapshot
from lfviewer.jobs import Job

Kinds = Mapping[str, tuple[str, ...]]
"""Kinds of file by name, each with its suffixes. A kind with none is a folder."""

_PNG = {"PNG": (".png",)}
_PICTURES = _PNG | {"JPEG": (".jpg", ".jpeg")}
_VIDEOS = {"H.264 video": (".mp4",), "Animated GIF": (".gif",)}


@dataclass(frozen=True)
class Export:
    title: str
    tip: str
    job: Callable[[Snapshot, Path], Job[Any]]
    ending: str
    """Follows the light field's name in the name that is suggested."""
    kinds: Kinds
    icon: str = "video"
    needs_depth: bool = False
    shortcut: str = ""


def _depth(title: str, tip: str, kind: DepthKind, ending: str, kinds: Kinds) -> Export:
    job = partial(Snapshot.depth_file, kind=kind)
    icon = {"rgbd": "compare", "ply": "points"}.get(kind, "depth")
    return Export(title, tip, job, ending, kinds, icon, needs_depth=True)


_PICTURE = Export(
    "Picture",
    "The refocused picture, or the view on show",
    Snapshot.picture,
    "_picture.png",
    _PICTURES | {"TIFF": (".tif", ".tiff")},
    "view",
    shortcut="Ctrl+Shift+E",
)
_STACK = Export(
    "Focal Stack",
    "Twelve pictures from far to near",
    Snapshot.focal_stack,
    "_stack",
    {"Folder of pictures": (), **_VIDEOS},
    "stack",
)
_PULL = Export("Focus Pull", "From far to near and back", Snapshot.focus_pull, "_pull.mp4", _VIDEOS)
_AROUND = Export(
    "Look Around",
    "A loop around the grid, all in focus",
    Snapshot.look_around,
    "_around.mp4",
    _VIDEOS,
    needs_depth=True,
)
_FIELD = Export(
    "Light Field",
    "All views as edited and painted, to open again",
    Snapshot.light_field,
    "_edited",
    {"Folder of views": (), "NumPy": (".npz",), "MATLAB": (".mat",), "Mosaic or ESLF": (".png",)},
    "uv-array",
)
FLICKER = Export(
    "Flicker Check",
    "A walk through the views, the original beside the result",
    Snapshot.flicker_video,
    "_flicker.mp4",
    _VIDEOS,
    shortcut="Ctrl+Shift+F",
)
QUILT = Export(
    "Looking Glass Quilt",
    "Views from left to right, with the focus on the screen’s plane",
    Snapshot.quilt,
    "_quilt.png",
    _PICTURES,
    "st-array",
    needs_depth=True,
)

GROUPS = {
    "Camera": [_PICTURE, _STACK, _PULL, _AROUND],
    "Depth": [
        _depth("Coloured Depth", "In the panel’s colours", "colour", "_depth.png", _PICTURES),
        _depth("Disparity as PFM", "Exact values", "pfm", "_disparity.pfm", {"PFM": (".pfm",)}),
        _depth("Disparity as 16-bit PNG", "White is nearest", "png16", "_disparity.png", _PNG),
        _depth("RGB-D", "The picture beside its depth", "rgbd", "_rgbd.png", _PICTURES),
        _depth("Point Cloud", "One coloured point a pixel", "ply", ".ply", {"PLY": (".ply",)}),
    ],
    "Light field": [_FIELD, FLICKER, QUILT],
}
