"""What a project shows, with no window. As there, depth comes from the unedited source."""

from pathlib import Path

from lfviewer.editing.apply import apply_edits_job, edit_disparity
from lfviewer.editing.project import Project
from lfviewer.export.refocused import picture_job
from lfviewer.export.targets import checked_target
from lfviewer.focus.renderer import FocusRenderer, disparity_job
from lfviewer.formats import check_destination, images, save_job
from lfviewer.jobs import Job, portion
from lfviewer.lightfield import LightField


def render_job(
    project: Project,
    source: LightField,
    path: str | Path,
    *,
    views: bool = False,
    device: str | None = None,
    overwrite: bool = False,
) -> Job[None]:
    """Write the camera's picture if `path` names one, else or with `views` the light field."""
    is_picture = Path(path).suffix.lower() in images.SUFFIXES and not views
    if is_picture:
        checked_target(path, images.SUFFIXES, overwrite, source)
    else:
        check_destination(source, path, overwrite)
    lf = yield from portion(light_field_job(project, source, device), 0, 0.6)
    if not is_picture:
        return (yield from portion(save_job(lf, path, overwrite), 0.6, 1))
    camera, disparity = project.camera, None
    if FocusRenderer(lf, device).needs_depth([camera]):
        disparity = yield from portion(disparity_job(source, device=device), 0.6, 0.9)
        disparity = edit_disparity(disparity, source, project.edits)
    job = picture_job(lf, path, camera, disparity=disparity, device=device, overwrite=overwrite)
    yield from portion(job, 0.9, 1)


def light_field_job(
    project: Project, source: LightField, device: str | None = None
) -> Job[LightField]:
    """`source` as the project has edited and painted it. A stylisation is finished first."""
    painted = project.stylisation
    if painted is None:
        return (yield from apply_edits_job(source, project.edits, device=device))
    so_far = painted.light_field(source)
    if painted.finished[so_far.valid].all():
        return so_far

    from lfviewer.style.job import stylize_job

    disparity = yield from disparity_job(source, device=device)
    edited = yield from apply_edits_job(source, project.edits, disparity)
    disparity = edit_disparity(disparity, source, project.edits)
    resume = painted.views, painted.finished
    job = stylize_job(edited, painted.style, painted.options, disparity, device, resume=resume)
    return (yield from job)
