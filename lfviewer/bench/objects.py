"""Selecting, masks in other views, and removal."""

import math
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from lfviewer.bench.figures import Figure, seconds
from lfviewer.editing.edits import Tone
from lfviewer.editing.layers import Layer, Removal, Selection
from lfviewer.geometry.layered_scene import grid_reach
from lfviewer.geometry.masks import SurfaceMask
from lfviewer.geometry.resampling import resize
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pipeline import Pipeline
from lfviewer.pipeline.selecting import finder_job
from lfviewer.pixels import to_float, to_integer
from lfviewer.scenes.generator import random_stage
from lfviewer.selection.combining import Combine

_TONE = Tone(exposure=0.5, contrast=0.2, hue=40)
_FENCE_COLOUR, _BAR, _PITCH, _BORDER = np.array([60, 90, 50], np.uint8), 6, 48, 20
_SCENES, _SCENE_SHAPE, _LEAST_AREA = range(7000, 7008), (256, 256), 0.02


def measure(lf: LightField, device: str | None = None) -> Iterator[Figure]:
    pipeline, (height, width) = Pipeline.of(lf, device=device), lf.view_shape
    depth = finish(pipeline.disparity_job())
    finder = finish(finder_job(pipeline))
    nothing = np.zeros(lf.view_shape, np.float32)
    click = partial(finder.find, (width // 2, height // 2), None, nothing, Combine.ADD)
    yield Figure("A click" + ", with no model" * (not finder.encoded), 1000 * seconds(click), "ms")
    toned = Layer(_TONE, Selection.of(click()))
    in_all_views = partial(_views, lf, depth.disparity, toned)
    yield Figure("A tone on that object, in all views", 1000 * seconds(in_all_views), "ms")
    yield from fence_figures(lf, math.ceil(depth.span[1]) + 1, device)
    scores = np.array([one for seed in _SCENES for one in corner_scores(seed, device)]).mean(axis=0)
    yield Figure(
        "Generated objects' corner masks", scores[0], "IoU", "the centre's mask", scores[1]
    )


def fence_figures(lf: LightField, disparity: int, device: str | None = None) -> Iterator[Figure]:
    """A fence is drawn into every view, and removed with only its mask in the centre given."""
    y, x = np.indices(lf.view_shape)

    def fence(view: ViewIndex) -> np.ndarray:
        down, right = np.multiply(lf.offset(view), disparity)
        return ((x + right) % _PITCH < _BAR) | ((y + down) % _PITCH < _BAR)

    fenced = LightField(lf.views.copy(), lf.valid)
    for view in lf.valid_views():
        fenced.views[view][fence(view)] = to_integer(_FENCE_COLOUR, lf.views.dtype)
    estimate = finish(Pipeline.of(fenced, device=device).disparity_job()).disparity
    remove = partial(_views, fenced, estimate, Layer(Removal(), Selection.of(fence(lf.centre))))
    cleared, border = remove(), _BORDER if min(lf.view_shape) > 2 * _PITCH else 0
    inner = np.s_[border : len(y) - border, border : y.shape[1] - border]

    def inpainted(view: ViewIndex) -> np.ndarray:
        picture = to_integer(fenced.views[view])
        return cv2.inpaint(picture, fence(view).view(np.uint8), 3, cv2.INPAINT_TELEA)

    def score(picture: np.ndarray, view: ViewIndex) -> float:
        error = (to_float(picture) - to_float(lf.views[view]))[inner][fence(view)[inner]]
        return -10 * math.log10(np.mean(error**2) + 1e-12)

    outer = lf.nearest_valid(lf.centre[0], lf.centre[1] + 3)
    for name, view in (("the centre", lf.reference_view), ("three steps out", outer)):
        ours, theirs = score(cleared[view], view), score(inpainted(view), view)
        yield Figure(f"Behind a fence, {name}", ours, "dB", "Telea's inpainting", theirs)
    theirs = seconds(partial(inpainted, outer), 0.3) * int(lf.valid.sum())
    yield Figure("Removing it", seconds(remove, warm_up=False), "s", "that, in every view", theirs)


def corner_scores(seed: int, device: str | None = None) -> list[tuple[float, float]]:
    """For each object of a generated scene: its mask's IoU in the corners, moved and not."""
    stage = random_stage(np.random.default_rng(seed), _SCENE_SHAPE)
    steps = range(-4, 5)
    lf = LightField(np.array([[to_integer(stage.render((r, c))) for c in steps] for r in steps]))
    disparity = finish(Pipeline.of(lf, device=device).disparity_job()).disparity
    corners = [(row, col) for row in (-4, 4) for col in (-4, 4)]
    objects = {offset: stage.objects(offset) for offset in [(0, 0), *corners]}

    def truth(offset: tuple[int, int], number: int) -> np.ndarray:
        return resize((objects[offset] == number).astype(np.float32), _SCENE_SHAPE)

    def iou(mask: np.ndarray, offset: tuple[int, int], number: int) -> float:
        found, wanted = mask > 0.5, truth(offset, number) > 0.5
        return int((found & wanted).sum()) / max(int((found | wanted).sum()), 1)

    scores = []
    for number in set(objects[0, 0].ravel().tolist()) - {0}:
        if (centre := truth((0, 0), number)).mean() >= _LEAST_AREA:
            mask = SurfaceMask(centre, disparity, grid_reach(lf))
            pairs = [(iou(mask.seen_from(o), o, number), iou(centre, o, number)) for o in corners]
            scores.append(tuple(np.mean(pairs, axis=0).tolist()))
    return scores


def _views(lf: LightField, disparity: np.ndarray, layer: Layer) -> np.ndarray:
    return finish(Pipeline.of(lf, disparity).changed(layers=[layer]).views_job()).views
