"""Training examples, from generated scenes or from the user's own light fields."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from lfviewer.cache import ArrayCache, content_key
from lfviewer.errors import InputError
from lfviewer.geometry.range import disparity_range
from lfviewer.geometry.warping import Offset, shift_view
from lfviewer.jobs import Job, Progress
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_float, to_grey, to_integer
from lfviewer.scenes.generator import log_uniform, random_stage

Example = dict[str, np.ndarray]
Maker = Callable[[np.random.Generator, Sequence[np.ndarray]], Example]

STAR = [(r, c) for r in range(-4, 5) for c in range(-4, 5) if r * c == 0 or abs(r) == abs(c)]
"""The 33 views of a 9×9 grid that EPINET reads: the central row, column and diagonals."""
SQUARE = [(r, c) for r in (-1, 0, 1) for c in (-1, 0, 1)]
"""The views that RefocusNet's patterns choose from, in units of their spacing."""
DENSE_APERTURE = [(r / 2, c / 2) for r in range(-8, 9) for c in range(-8, 9) if r * r + c * c <= 74]
"""The RefocusNet paper's 241 views, in steps of a 9×9 grid."""

_SHAPE = (160, 160)
_DEPTH_SHAPE = (208, 208)
_FOCUS_COUNT = 12
_RENDERED = ArrayCache("training-scenes", 20 * 2**30)
_GENERATOR_VERSION = "2"  # a change to the scenes must raise it, or cached ones are reused


def generated_examples_job(
    make: Maker, seeds: range, photos: Sequence[np.ndarray]
) -> Job[list[Example]]:
    """One example for each seed. They are cached, so that a resumed run starts at once."""
    recipe = content_key(make.__name__, _GENERATOR_VERSION, *photos)
    examples: list[Example] = []
    for seed in seeds:
        yield Progress("Rendering scenes", len(examples) / len(seeds))
        key = content_key(recipe, str(seed))
        example = _RENDERED.get(key)
        if example is None:
            example = make(np.random.default_rng(seed), photos)
            _RENDERED.put(key, example)
        examples.append(example)
    return examples


def depth_example(rng: np.random.Generator, photos: Sequence[np.ndarray]) -> Example:
    depth = log_uniform(rng, 1, 9)
    far = -depth * rng.uniform(0.25, 0.75)
    scene = random_stage(rng, _DEPTH_SHAPE, (far, far + depth), photos, hard=True)
    return _depth_arrays([scene.render(offset) for offset in STAR], scene.disparity)


def captured_depth_examples(lf: LightField) -> list[Example]:
    """Examples cut from a light field with ground truth."""
    if lf.ground_truth is None or not np.isfinite(lf.ground_truth).all():
        raise InputError("has no complete ground truth to train on")
    star = [_view_at(lf, offset) for offset in STAR]
    return [
        _depth_arrays([view[part] for view in star], lf.ground_truth[part]) for part in _parts(lf)
    ]


def _view_at(lf: LightField, offset: tuple[int, int]) -> np.ndarray:
    view = lf.centre[0] + offset[0], lf.centre[1] + offset[1]
    if view not in lf.valid_views():
        raise InputError(f"lacks the view at {offset} from its centre, which training needs")
    return lf.views[view]


def _parts(lf: LightField) -> list[tuple[slice, ...]]:
    """Windows of a generated scene's size that cover the picture."""
    if min(lf.view_shape) < _SHAPE[0]:
        raise InputError(f"is smaller than the {_SHAPE[1]}×{_SHAPE[0]} pixels that training needs")
    spans = [
        [slice(at, at + side) for at in np.linspace(0, size - side, -(-size // side), dtype=int)]
        for size, side in zip(lf.view_shape, _SHAPE, strict=True)
    ]
    return list(product(*spans))


def _depth_arrays(star: Sequence[np.ndarray], disparity: np.ndarray) -> Example:
    return {
        "star": np.stack([to_integer(to_grey(view), np.uint16) for view in star]),
        "centre": to_integer(star[STAR.index((0, 0))], np.uint16),
        "disparity": disparity.astype(np.float32),
    }


def refocus_example(rng: np.random.Generator, photos: Sequence[np.ndarray]) -> Example:
    depth = log_uniform(rng, 0.7, 7)
    far = -depth * rng.uniform(0.2, 0.8)
    scene = random_stage(rng, _SHAPE, (far, far + depth), photos)
    # Where half the aperture's radius is no whole step, the rhombus lies further out.
    spacing = 2.0 if rng.random() < 0.75 else rng.uniform(2, 2.7)
    square = [scene.render((r * spacing, c * spacing), samples=2) for r, c in SQUARE]
    aperture = {offset: scene.render(offset, samples=2) for offset in DENSE_APERTURE}
    return _refocus_arrays(square, spacing, aperture, _focuses(rng, scene.disparity))


def captured_refocus_examples(lf: LightField) -> list[Example]:
    """Examples cut from a dense light field, whose own full aperture is the target."""
    radius = lf.aperture_radius
    if radius < 2:
        raise InputError("has no dense grid of at least 5×5 views to train on")
    spacing, step = -(-radius // 2), radius / 4  # `step` is one of a 9×9 grid, in this one's
    square = [_view_at(lf, (row * spacing, col * spacing)) for row, col in SQUARE]
    offsets = [lf.offset(view) for view in lf.valid_views() if lf.disc(radius)[view]]
    aperture = {(row / step, col / step): _view_at(lf, (row, col)) for row, col in offsets}
    rng, depths = np.random.default_rng(0), np.linspace(*disparity_range(lf)) * step
    return [
        _refocus_arrays(
            [view[part] for view in square],
            spacing / step,
            {offset: to_float(view[part]) for offset, view in aperture.items()},
            _focuses(rng, depths),
        )
        for part in _parts(lf)
    ]


def _focuses(rng: np.random.Generator, disparity: np.ndarray) -> np.ndarray:
    """Half of them near a surface, as people focus, and half anywhere in the scene's depth."""
    half = _FOCUS_COUNT // 2
    near_surfaces = rng.choice(disparity.ravel(), half) + rng.normal(0, 0.2, half)
    anywhere = rng.uniform(disparity.min() - 0.3, disparity.max() + 0.3, half)
    return np.concatenate([near_surfaces, anywhere])


def _refocus_arrays(
    square: Sequence[np.ndarray],
    spacing: float,
    aperture: dict[Offset, np.ndarray],
    focuses: np.ndarray,
) -> Example:
    pictures = np.zeros((len(focuses), *square[0].shape), np.float32)
    for picture, focus in zip(pictures, focuses.tolist(), strict=True):
        for offset, view in aperture.items():
            picture += shift_view(view, offset, focus)
    return {
        "square": to_integer(np.stack(square), np.uint16),
        "spacing": np.array(spacing),
        "focuses": focuses,
        "pictures": to_integer(pictures / len(aperture), np.uint16),
    }
