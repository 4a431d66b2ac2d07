"""From the pictures that a reader gives to a checked grid of views."""

from dataclasses import dataclass, replace

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats.grid_layout import GridLayout, fold
from lfviewer.formats.parallax import Parallax, fit_parallax
from lfviewer.formats.placement import best_layout, camera_positions, has_misplaced, with_slips
from lfviewer.formats.read_result import ReadResult
from lfviewer.formats.scene_check import find_fault, refusal, shows_several_scenes
from lfviewer.formats.thumbnails import lit_views
from lfviewer.formats.tracks import Tracker
from lfviewer.lightfield import LightField

# Tracking every view would take as long as decoding it. All are tracked only if these disagree.
_SAMPLE = 10
_SEQUENCE_SAMPLE = 18
_NEARLY = 1.4  # times the sample: so few more are all tracked
_MANY_VIEWS = 40
_INNER = 0.6  # the share of many views that is sampled: a lenslet camera's rim is distorted


@dataclass(frozen=True)
class Arranged:
    """A light field in its stored order, with the parallax measured in that order."""

    lf: LightField
    format: str
    parallax: Parallax | None = None


def arrange(source: str, read: ReadResult, grid: tuple[int, int] | None = None) -> Arranged:
    """Choose among the reader's layouts and check the result. A given `grid` is not checked."""
    layouts = read.layouts or [GridLayout.raster(read.lf.grid)]
    count = len(layouts[0].slots)
    stack = read.lf.views.reshape(-1, *read.lf.views.shape[2:])
    valid = read.lf.valid.ravel()[:count]
    layout, parallax = layouts[0], None
    if not read.certainty:
        lit = valid & lit_views(stack[:count])
        valid = lit if lit.any() else valid
        # An exposure bracket may have a single picture that is not dark.
        usable = valid if read.stated or valid.sum() > 2 else read.lf.valid.ravel()[:count]
        tracker = _sampled(stack, usable, layout, read.stated)
        layout, parallax, fault = _judged(tracker, usable, layouts, read.stated, grid)
        if fault:
            # The fault may be the tracker's, so it tries again with what the layout predicts.
            places = layout.places(np.arange(count))
            tracker.guide(places - places[tracker.origin])
            if not read.stated:
                _track_all(tracker, usable)
            layout, parallax, fault = _judged(tracker, usable, layouts, read.stated, grid)
        if fault:
            rows, cols = layout.grid[:: -1 if read.convention.swap_axes else 1]
            raise refusal(source, count, fault, (rows, cols))
    if grid and layout.grid != grid:
        raise FileError(source, f"its {count} pictures do not make a grid of {grid[0]}×{grid[1]}")
    indices = layout.indices()
    lf = replace(read.lf, views=fold(stack, layout), valid=valid[indices] & (indices >= 0))
    return Arranged(lf, layout.format or read.format, parallax)


def _judged(
    tracker: Tracker,
    usable: np.ndarray,
    layouts: list[GridLayout],
    stated: bool,
    grid: tuple[int, int] | None,
) -> tuple[GridLayout, Parallax | None, str | None]:
    """The best layout, the parallax in it, and what the check finds wrong."""
    layout = _placed(tracker, usable, layouts, stated, grid)
    tracks = tracker.tracks.of(layout.slots >= 0)
    parallax = fit_parallax(tracks, layout.places(tracks.views))
    return layout, parallax, None if grid else find_fault(tracker, parallax, layout, stated)


def _sampled(stack: np.ndarray, usable: np.ndarray, layout: GridLayout, stated: bool) -> Tracker:
    """Tracks from the middle view into its neighbours and some others."""
    views = layout.from_middle(np.flatnonzero(usable))
    tracker = Tracker(stack, int(views[0]))
    size, rng = _SAMPLE if stated else _SEQUENCE_SAMPLE, np.random.default_rng(0)
    if len(views) < _NEARLY * size:
        sample = views
    elif stated:
        inner = views if len(views) < _MANY_VIEWS else views[: int(_INNER * len(views))]
        sample = np.append(views[:3], rng.permutation(inner[3:])[: size - 3])
    else:
        # A slip may lie anywhere, and displaces an end. Even intervals could fall in one column.
        parts = np.array_split(np.sort(views), size - 3)
        sample = np.array([*views[:3], views.min(), views.max(), *map(rng.choice, parts)])
    tracker.track(sample.tolist())
    tracker.bridge()
    if shows_several_scenes(tracker):
        _track_all(tracker, usable)
    return tracker


def _track_all(tracker: Tracker, usable: np.ndarray) -> None:
    if len(tracker.related) < usable.sum():
        tracker.track(np.flatnonzero(usable).tolist())
        tracker.bridge()
    tracker.add_enlarged()


def _placed(
    tracker: Tracker,
    usable: np.ndarray,
    layouts: list[GridLayout],
    stated: bool,
    grid: tuple[int, int] | None,
) -> GridLayout:
    fitting = [one for one in layouts if one.grid == grid] or layouts
    if (stated and len(fitting) == 1) or not (positions := camera_positions(tracker.tracks)):
        return fitting[0]
    swaps = not grid or grid[0] == grid[1]
    layout = best_layout(positions, fitting, swaps)
    if grid == layout.grid and layout.size == len(layout.slots):
        return fitting[0] if has_misplaced(positions, layout) else layout
    if stated:
        return layout
    if len(tracker.related) < usable.sum() and layout.size == layout.slots.max() + 1:
        positions = camera_positions(tracker.tracks.firm()) or positions
    if grid in (None, layout.grid) and not has_misplaced(positions, layout):
        return layout
    _track_all(tracker, usable)
    positions = camera_positions(tracker.tracks) or positions
    return with_slips(positions, best_layout(positions, fitting, swaps), grid)
