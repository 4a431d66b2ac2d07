"""Writing a view folder without harming anything else that lies in it."""

from pathlib import Path

import numpy as np

from lfviewer.errors import FileError, OutputExistsError
from lfviewer.formats.files import children
from lfviewer.formats.folders import FORMAT, read_folder_record
from lfviewer.formats.hci import TRUTH_NAME
from lfviewer.formats.images import encode_image
from lfviewer.formats.naming import view_sets
from lfviewer.formats.pfm import write_pfm
from lfviewer.formats.record import FILE_NAME, record_text, view_name
from lfviewer.jobs import Job, in_threads
from lfviewer.lightfield import LightField
from lfviewer.outputs import atomic_output, draft_within, replace_files


def check_folder(lf: LightField, folder: Path) -> None:
    """Refuse a folder in which the new views would overwrite or hide someone else's files."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise FileError(folder, "is a file, not a folder")
    own = _own_names(folder)
    foreign = [entry for entry in children(folder) if entry.name not in own]
    wanted = {view_name(*view) for view in np.ndindex(lf.grid)} | {TRUTH_NAME}
    in_the_way = [entry for entry in foreign if entry.name.lower() in wanted]
    if not own:
        in_the_way += [views.files[0] for views in view_sets(foreign) if views.is_convincing]
    if in_the_way:
        raise FileError(
            folder,
            f"holds files that lfviewer did not write, such as {in_the_way[0].name}, "
            "and never replaces: choose another folder",
        )


def write_folder(lf: LightField, folder: Path, overwrite: bool) -> Job[None]:
    if not folder.exists():
        with atomic_output(folder, folder=True) as draft:
            yield from _write_files(lf, draft)
        return
    with draft_within(folder) as draft:
        yield from _write_files(lf, draft)
        check_folder(lf, folder)
        own, names = _own_names(folder), [file.name for file in draft.iterdir()]
        if own and not overwrite:
            raise OutputExistsError(folder)
        # The record comes first and goes last, so that no view of ours is ever unlisted.
        replace_files(draft, sorted(own, key=FILE_NAME.__eq__), sorted(names, key=FILE_NAME.__ne__))


def _write_files(lf: LightField, draft: Path) -> Job[None]:
    # Dark views are kept as they are. Only missing ones, which are all zero, get no file.
    views = [view for view in np.ndindex(lf.grid) if lf.valid[view] or lf.views[view].any()]

    def write(index: int) -> None:
        file = draft / view_name(*views[index])
        file.write_bytes(encode_image(file, lf.views[views[index]]))

    yield from in_threads("Writing views", write, range(len(views)))
    if lf.ground_truth is not None:
        write_pfm(draft / TRUTH_NAME, lf.ground_truth)
    names = sorted(file.name for file in draft.iterdir())
    (draft / FILE_NAME).write_text(record_text(lf, FORMAT, names), "utf-8")


def _own_names(folder: Path) -> set[str]:
    """The files in `folder` that an earlier save wrote."""
    record = read_folder_record(folder)
    listed = record.files | {FILE_NAME} if record else set()
    return {entry.name for entry in children(folder) if entry.name in listed and entry.is_file()}
