"""project.json: the stored form of a project, and the steps up from each earlier version.

These classes are the format. They stand apart from the live ones, so that a rename there cannot
break a user's file. A new key needs a default; after a release it also needs a new version.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lfviewer.editing.edits import Tone
from lfviewer.editing.layers import DepthCorrection, Removal
from lfviewer.errors import FileError

FORMAT = "lfviewer project"
VERSION = 2


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", from_attributes=True)


class Link(_Stored):
    """Another file's place, told twice so that either it or the project may move."""

    relative: str | None
    absolute: str


class StoredOrientation(_Stored):
    swap_axes: bool = False
    reverse_rows: bool = False
    reverse_columns: bool = False


class StoredTone(_Stored):
    exposure: float = 0
    temperature: float = 0
    tint: float = 0
    contrast: float = 0
    saturation: float = 0
    highlights: float = 0
    shadows: float = 0
    hue: float = 0
    fill: float = 0
    fill_colour: tuple[float, float, float] = (0.2, 0.45, 0.95)


class StoredRange(_Stored):
    far: float
    near: float
    softness: float = 0.1


class StoredSelection(_Stored):
    pixels: str
    feather: float = 0


class StoredZone(StoredRange):
    tone: StoredTone = StoredTone()


class StoredEdits(_Stored):
    even_out: bool = False
    quarter_turns: int = 0
    straighten: float = 0
    grid: tuple[int, int] | None = None
    grid_shift: tuple[int, int] = (0, 0)
    zero_plane: float = 0
    crop: tuple[float, float, float, float] = (0, 0, 1, 1)
    scale: float = 1
    tone: StoredTone = StoredTone()


class PaintedEdits(StoredEdits):
    zones: tuple[StoredZone, ...] = ()


class StoredCamera(_Stored):
    focus: float = 0
    engine: str = "refocusnet"
    aperture: float = 1
    blades: int = 0
    viewpoint: tuple[float, float] = (0, 0)
    tilt: tuple[float, float] = (0, 0)
    depth_of_field: float = 0
    all_in_focus: bool = False
    linear_light: bool = False
    scale: int = 1


class StoredSharpening(_Stored):
    amount: float = 0
    radius: float = 0.8
    masking: float = 0


class StoredOptions(_Stored):
    method: str = "centre-out"
    quality: str = "standard"
    strength: float = 1
    stroke_size: float = 1
    keep_colours: bool = False
    depth_range: tuple[float, float] | None = None
    seed: int = 0
    passes: int = 1
    evaluations: int | None = None
    vgg: str = "vgg16"
    vgg_file: str | None = None


class ToneEffect(StoredTone):
    kind: Literal["tone"] = "tone"


class RemovalEffect(_Stored):
    kind: Literal["removal"] = "removal"


class DepthEffect(_Stored):
    kind: Literal["depth"] = "depth"
    method: str = "shift"
    amount: float = 0


class PaintEffect(_Stored):
    kind: Literal["paint"] = "paint"
    style: Link | str
    options: StoredOptions
    made_with: PaintedEdits
    orientation: StoredOrientation | None
    views: str | None
    finished: list[tuple[int, int]]
    complete: bool = False


PLAIN_EFFECTS: dict[type, type[_Stored]] = {
    Tone: ToneEffect,
    Removal: RemovalEffect,
    DepthCorrection: DepthEffect,
}
"""The stored form of each effect that holds only numbers."""


class StoredLayer(_Stored):
    effect: Annotated[
        ToneEffect | PaintEffect | RemovalEffect | DepthEffect, Field(discriminator="kind")
    ]
    mask: StoredRange | StoredSelection | None = None
    opacity: float = 1
    keep_colours: bool = False
    visible: bool = True
    title: str = ""


class StoredProject(_Stored):
    """`depth`, a painting's `views` and a selection's `pixels` name members of the archive."""

    source: Link | None
    fingerprint: str | None = None
    orientation: StoredOrientation | None
    orientation_chosen: bool = False
    grid: tuple[int, int] | None = None
    depth: str | None = None
    layers: list[StoredLayer]
    edits: StoredEdits
    camera: StoredCamera
    sharpening: StoredSharpening = StoredSharpening()


def encode(stored: StoredProject) -> str:
    return json.dumps({"format": FORMAT, "version": VERSION, **stored.model_dump()}, indent=1)


def decode(text: bytes, path: Path) -> StoredProject:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is damaged ({error})") from error
    if not isinstance(fields, dict) or fields.pop("format", None) != FORMAT:
        raise FileError(path, "is not an lfviewer project")
    version = fields.pop("version", None)
    if not isinstance(version, int) or version < 1:
        raise FileError(path, "is damaged (it names no format version)")
    if version > VERSION:
        raise FileError(
            path,
            f"is a version {version} project, and this lfviewer reads up to version {VERSION}: "
            "update lfviewer to open it",
        )
    try:
        for earlier in range(version, VERSION):
            fields = _MIGRATIONS[earlier](fields)
        return StoredProject.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise FileError(path, f"is damaged ({where}: {first['msg']})") from error


class _Version1Painting(_Stored):
    style: Link | str
    options: StoredOptions
    edits: PaintedEdits
    finished: list[tuple[int, int]]


class _Version1(_Stored):
    source: Link | None
    orientation: StoredOrientation | None
    edits: PaintedEdits
    camera: StoredCamera
    stylisations: list[_Version1Painting]


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Zones and paintings become layers. The last painting made with the present edits shows."""
    old = _Version1.model_validate(fields)

    def in_effect(edits: PaintedEdits) -> PaintedEdits:
        zones = [zone for zone in edits.zones if zone.tone != StoredTone()]
        return edits.model_copy(update={"zones": zones})

    fitting = [one for one in old.stylisations if in_effect(one.edits) == in_effect(old.edits)]
    layers: list[dict[str, Any]] = [
        {"effect": {"kind": "tone", **vars(zone.tone)}, "mask": zone.model_dump(exclude={"tone"})}
        for zone in old.edits.zones
    ]
    for number, one in enumerate(old.stylisations):
        effect = one.model_dump(exclude={"edits"}) | {"kind": "paint", "made_with": one.edits}
        effect |= {"orientation": old.orientation, "views": f"stylisations/{number}.npy"}
        shown = bool(fitting) and one is fitting[-1]
        layers.append({"effect": effect, "opacity": min(one.options.strength, 1), "visible": shown})
    return old.model_dump(exclude={"stylisations": True, "edits": {"zones"}}) | {"layers": layers}


_MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {1: _from_version_1}
"""Each takes the fields of its version to the next one."""
