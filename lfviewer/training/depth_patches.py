"""Small light fields to train EPINET on: parts of the examples, as many cameras would give them."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import cv2
import numpy as np

from lfviewer.depth.stacks import SLOTS, ViewSelection, choose_selection
from lfviewer.geometry.resampling import shifted_window
from lfviewer.geometry.tiles import Window
from lfviewer.geometry.warping import Step, warp_view
from lfviewer.pixels import LUMA, to_float
from lfviewer.scenes.generator import log_uniform
from lfviewer.training import augment
from lfviewer.training.augment import Noise
from lfviewer.training.examples import STAR, Example

Source = Literal["renderer", "lenslets", "cameras"]

# Grids cut from EPINET's 33 views: the steps along each axis, the spacings, and their share.
_GRIDS = (
    (range(-4, 5), range(-4, 5), (1,), 0.59),
    (range(-4, 5), range(-4, 1), (1,), 0.01),
    (range(-4, 1), range(-4, 1), (1,), 0.02),
    (range(-3, 4), range(-3, 4), (1,), 0.02),
    (range(-2, 3), range(-2, 3), (1, 2), 0.05),
    (range(-2, 2), range(-2, 2), (1, 2), 0.015),
    (range(-1, 2), range(-1, 2), (1, 2, 4), 0.05),
    (range(-1, 1), range(-1, 1), (1, 2, 4), 0.025),
    ((0,), range(-4, 5), (1,), 0.025),
    (range(-4, 5), (0,), (1,), 0.01),
    ((0,), range(-2, 3), (1, 2), 0.05),
    ((0,), range(-1, 2), (1, 2, 4), 0.02),
    ((0,), range(-1, 1), (1, 2, 2, 4, 4, 4), 0.115),
)
_MARGIN = 16


@dataclass(frozen=True)
class Patch:
    """Grey `planes` and the reference's (3, H, W) `colour`. `truth`, in shears, covers `window`."""

    selection: ViewSelection
    planes: dict[Step, np.ndarray]
    colour: np.ndarray
    window: Window
    truth: np.ndarray
    span: tuple[float, float]
    """The whole scene's farthest and nearest shear."""


@cache
def grid_selection(grid: int = 0, spacing: int = 1) -> ViewSelection:
    """The views of one of the training grids. The first is 9×9, and the last a pair."""
    rows, cols, *_ = _GRIDS[grid]
    steps = {(row * spacing, col * spacing) for row in rows for col in cols}
    return choose_selection(steps & set(SLOTS), 1)


def random_patch(rng: np.random.Generator, example: Example, noise: Noise, side: int) -> Patch:
    grid = int(rng.choice(len(_GRIDS), p=[share for *_, share in _GRIDS]))
    selection = grid_selection(grid, int(rng.choice(_GRIDS[grid][2])))
    is_dense = len(set(selection.steps)) > 8
    shares = (0.58, 0.27, 0.15) if is_dense else (0.45, 0.05, 0.5)
    source = rng.choice(["renderer", "lenslets", "cameras"], p=shares)
    # Parallel cameras put the whole scene at a large disparity, and so partly out of frame.
    shift = int(rng.integers(-7, 8)) if not is_dense and rng.random() < 0.5 else 0
    if rng.random() < (0.25 if source == "lenslets" else 0.03):
        example = _poster(rng, example)
    return cut_patch(rng, example, noise, side, selection, source, shift)


def _poster(rng: np.random.Generator, example: Example) -> Example:
    """The scene's picture printed on a flat sheet, where outlines and shading say nothing."""
    picture = example["star"][STAR.index((0, 0))]
    slope = rng.normal(0, log_uniform(rng, 0.0002, 0.006), 2)
    y, x = np.indices(picture.shape, sparse=True)
    plane = (slope[0] * (y - y.mean()) + slope[1] * (x - x.mean())).astype(np.float32)
    plane += rng.uniform(-1.3, 1.3)
    # A plane's disparity changes too slowly to tell the centre's map from a view's.
    star = [warp_view(picture, step, -plane, cv2.INTER_CUBIC) for step in STAR]
    return {**example, "star": np.stack(star), "disparity": plane}


def random_corner(rng: np.random.Generator, truth: np.ndarray, side: int) -> np.ndarray:
    """Of a square within `truth`. Outlines are rare and hard, so it leans towards them."""

    def outlines(corner: np.ndarray) -> int:
        part = truth[corner[0] :, corner[1] :][:side, :side]
        return int((np.abs(part[1:, 1:] - part[:-1, :-1]) > 0.25).sum())

    tries = rng.integers(np.subtract(truth.shape, side - 1), size=(rng.integers(1, 4), 2))
    return max(tries, key=outlines)


def cut_patch(
    rng: np.random.Generator,
    example: Example,
    noise: Noise,
    side: int,
    selection: ViewSelection,
    source: Source,
    shift: int = 0,
) -> Patch:
    """A random part of `example`, turned at random, with `shift` added to its disparity."""
    symmetry = int(rng.integers(8))
    arrays = example["star"], example["centre"].transpose(2, 0, 1), example["disparity"]
    star, colour, truth = (augment.turned(array, symmetry) for array in arrays)
    by_step = {augment.turned_step(s, symmetry): view for s, view in zip(STAR, star, strict=True)}
    side, shape = min(side, min(truth.shape) // 16 * 16), np.array(truth.shape)
    truth = (truth + shift) / selection.shear_step
    corner = random_corner(rng, truth, side)
    room = np.minimum([corner, shape - side - corner], _MARGIN) // 2 * 2
    before, after = room * (rng.random((2, 2)) < (0.5 if shift else 0.9))
    start, size = corner - before, before + side + after

    steps = [(0, 0), *sorted(set(selection.steps))]
    views = [shifted_window(by_step[s], start + shift * np.array(s), size) for s in steps]
    colour = colour[:, start[0] :, start[1] :][:, : size[0], : size[1]]
    planes, colour = _photographed(
        rng, to_float(np.array(views)), to_float(colour.copy()), steps, noise, source
    )
    span = float(truth.min()), float(truth.max())
    truth = truth[corner[0] :, corner[1] :][:side, :side].copy()
    window = slice(int(before[0]), before[0] + side), slice(int(before[1]), before[1] + side)
    return Patch(selection, dict(zip(steps, planes, strict=True)), colour, window, truth, span)


def _photographed(
    rng: np.random.Generator,
    planes: np.ndarray,
    colour: np.ndarray,
    steps: list[Step],
    noise: Noise,
    source: Source,
) -> tuple[np.ndarray, np.ndarray]:
    """The grey views and the colours of the first, with the faults of their `source`."""
    shape, is_camera = planes.shape[1:], source != "renderer"
    exposure = log_uniform(rng, 0.3, 1.3) if rng.random() < 0.93 else rng.uniform(1.3, 2.5)
    chroma = (colour - planes[0]) * np.float32(exposure * rng.uniform(0, 1.6))
    planes *= np.float32(exposure)
    if is_camera:
        softness = log_uniform(rng, 0.5, 1.7) if source == "lenslets" else rng.uniform(0.2, 0.8)
        planes, chroma = (
            np.stack([cv2.GaussianBlur(plane, (7, 7), softness) for plane in stack])
            for stack in (planes, chroma)
        )
        planes *= augment.uneven_gain(rng, len(planes), shape)
    if source == "lenslets" and rng.random() < 0.75:
        planes = augment.cross_talk(rng, planes, steps)
    if source == "cameras" and rng.random() < 0.6:
        planes = augment.misaligned(rng, planes, 0)
    if rng.random() < 0.5:
        planes = np.maximum(planes + augment.reflections(rng, steps, shape), 0)

    deviation = log_uniform(rng, 0.002, 0.025) if is_camera else log_uniform(rng, 0.0006, 0.01)
    grain = int(rng.integers(3 if is_camera else 2))
    samples = noise.planes(rng, len(planes), shape, grain)
    if source == "lenslets":
        samples = augment.spread_over_views(rng, samples, steps)
    if rng.random() < 0.25:  # a pattern fixed to the sensor, or a renderer's repeated seed
        samples += noise.planes(rng, 1, shape, grain) * np.float32(rng.uniform(0, 0.8))
    if rng.random() < 0.5:
        samples *= np.sqrt(np.abs(planes[0]) / (planes[0].mean() + 1e-4))
    planes += samples * np.float32(deviation)
    chroma += noise.planes(rng, 3, shape, grain) * np.float32(deviation * rng.uniform(0, 1.5))
    planes.clip(0, 1, out=planes)
    if rng.random() < 0.15:
        quality = int(rng.integers(78, 98))
        planes = np.stack([augment.compressed(plane, quality) for plane in planes])
    elif rng.random() < 0.7:
        planes = np.rint(planes * 255) / 255
    chroma -= np.tensordot(LUMA, chroma, 1)
    return planes, (planes[0] + chroma).clip(0, 1)
