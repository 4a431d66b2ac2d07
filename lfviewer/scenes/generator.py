"""Random scenes: walls, solids, drapes, foliage and wires, from richly textured to plain."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from lfviewer.lightfield import LightField
from lfviewer.pixels import to_integer
from lfviewer.scenes import shapes, textures
from lfviewer.scenes.rasteriser import Lamp, LitScene, Rig, Surface

Generator = np.random.Generator

_TEXTURES = 5
_HALF_FIELD = 0.3  # tangent of half the field of view
_WALL_DISTANCE = 2.0


def random_light_field(
    seed: int,
    grid: tuple[int, int] = (9, 9),
    shape: tuple[int, int] = (128, 128),
    span: tuple[float, float] | None = None,
) -> LightField:
    """A scene with ground truth, whose disparities fill `span` = (far, near)."""
    rows, cols = grid
    scene = random_stage(np.random.default_rng(seed), shape, span, reach=max(grid) // 2)
    views = np.empty((rows, cols, *shape, 3), np.uint8)
    for row, col in np.ndindex(grid):
        views[row, col] = to_integer(scene.render((row - rows // 2, col - cols // 2)))
    return LightField(views, ground_truth=scene.disparity)


def random_stage(
    rng: Generator,
    shape: tuple[int, int],
    span: tuple[float, float] | None = None,
    photos: Sequence[np.ndarray] = (),
    reach: float = 4,
    hard: bool = False,
) -> LitScene:
    """A scene that fills every view up to `reach` steps from the centre.

    A `hard` one may also hold what misleads matching: print, narrow gaps and a steep, shiny floor.
    """
    if span is None:
        depth = log_uniform(rng, 0.8, 6)
        far = -depth * rng.uniform(0.3, 0.7)
        span = (far, far + depth)
    focal_length = max(shape) / 2 / _HALF_FIELD
    rig = Rig(shape, focal_length, *span, softness=rng.uniform(0.1, 0.45))
    overscan = 1.1 + 3 * reach * max(map(abs, span)) / max(shape)

    # Textureless scenes train the networks to use shading and outlines alone.
    plain_share = rng.choice([0.1, 0.5, 1.0], p=[0.45, 0.3, 0.25])
    palette = [textures.random_texture(rng, photos) for _ in range(_TEXTURES)]
    if hard:
        palette = [textures.printed(rng) if rng.random() < 0.2 else other for other in palette]
    for index in np.flatnonzero(rng.random(_TEXTURES) < plain_share):
        palette[index] = textures.faded(palette[index], log_uniform(rng, 0.005, 0.25))
    if rng.random() < 0.3:  # objects of the wall's own colour
        palette = [
            texture * (palette[0].mean((0, 1)) / texture.mean((0, 1))) for texture in palette
        ]
    exposure = rng.uniform(0.2, 0.6) / np.mean(palette)

    walls = [_wall(rng, overscan, first=not index) for index in range(rng.integers(1, 4))]
    surfaces = [s for wall in walls for s in _with_material(rng, [wall], focal_length, solid=False)]
    for _ in range(round(log_uniform(rng, 3, 11))):
        build = _OBJECTS[rng.choice(len(_OBJECTS), p=[0.36, 0.14, 0.1, 0.1, 0.08, 0.14, 0.08])]
        surfaces += _with_material(rng, _placed(rng, build(rng)), focal_length, solid=True)
    if hard:
        surfaces = _hardened(rng, surfaces, overscan, focal_length)
    lamps, ambient = _lamps(rng, exposure), exposure * rng.uniform(0.03, 0.3)
    return LitScene(surfaces, palette, lamps, ambient, rig)


def _hardened(
    rng: Generator, surfaces: list[Surface], overscan: float, focal_length: float
) -> list[Surface]:
    if rng.random() < 0.2:  # large surfaces, with few outlines to go by
        walls = [surface for surface in surfaces if not surface.casts_shadow]
        surfaces = walls + surfaces[len(walls) :][: max(1, int(rng.integers(3)))]
    for build in (_slats, _shelf, _sculpture):
        if rng.random() < 0.3:
            parts = _placed(rng, build(rng), tilt=rng.choice([0.03, 0.5]))
            # Books and boxes differ from their neighbours; planks do not.
            for group in [[part] for part in parts] if build is _shelf else [parts]:
                surfaces += _with_material(rng, group, focal_length, solid=True)
    if rng.random() < 0.5:
        floor = _floor(rng, overscan)
        (surface,) = _with_material(rng, [floor], focal_length, solid=False)
        density = focal_length / _WALL_DISTANCE * log_uniform(rng, 0.15, 0.9)
        texels = shapes.turned(floor, 0, rng.normal(0, rng.choice([0.02, 1])), 0)[..., ::2]
        sheen = log_uniform(rng, 0.002, 0.03) if rng.random() < 0.5 else 0
        surfaces.append(replace(surface, texels=texels * density, sheen=sheen))
    return surfaces


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _lamps(rng: Generator, exposure: float) -> list[Lamp]:
    def colour(power: float) -> tuple[float, float, float]:
        red, green, blue = exposure * power * np.exp(rng.normal(0, 0.1, 3))
        return red, green, blue

    key = rng.uniform(0.1, 0.9)
    direction = (rng.normal(0, 0.8), rng.normal(-0.4, 0.6), -1.0)
    sky = Lamp((rng.normal(0, 0.3), -0.4, -1.0), colour(1.3 * (1 - key)), 1.6, 9)
    return [Lamp(direction, colour(key), log_uniform(rng, 0.02, 0.5), 6), sky]


def _with_material(
    rng: Generator, parts: list[np.ndarray], focal_length: float, solid: bool
) -> list[Surface]:
    """One material on all `parts`, its texture projected onto them from a random side."""
    texture = int(rng.integers(_TEXTURES))
    density = focal_length / parts[0][..., 2].mean() * log_uniform(rng, 0.35, 1.4)
    projection = shapes.turned(np.eye(3), *rng.normal(0, [0.4, 0.4, 2]))[:, :2] * density
    (streaks,) = rng.spawn(1)
    if streaks.random() < 0.35:  # wood grain, blinds, or a floor's foreshortening
        axes = shapes.turned(np.eye(3), 0, 0, streaks.normal(0, streaks.choice([0.03, 1])))
        projection = axes[:, :2] * [density / log_uniform(streaks, 2, 14), 1.3 * density]
    red, green, blue = np.exp(rng.normal(0, rng.choice([0, 0.1, 0.4])) + rng.normal(0, 0.04, 3))
    gloss = log_uniform(rng, 0.02, 0.6) if rng.random() < (0.4 if solid else 0.15) else 0
    shininess = log_uniform(rng, 6, 150)
    return [
        Surface(part, texture, part @ projection, (red, green, blue), gloss, shininess, solid)
        for part in parts
    ]


def _placed(rng: Generator, parts: list[np.ndarray], tilt: float = 0.6) -> list[np.ndarray]:
    distance = rng.uniform(0.55, 0.97) * _WALL_DISTANCE
    centre = np.append(rng.uniform(-_HALF_FIELD, _HALF_FIELD, 2), 1) * distance
    size = distance * _HALF_FIELD * log_uniform(rng, 0.28, 1.0)
    rotation = rng.normal(0, [0.6, 0.6, 2]) * (tilt / 0.6)
    return [shapes.turned(part, *rotation) * size + centre for part in parts]


def _wall(rng: Generator, overscan: float, first: bool) -> np.ndarray:
    """A plane across the whole picture. Later ones cut the first, as floors and corners do."""
    rays = shapes.sheet(80, 80) * overscan
    slope = rng.normal(0, 0.07 if first else 0.25, 3) * (rng.random(3) < 0.75)
    nearness = rays @ slope + (1 if first else 1 - 0.4 * np.abs(slope[:2]).sum())
    if rng.random() < 0.3:
        nearness += _relief(rng, 80) * 0.1
    rays = rays * _HALF_FIELD + [0, 0, 1]
    return rays * _WALL_DISTANCE / nearness.clip(0.4, 2.5)[..., None]


def _floor(rng: Generator, overscan: float) -> np.ndarray:
    """A plane seen at a grazing angle, from the wall to nearer than any object."""
    rays, horizon = shapes.sheet(100, 80) * overscan, rng.uniform(-0.4, 0.65)
    rays[..., 1] = np.interp(rays[..., 1], [-overscan, overscan], [horizon - 0.3, overscan])
    below = rays[..., 1] - horizon + rays[..., 0] * rng.normal(0, rng.choice([0.01, 0.15]))
    nearness = 1 + below / (1 - horizon) * rng.uniform(0.4, 1.1)
    if rng.random() < 0.25:
        nearness += cv2.resize(_relief(rng), (80, 100)) * 0.1
    return (rays * _HALF_FIELD + [0, 0, 1]) * _WALL_DISTANCE / nearness.clip(0.3)[..., None]


def _relief(rng: Generator, size: int = 64) -> np.ndarray:
    """Bumps, creases or ridges."""
    heights = textures.fractal(rng, rng.uniform(2, 4), size, rng.uniform(1, 7))
    if rng.random() < 0.5:
        heights = (np.abs(heights) - 0.8) * rng.choice([-1.5, 1.5])
    return heights * log_uniform(rng, 0.015, 0.14)


def _sculpture(rng: Generator) -> list[np.ndarray]:
    """Overlapping lumps, which hide each other at small steps in depth."""
    lumps = []
    for index in range(rng.integers(1, 4)):
        lump = shapes.blob(40 if index else 56, rng.uniform(0.6, 1.1))
        if rng.random() < 0.8:
            lump = shapes.roughened(lump, _relief(rng))
        lump = lump * rng.uniform(0.5, 1, 3)
        lumps.append(0.6 * lump + rng.normal(0, 0.45, 3) if index else lump)
    return lumps


def _box(rng: Generator) -> list[np.ndarray]:
    face = shapes.sheet(20, 20) + np.array([0, 0, 1])
    size = rng.uniform(0.08, 0.9, 3)
    return [np.roll(face * side, axis, -1) * size for axis in range(3) for side in (-1, 1)]


def _vessel(rng: Generator) -> list[np.ndarray]:
    y = np.linspace(-1, 1, 40)
    profile = 1 + rng.uniform(0, 0.7) * np.sin(y * rng.uniform(1, 9) + rng.uniform(0, 6))
    return [shapes.lathe(profile * rng.uniform(0.1, 0.5), y, 40)]


def _drape(rng: Generator) -> list[np.ndarray]:
    cloth = shapes.sheet(48, 48) * rng.uniform(0.4, 1, 3)
    cloth[..., 2] = rng.uniform(0, 0.12) * np.sin(cloth[..., 0] * rng.uniform(3, 18))
    return [shapes.roughened(cloth, _relief(rng))]


def _foliage(rng: Generator) -> list[np.ndarray]:
    blade = shapes.leaf(6, log_uniform(rng, 0.03, 0.4), rng.uniform(0, 0.5)) * rng.uniform(0.3, 1)
    return [
        shapes.turned(blade, *rng.normal(0, [0.6, 0.6, 2])) + rng.normal(0, 0.4, 3)
        for _ in range(rng.integers(4, 25))
    ]


def _wires(rng: Generator) -> list[np.ndarray]:
    along = np.linspace(-1, 1, 60)[:, None]
    radius = log_uniform(rng, 0.012, 0.16)
    paths = [
        along * rng.normal(0, [1.2, 1.2, 0.3])
        + rng.uniform(0, 0.6) * np.sin(along * rng.uniform(1, 4, 3) + rng.uniform(0, 6, 3))
        for _ in range(rng.integers(1, 5))
    ]
    return [shapes.tube(path.clip(-1.8, 1.8), radius, 11) for path in paths]


def _fence(rng: Generator) -> list[np.ndarray]:
    bars = shapes.sheet(int(rng.integers(3, 10)), 16) * 1.2
    if rng.random() < 0.5:
        bars = np.concatenate([bars, bars[..., [1, 0, 2]]])
    radius = log_uniform(rng, 0.012, 0.06)
    return [shapes.tube(bar, radius) for bar in bars]


def _slats(rng: Generator) -> list[np.ndarray]:
    """Planks, tiles or the teeth of a comb, with slivers between them."""
    count, gap = int(rng.integers(3, 12)), log_uniform(rng, 0.015, 0.12)
    slat = shapes.sheet(14, 4) * [max(1.3 / count - gap / 2, 0.02), 1.2, 1]
    kind = rng.random()
    if kind < 0.3:
        slat[..., 0] *= np.linspace(rng.uniform(0.1, 0.7), 1.15, 14)[:, None]
    places = np.linspace(-1.3, 1.3, count, endpoint=False)
    if kind > 0.75:
        tile = shapes.sheet(4, 4) * slat[..., 0].max()
        return [tile + np.array([x, y, 0]) for x in places for y in places]
    return [slat + np.array([x + rng.normal(0, gap / 5), 0, 0]) for x in places]


def _shelf(rng: Generator) -> list[np.ndarray]:
    """Upright boxes of uneven height and depth, nearly touching."""
    boxes, left = [], -1.2
    while left < 1.2:
        size = rng.uniform([0.04, 0.3, 0.1], [0.25, 0.9, 0.4])
        box = shapes.blob(24, 0.05) * size
        boxes.append(box + np.array([left + size[0], 0.6 - size[1], 0]))
        left += 2 * size[0] + log_uniform(rng, 0.008, 0.15)
    return boxes


_OBJECTS = (_sculpture, _box, _vessel, _drape, _foliage, _wires, _fence)
