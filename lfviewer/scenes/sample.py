"""The sample light field: tulips, oranges and chessmen on a table, under a string of lights.

It ships already rendered, so that it opens at once.
"""

from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum

import cv2
import imageio.v3 as iio
import numpy as np

from lfviewer.formats import load_job
from lfviewer.formats.pfm import write_pfm
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField, Orientation
from lfviewer.locations import resource
from lfviewer.outputs import atomic_output
from lfviewer.pixels import to_integer
from lfviewer.scenes import shapes
from lfviewer.scenes.rasteriser import Lamp, LitScene, Rig, Surface
from lfviewer.scenes.textures import blend, fractal

_FOLDER = ("sample", "still-life")
_GRID = (9, 9)
_SHAPE = (480, 640)

Colour = tuple[float, float, float]
Point = tuple[float, float, float]

_SIZE = 512
_EYE = np.array([0, -1.75, -4.2])  # the table is y = 0, and y points down
_TILT = 0.225
_WALL = 2.6


def sample_job() -> Job[LightField]:
    lf = yield from load_job(resource(*_FOLDER), Orientation())
    # It has no origin, so no project comes to depend on where lfviewer is installed.
    return replace(lf, origin=None)


def render_sample() -> None:
    """Render the shipped files again."""
    scene = still_life(_SHAPE)
    with atomic_output(resource(*_FOLDER), overwrite=True, folder=True) as folder:
        for row, col in np.ndindex(_GRID):
            view = to_integer(scene.render((row - _GRID[0] // 2, col - _GRID[1] // 2)))
            iio.imwrite(folder / f"view_{row}_{col}.jpg", view, quality=92, subsampling=0)
        write_pfm(folder / "gt_disp_lowres.pfm", scene.disparity)


class Texture(IntEnum):
    MOTTLED, WOOD, TILES, CHECKS, STREAKS, CHINA = range(6)


def still_life(shape: tuple[int, int]) -> LitScene:
    rng = np.random.default_rng(7)
    parts = [*_room(), *_lights(), *_tulips(rng), *_fruit(), *_chess(), *_marbles()]
    surfaces = [replace(s, points=shapes.turned(s.points - _EYE, _TILT, 0, 0)) for s in parts]
    lamps = [
        Lamp((-1.0, -1.0, -0.9), (1.3, 1.12, 0.9), 0.17, 48),
        Lamp((0.2, -1.0, -0.7), (0.62, 0.66, 0.76), 1.5, 64),
    ]
    rig = Rig(shape, 1.15 * shape[1], far=-1.3, near=1.6, softness=0.15)
    return LitScene(surfaces, _textures(rng), lamps, 0.07, rig, shadow_map_size=1024)


def _textures(rng: np.random.Generator) -> list[np.ndarray]:
    y, x = np.indices((_SIZE, _SIZE)) / _SIZE

    def noise(slope: float, low: float = 4, stretch: int = 1) -> np.ndarray:
        rough = fractal(rng, slope, _SIZE, low)
        rough = cv2.blur(np.tile(rough, 3), (stretch, 1))[:, _SIZE:-_SIZE]
        return rough / rough.std()

    def grey(level: np.ndarray) -> np.ndarray:
        return blend(level, (0, 0, 0), (1, 1, 1))

    grain = 0.5 + 0.2 * noise(0.7, stretch=61) + 0.13 * np.sin(200 * y + 3 * noise(2.6, 2, 91))
    wood = blend(grain, (0.17, 0.07, 0.028), (0.5, 0.27, 0.11))
    wood *= grey(np.minimum(y * 2 % 1, 1 - y * 2 % 1) * 90 + 0.2)

    across, down = x * 4 % 1 - 0.5, y * 4 % 1 - 0.5
    radius, angle = np.hypot(across, down), np.arctan2(down, across)
    corner = np.hypot(0.5 - abs(across), 0.5 - abs(down))
    rosette = np.abs(radius - 0.26 - 0.07 * np.cos(8 * angle)) - 0.016
    motif = np.minimum.reduce([rosette, np.abs(corner - 0.2) - 0.01, corner - 0.07, radius - 0.06])
    tiles = blend(0.5 - 120 * motif, (0.016, 0.085, 0.11), (0.1, 0.25, 0.26))
    tiles *= grey((0.5 - np.maximum(abs(across), abs(down))) * 50 + 0.3) * grey(
        0.9 + 0.07 * noise(1)
    )

    checks = blend(
        ((x * 8).astype(int) + (y * 8).astype(int)) % 2, (0.05, 0.025, 0.015), (0.75, 0.6, 0.4)
    )
    waves = np.sin(2 * np.pi * (9 * y + 0.3 * np.sin(2 * np.pi * 12 * x)))
    china = blend(3 * (waves - 0.3), (0.85, 0.85, 0.8), (0.02, 0.07, 0.36))
    return [
        grey(0.85 + 0.07 * noise(0.7)),
        wood,
        tiles,
        checks * grey(0.88 + 0.07 * noise(0.8, stretch=21)),
        grey(0.8 + 0.11 * noise(0.8, stretch=81).T),
        china * grey(0.95 + 0.03 * noise(1)),
    ]


def _surface(
    points: np.ndarray,
    texture: Texture,
    tint: Colour = (1, 1, 1),
    gloss: float = 0,
    shininess: float = 90,
    repeats: tuple[float, float] = (0.4, 0.4),
) -> Surface:
    texels = (shapes.sheet(*points.shape[:2])[..., 1::-1] + 1) / 2 * _SIZE * repeats
    return Surface(points, texture, texels, tint, gloss, shininess)


def _revolved(profile: list[tuple[float, float]], size: float, foot: Point) -> np.ndarray:
    """A smooth solid of revolution from (radius, height) points."""
    dense = cv2.resize(np.array(profile), (2, 10 * len(profile)), interpolation=cv2.INTER_LINEAR)
    radius, height = cv2.blur(dense, (1, 9))[4:-4].T
    return shapes.lathe(radius, -height, 80) * size + foot


def _room() -> Iterator[Surface]:
    table = shapes.sheet(300, 420)[..., [0, 2, 1]] * (3.6, 0, 2.3) + (0, 0, _WALL - 2.25)
    wall = shapes.sheet(170, 340) * (3.6, 1.8, 0) + (0, -1.75, _WALL)
    yield replace(_surface(table, Texture.WOOD, gloss=0.05, repeats=(3.5, 2.2)), casts_shadow=False)
    yield replace(_surface(wall, Texture.TILES, repeats=(1.5, 3)), casts_shadow=False)


def _lights() -> Iterator[Surface]:
    x = np.linspace(-3.2, 3.2, 190)
    wire = np.stack(
        [x, -2.3 + 0.42 * np.abs(np.cos(0.75 * x - 1)), np.full_like(x, _WALL - 0.2)], -1
    )
    yield _surface(shapes.tube(wire, 0.007), Texture.MOTTLED, (0.03, 0.03, 0.03))
    for hook in wire[4::9]:
        bulb = shapes.blob(12) * 0.036 + hook + (0, 0.045, 0)
        yield _surface(bulb, Texture.MOTTLED, (9, 4.6, 1.3))


def _tulips(rng: np.random.Generator) -> Iterator[Surface]:
    foot = (-0.85, 0.0, 0.75)
    vase = [(0.2, 0), (0.24, 0.02), (0.38, 0.25), (0.42, 0.48), (0.33, 0.7), (0.15, 0.86)]
    vase += [(0.13, 0.97), (0.2, 1.08), (0.17, 1.08), (0.1, 0.95)]
    yield _surface(
        _revolved(vase, 0.95, foot), Texture.CHINA, gloss=0.7, shininess=200, repeats=(1, 1)
    )
    neck, grown = np.add(foot, (0, -0.85, 0)), np.linspace(0, 1, 40)[:, None]
    colours = [(0.85, 0.03, 0.04), (0.95, 0.55, 0.03), (0.9, 0.2, 0.3)]
    for index in range(9):
        lean, turn = 0.22 + 0.075 * index, 2.4 * index
        head = np.array([lean * np.cos(turn), -1.08 + 0.06 * index, 0.8 * lean * np.sin(turn)])
        stem = neck + head * grown ** np.array([2, 1, 2])
        yield _surface(shapes.tube(stem, 0.012), Texture.STREAKS, (0.2, 0.42, 0.07))
        for petal in _blossom():
            petal = shapes.turned(petal, -0.7 * head[2], 0, 0.9 * head[0]) + stem[-1]
            yield _surface(petal, Texture.STREAKS, colours[index % 3], 0.08, 25, (0.2, 0.12))
        blade = shapes.leaf(24, 0.085, rng.uniform(0.3, 0.6)) * rng.uniform(0.75, 1)
        blade = shapes.turned(shapes.turned(blade, -0.2, 0, 0), 0, turn + 1, 0) + neck
        yield _surface(blade, Texture.STREAKS, (0.13, 0.36, 0.07), 0.1, 30, (0.3, 0.12))


def _blossom() -> Iterator[np.ndarray]:
    across, up, _ = np.moveaxis(shapes.sheet(26, 14), -1, 0)
    up = (up + 1) / 2
    for index in range(6):
        radius = (0.105 - 0.014 * (index % 2)) * np.sin(np.pi * (0.02 + 0.78 * up**0.75))
        radius *= 1 - 0.08 * across**2
        angle = index * np.pi / 3 + across * 0.95 * np.sqrt(1.001 - up**4)
        yield np.stack([radius * np.cos(angle), -0.27 * up**1.2, radius * np.sin(angle)], -1)


def _fruit() -> Iterator[Surface]:
    foot = (1.15, 0.0, 1.1)
    bowl = [(0.3, 0), (0.3, 0.06), (0.55, 0.14), (0.78, 0.32), (0.87, 0.5), (0.82, 0.5)]
    bowl += [(0.7, 0.3), (0.02, 0.15)]
    yield _surface(_revolved(bowl, 0.85, foot), Texture.MOTTLED, (0.85, 0.8, 0.68), 0.4)
    orange, lime, lemon = (1.0, 0.27, 0.012), (0.3, 0.52, 0.03), (1.0, 0.72, 0.04)
    heap = [
        ((-0.33, -0.45, -0.12), orange),
        ((0.1, -0.46, -0.3), lemon),
        ((0.38, -0.47, 0.08), orange),
    ]
    heap += [((-0.05, -0.45, 0.3), lime), ((0, -0.8, 0.02), orange), ((-1.0, -0.225, -0.2), lime)]
    for place, tint in heap:
        ball = shapes.blob(50) * (0.24, 0.225, 0.24) + foot + place
        yield _surface(ball, Texture.MOTTLED, tint, 0.25, 45)


def _chess() -> Iterator[Surface]:
    def on_board(points: np.ndarray) -> np.ndarray:
        return shapes.turned(points, 0, 0.5, 0) + np.array([0.62, -0.05, -0.55])

    flat = shapes.sheet(170, 170)[..., [0, 2, 1]]
    yield _surface(on_board(flat * 0.68), Texture.CHECKS, gloss=0.05, repeats=(1, 1))
    frame = shapes.blob(120, 0.04) * (0.73, 0.03, 0.73) + (0, 0.036, 0)
    yield _surface(on_board(frame), Texture.WOOD, (0.45, 0.35, 0.3), 0.1)
    base = [(0.4, 0), (0.42, 0.1), (0.3, 0.16), (0.34, 0.24), (0.17, 0.4)]
    pawn = [*base, (0.12, 0.75), (0.3, 0.8), (0.08, 0.86), (0.25, 0.98), (0.25, 1.16), (0.01, 1.28)]
    queen = [*base, (0.11, 1.2), (0.33, 1.28), (0.13, 1.36), (0.17, 1.6), (0.34, 1.85)]
    queen += [(0.05, 1.88), (0.11, 2.0), (0.01, 2.1)]
    ivory, red = (0.95, 0.85, 0.66), (0.42, 0.025, 0.02)
    pieces = [(queen, 2, 1, ivory), (pawn, 5, 1, ivory), (pawn, 0, 3, ivory), (pawn, 4, 3, red)]
    for profile, file, rank, tint in [*pieces, (queen, 6, 5, red), (pawn, 2, 6, red)]:
        piece = _revolved(profile, 0.23, ((file - 3.5) * 0.17, 0, (rank - 3.5) * 0.17))
        yield _surface(on_board(piece), Texture.MOTTLED, tint, 0.45)


def _marbles() -> Iterator[Surface]:
    marbles = [
        (-0.95, -0.8, (1, 0.5, 0.1)),
        (-0.6, -1.05, (0.2, 0.8, 0.7)),
        (-1.3, -0.35, (1, 0.2, 0.2)),
    ]
    for x, z, tint in marbles:
        ball = shapes.turned(shapes.blob(40), x, z, 0.6) * 0.1 + (x, -0.1, z)
        yield _surface(ball, Texture.CHINA, tint, 0.9, 160, (0.5, 0.25))
