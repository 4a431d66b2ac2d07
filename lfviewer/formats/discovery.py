"""Finding the light fields in a folder, and the one that a picture belongs to."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats import images, lytro, variables
from lfviewer.formats.depth_maps import declares_depth
from lfviewer.formats.files import Entry, contents, located, parent, size_of, suffix
from lfviewer.formats.folders import read_folder_record
from lfviewer.formats.grid_layout import GridLayout
from lfviewer.formats.naming import SIDECAR, ViewSet, name_pattern, view_sets
from lfviewer.formats.record import view_name
from lfviewer.formats.single_picture import declares_light_field, shows_light_field

# Enough for any data set; a home folder dropped by mistake must not take minutes.
_MAX_DEPTH = 4
_MAX_FOLDERS = 2000
_CLOSELY_SEARCHED = 4  # folders in which pictures with no telling name are decoded
_MAX_DECODED = 12
_MIN_WHOLE_FIELD_BYTES = 10_000


@dataclass(frozen=True)
class Scene:
    """`entry` opens this scene and no other. `views` is None if it is a single file."""

    entry: Entry
    views: ViewSet | None = None

    @property
    def path(self) -> Path:
        return Path(str(self.entry))


def find_scenes(folder: Entry) -> list[Scene]:
    """The folder's own light field, or else all that lie in and below it."""
    scenes: list[Scene] = []
    guesses: list[Scene] = []
    failures: list[FileError] = []
    folders = [(folder, 0)]
    for visited, (current, depth) in enumerate(islice(folders, _MAX_FOLDERS)):
        try:
            files, subfolders = contents(current)
            decode = visited < _CLOSELY_SEARCHED
            found = scenes_among(current, files, decode) or (_shown_scenes(files) if decode else [])
            sure = [scene for scene in found if _is_convincing(scene)]
        except FileError as failure:
            failures.append(failure)
            continue
        scenes += sure
        guesses += found if decode else []
        if depth < _MAX_DEPTH and not any(scene.views for scene in sure):
            folders += [(subfolder, depth + 1) for subfolder in subfolders]
    if failures and not scenes:
        raise failures[0]
    return _without_sidecars(scenes or _one_rendering(guesses))


def scenes_among(folder: Entry, files: list[Entry], decode: bool = True) -> list[Scene]:
    """The scenes that the files of one folder make up. With `decode`, pixels settle doubts."""
    if recorded := _recorded_views(folder, files):
        return [Scene(folder, recorded)]
    raws = [file for file in files if suffix(file) in lytro.SUFFIXES]
    raw_stems = {file.stem for file in raws}
    pictures = [f for f in files if suffix(f) in images.SUFFIXES and f.stem not in raw_stems]
    sets = view_sets(pictures)
    whole = [file for views in sets if _are_whole_fields(views, decode) for file in views.files]
    used = {file.name for views in sets for file in views.files}
    sets = [views for views in sets if not any(views.files[0] is file for file in whole)]
    if any(views.is_convincing for views in sets):
        sets = [views for views in sets if views.is_convincing]
        if not raws:
            return [Scene(folder if len(sets) == 1 else one.files[0], one) for one in sets]
    whole += [file for file in pictures if file.name not in used and declares_light_field(file)]
    packed = [file for file in files if suffix(file) in (*variables.SUFFIXES, ".zip")]
    packed = [file for file in packed if not declares_depth(file)]
    singles = [Scene(file) for file in raws + whole + packed]
    alone = len(sets) == 1 and not singles
    return singles + [Scene(folder if alone else views.files[0], views) for views in sets]


def _shown_scenes(files: list[Entry]) -> list[Scene]:
    """The pictures that neither name nor header marks, but whose pixels hold a light field."""
    pictures = [file for file in files if suffix(file) in images.SUFFIXES]
    if len(pictures) > _MAX_DECODED:
        return []
    return [Scene(file) for file in pictures if len(pictures) == 1 or shows_light_field(file)]


def scene_of(picture: Entry) -> Scene | None:
    """The scene that has `picture` as a view, or as a mask or map beside its views."""
    if declares_light_field(picture):
        return None
    folder = parent(picture)
    files, _ = contents(folder)
    scenes = [scene for scene in scenes_among(folder, files) if scene.views]
    for scene in scenes:
        if scene.views and any(file.stem == picture.stem for file in scene.views.files):
            return scene
    if len(scenes) == 1 and SIDECAR.search(picture.stem):
        return scenes[0]
    # Views that were passed over for a larger scene in the same folder.
    alike = [file for file in files if name_pattern(file.stem) == name_pattern(picture.stem)]
    return next((Scene(picture, views) for views in view_sets(alike) if views.is_convincing), None)


def _recorded_views(folder: Entry, files: list[Entry]) -> ViewSet | None:
    record = read_folder_record(folder)
    if record is None:
        return None
    by_name = {file.name: file for file in files}
    names = [view_name(row, col) for row, col in np.ndindex(record.grid)]
    slots = np.flatnonzero([name in by_name for name in names])
    if not record.valid.ravel()[slots].any():
        return None
    return ViewSet(
        [by_name[names[slot]] for slot in slots], GridLayout(record.grid, slots), record=record
    )


def _are_whole_fields(views: ViewSet, decode: bool) -> bool:
    """Whether numbered pictures hold a light field each."""
    first = views.files[0]
    return declares_light_field(first) or (
        decode and not views.is_convincing and shows_light_field(first)
    )


def _one_rendering(guesses: list[Scene]) -> list[Scene]:
    """Focus stacks are no choice to offer. Opening one of them explains what is missing."""
    others = [scene for scene in guesses if suffix(scene.entry) not in lytro.SUFFIXES]
    return others or guesses[:1]


def _is_convincing(scene: Scene) -> bool:
    if scene.views:
        return scene.views.is_convincing
    if suffix(scene.entry) in images.SUFFIXES:
        return declares_light_field(scene.entry)
    if suffix(scene.entry) in lytro.SUFFIXES:
        return lytro.holds_light_field(scene.entry)
    if suffix(scene.entry) == ".zip":
        return isinstance(scene.entry, Path) and _archive_holds_scenes(scene.entry)
    return size_of(scene.entry) >= _MIN_WHOLE_FIELD_BYTES


def _archive_holds_scenes(archive: Path) -> bool:
    try:
        with located(archive) as root:
            return any(map(_is_convincing, find_scenes(root)))
    except FileError:
        return False


def _without_sidecars(scenes: list[Scene]) -> list[Scene]:
    """Drop `depth/` beside `views/`. Among several scenes, one called "mask" is a scene too."""
    plain = Counter(one.path.parent for one in scenes if not SIDECAR.search(one.path.name))
    return [
        one for one in scenes if plain[one.path.parent] != 1 or not SIDECAR.search(one.path.name)
    ]
