"""Every export, in one table from which the window's menu and panel and the commands are made.

Each job takes a light field or a pipeline, and returns the path that it wrote. Closed early, it
leaves nothing behind. This module imports no numpy, so that `--help` is instant.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from lfviewer.errors import InputError
from lfviewer.jobs import Job, Progress

Route = Literal["double-snake", "spiral", "circle"]
DepthKind = Literal["pfm", "png16", "colour", "rgbd", "ply"]
DisplayName = Literal["portrait", "go", "landscape"]
Kinds = Mapping[str, tuple[str, ...]]
"""Kinds of file by name, each with its endings. A kind with none is a folder."""


@dataclass(frozen=True)
class Summary(Progress):
    """Its `stage` describes the file, and the command prints it once that is written."""


@dataclass(frozen=True)
class Option:
    """A keyword of a job, and an option of its command.

    With a `label` the window has it too: a bool, a Literal, or a whole number within `limits`.
    """

    name: str
    kind: Any
    default: Any
    help: str
    metavar: str | None = None
    flag: str = ""
    label: str = ""
    limits: tuple[int, int] = (0, 0)


@dataclass(frozen=True, eq=False)
class Export:
    command: str
    """Empty for a further entry in the window, as `title` is for a command alone."""
    title: str
    tip: str
    job: str
    """As "module:function", within this package."""
    ending: str
    """Follows the light field's name in the name that the window suggests."""
    kinds: Kinds
    options: tuple[Option, ...] = ()
    controls: tuple[str, ...] = ()
    """The camera's controls that the command takes."""
    camera: Mapping[str, Any] = field(default_factory=dict)
    """Settings in place of the project's, unless the command gives them."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Keywords that this entry always passes."""
    compares: bool = False
    """Whether the job takes several light fields."""
    shows_views: bool = True
    rename: Callable[..., Path] = lambda path, **_: path
    group: str = "Camera"
    icon: str = "video"
    shortcut: str = ""

    def write_job(self, inputs: Any, path: Path, overwrite: bool, **options: Any) -> Job[Path]:
        job = resolve_name(f"{__name__}.{self.job}")
        return job(inputs, path, overwrite=overwrite, **self.fixed, **options)


class Display(NamedTuple):
    """`aspect` is the screen's width over its height, and `side` that of the square quilt."""

    columns: int
    rows: int
    side: int
    aspect: float


DISPLAYS: dict[DisplayName, Display] = {
    "portrait": Display(8, 6, 3360, 0.75),
    "go": Display(11, 6, 4092, 0.5625),
    "landscape": Display(7, 7, 5999, 1.777),
}


def quilt_path(path: str | Path, display: DisplayName = "portrait") -> Path:
    """`path` with the ending, such as `_qs8x6a0.75`, from which players learn the layout."""
    if display not in DISPLAYS:
        raise InputError(f"the display must be one of {', '.join(DISPLAYS)}, not {display!r}")
    path, layout = Path(path), DISPLAYS[display]
    stem = re.sub(r"_qs\d+x\d+a[\d.]+$", "", path.stem)
    return path.parent / f"{stem}_qs{layout.columns}x{layout.rows}a{layout.aspect}{path.suffix}"


_PNG = {"PNG": (".png",)}
_PICTURES = _PNG | {"JPEG": (".jpg", ".jpeg")}
_VIDEOS = {"H.264 video": (".mp4",), "Animated GIF": (".gif",)}
DEPTH_KINDS: dict[DepthKind, tuple[str, str, str, str, Kinds]] = {
    "pfm": ("Disparity as PFM", "Exact values", "depth", "_disparity.pfm", {"PFM": (".pfm",)}),
    "png16": ("Disparity as 16-bit PNG", "White is nearest", "depth", "_disparity.png", _PNG),
    "colour": ("Coloured Depth", "In the panel’s colours", "depth", "_depth.png", _PICTURES),
    "rgbd": ("RGB-D", "The picture beside its depth", "compare", "_rgbd.png", _PICTURES),
    "ply": ("Point Cloud", "One coloured point a pixel", "points", ".ply", {"PLY": (".ply",)}),
}

_LENS = ("scale", "aperture", "blades", "tilt", "depth_of_field", "linear_light")
_PAIR = tuple[float, float] | None
_SPAN = Option("span", _PAIR, None, "The first and last focus.  [default: far to near]", "FROM TO")
_FRAMES = Option("frames", int, 100, "The length of the loop.", label="Frames", limits=(2, 500))
_WEIGHTS = Option("weights", Path | None, None, "A network from `lfviewer train`.")
_FPS = Option("fps", float, 25, "Frames a second.", label="Rate", limits=(1, 50))

PICTURE = Export(
    "refocus",
    "Picture",
    "Write one refocused picture",
    "refocused:picture_job",
    "_picture.png",
    _PICTURES | {"TIFF": (".tif", ".tiff")},
    (
        Option("peaking", bool, False, "Colour the sharp edges."),
        Option("view", tuple[int, int] | None, None, "Write this view as it is.", "ROW COL"),
        _WEIGHTS,
    ),
    ("focus", "at", "engine", "viewpoint", "all_in_focus", *_LENS),
    icon="view",
    shortcut="Ctrl+Shift+E",
)
LIGHT_FIELD = Export(
    "convert",
    "Light Field",
    "Save all views: as a folder, NAME.npz, NAME.mat, NAME_eslf.png or a mosaic NAME.png",
    "targets:light_field_job",
    "_edited",
    {"Folder of views": (), "NumPy": (".npz",), "MATLAB": (".mat",), "Mosaic or ESLF": (".png",)},
    group="Light field",
    icon="uv-array",
)
FLICKER = Export(
    "video",
    "Flicker Check",
    "Film a walk through the views, to check for flicker",
    "flicker:flicker_video_job",
    "_flicker.mp4",
    _VIDEOS,
    (
        Option("route", Route, "double-snake", "The order of the views.", label="Path"),
        Option(
            "compensate",
            bool,
            False,
            "Cancel parallax, so that only flicker moves.",
            label="Compensate for parallax",
        ),
        Option(
            "labels",
            list[str] | None,
            None,
            "Once for each PATH.  [default: their names, if several]",
            flag="--label",
        ),
        Option("fps", float | None, None, "Views a second.  [default: by the grid]"),
    ),
    compares=True,
    group="Light field",
    shortcut="Ctrl+Shift+F",
)
_DEPTH = Export(
    "depth",
    "",
    "Estimate depth; write a map, RGB-D or a point cloud",
    "depthfiles:depth_file_job",
    "",
    {},
    (
        Option("kind", DepthKind | None, None, "What to write.  [default: by the ending]"),
        Option(
            "view", tuple[int, int] | None, None, "Whose depth.  [default: the centre]", "ROW COL"
        ),
        _WEIGHTS,
    ),
)

EXPORTS = (
    PICTURE,
    Export(
        "stack",
        "Focal Stack",
        "Write pictures from far to near: a folder, an MP4 or a GIF",
        "refocused:focal_stack_job",
        "_stack",
        {"Folder of pictures": (), **_VIDEOS},
        (_SPAN, Option("count", int, 12, "How many pictures.", label="Pictures", limits=(2, 100))),
        ("engine", "viewpoint", *_LENS),
        icon="stack",
    ),
    Export(
        "pull",
        "Focus Pull",
        "Film the focus moving through the scene and back",
        "refocused:focus_pull_job",
        "_pull.mp4",
        _VIDEOS,
        (_SPAN, _FRAMES, _FPS),
        ("engine", "viewpoint", *_LENS),
    ),
    Export(
        "look-around",
        "Look Around",
        "Film the viewpoint circling what is in focus",
        "refocused:look_around_job",
        "_around.mp4",
        _VIDEOS,
        (replace(_FRAMES, default=75), _FPS),
        ("focus", "at", "engine", *_LENS),
        camera={"aperture": 0.0},
    ),
    _DEPTH,
    *(
        Export(
            "",
            title,
            tip,
            _DEPTH.job,
            end,
            kinds,
            fixed={"kind": kind},
            shows_views=kind in ("rgbd", "ply"),
            group="Depth",
            icon=icon,
        )
        for kind, (title, tip, icon, end, kinds) in DEPTH_KINDS.items()
    ),
    LIGHT_FIELD,
    FLICKER,
    Export(
        "quilt",
        "Looking Glass Quilt",
        "Write views from left to right, with the focus on the screen’s plane",
        "quilt:quilt_job",
        "_quilt.png",
        _PICTURES,
        (Option("display", DisplayName, "portrait", "The Looking Glass model.", label="Display"),),
        ("focus",),
        rename=quilt_path,
        group="Light field",
        icon="st-array",
    ),
)
