"""Each edit of a whole light field, against the usual library call in a loop over the views."""

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
from PIL import Image, ImageEnhance

from lfviewer.bench.figures import Figure, seconds
from lfviewer.editing.apply import apply_edits, edit_picture
from lfviewer.editing.edits import Edits, Tone, Zone
from lfviewer.geometry.warping import shift_view
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pipeline import Pipeline
from lfviewer.pixels import to_float, to_integer

_Loop = Callable[[LightField, ViewIndex], np.ndarray]

_TONE = Tone(exposure=0.5, temperature=0.2, contrast=0.2, saturation=0.3)
_ZERO_PLANE = 0.37


def measure(lf: LightField, device: str | None = None) -> Iterator[Figure]:
    disparity = finish(Pipeline.of(lf, lf.ground_truth, device).disparity_job()).disparity
    zones = (Zone(float(np.median(disparity)), float(disparity.max()), _TONE),)

    def figure(name: str, edits: Edits, baseline: str = "", loop: _Loop | None = None) -> Figure:
        ours = _milliseconds(partial(apply_edits, lf, edits, disparity))
        theirs = _milliseconds(partial(_every_view, lf, loop)) if loop else None
        return Figure(name, ours, "ms", baseline, theirs)

    yield figure("Tone and colour", Edits(tone=_TONE), "Pillow, in 8 bits", loop=_with_pillow)
    yield figure("Zero plane", Edits(zero_plane=_ZERO_PLANE), "bicubic warpAffine", loop=_shifted)
    yield figure("Quarter turn", Edits(quarter_turns=1), "numpy.rot90", loop=_turned)
    yield figure("Half size", Edits(scale=0.5))
    yield figure("Tone within a depth range", Edits(zones=zones))
    yield figure("Straightening", Edits(straighten=5))
    yield figure("Evening out", Edits(even_out=True))

    frame, edits = to_float(lf.views[lf.centre]), Edits(tone=_TONE, zones=zones)
    preview = partial(edit_picture, frame, lf, edits, disparity)
    yield Figure("Preview of a tone and a depth range", _milliseconds(preview), "ms")


def _milliseconds(work: Callable[[], object]) -> float:
    return 1000 * seconds(work, 0.3)


def _every_view(lf: LightField, edit: _Loop) -> np.ndarray:
    first = edit(lf, lf.centre)
    views = np.empty((*lf.grid, *first.shape), first.dtype)
    for view in np.ndindex(lf.grid):
        views[view] = edit(lf, view)
    return views


def _with_pillow(lf: LightField, view: ViewIndex) -> np.ndarray:
    picture = Image.fromarray(to_integer(lf.views[view])).point([*range(256)] * 3)
    return np.asarray(ImageEnhance.Color(picture).enhance(1 + _TONE.saturation))


def _shifted(lf: LightField, view: ViewIndex) -> np.ndarray:
    return shift_view(lf.views[view], lf.offset(view), _ZERO_PLANE, cv2.INTER_CUBIC)


def _turned(lf: LightField, view: ViewIndex) -> np.ndarray:
    return np.rot90(lf.views[view], -1)
