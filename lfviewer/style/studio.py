"""Generates the built-in styles. `python -m lfviewer.style.studio FOLDER` writes them anew.

Pictures are float32 RGB in 0..1, and points are (x, y).
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from lfviewer.formats.images import write_image
from lfviewer.geometry.resampling import resize
from lfviewer.pixels import to_integer

HEIGHT, WIDTH = 1024, 1280
Rng = np.random.Generator

_FRACTION_BITS = 4
_Y, _X = np.indices((HEIGHT, WIDTH), np.float32)


def hex_colours(*codes: str) -> np.ndarray:
    return np.array([list(bytes.fromhex(code)) for code in codes], np.float32) / 255


def gradient(palette: np.ndarray, values: np.ndarray | float) -> np.ndarray:
    """Colours for `values` in 0..1, blended along `palette`."""
    stops = np.linspace(0, 1, len(palette))
    return np.stack([np.interp(values, stops, part) for part in palette.T], -1).astype(np.float32)


def noise(rng: Rng, width: float, height: float | None = None) -> np.ndarray:
    """A smooth map of unit deviation, whose features are so many pixels across."""
    cells = (int(HEIGHT / (height or width)) + 2, int(WIDTH / width) + 2)
    coarse = rng.standard_normal(cells, np.float32)
    return resize(coarse, (HEIGHT, WIDTH))


def scatter(rng: Rng, count: int) -> np.ndarray:
    return rng.uniform(0, (WIDTH - 1, HEIGHT - 1), (count, 2))


def look_up(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = points.clip(0, (WIDTH - 1, HEIGHT - 1)).astype(int).T
    return values[y, x]


def along_contours(heights: np.ndarray, starts: np.ndarray, length: float) -> np.ndarray:
    """(strokes, points, 2): paths that follow the level lines of `heights`."""
    down, across = np.gradient(cv2.GaussianBlur(heights, (0, 0), 3))
    flow = np.stack([down, -across], -1) / (np.hypot(down, across)[..., None] + 1e-9)
    points = [starts]
    for _ in range(9):
        halfway = points[-1] + look_up(flow, points[-1]) * length / 18
        points.append(points[-1] + look_up(flow, halfway) * length / 9)
    return np.stack(points, 1)


class Impasto:
    """Simulated oil paint: a colour map, and a height map by which it is shaded."""

    def __init__(self, ground: np.ndarray, rng: Rng) -> None:
        self._rng = rng
        self._paint = np.dstack([ground * 255, np.zeros((HEIGHT, WIDTH))]).astype(np.uint8)

    def stroke(self, path: np.ndarray, colour: np.ndarray, width: float) -> None:
        """A tapering stroke, laid bristle by bristle."""
        rng = self._rng
        normals = np.gradient(path, axis=0)[:, ::-1] * (1, -1)
        normals /= np.hypot(*normals.T)[:, None] + 1e-9
        swell = np.sin(np.linspace(0.5, 2.8, len(path)))[:, None] ** 0.6
        for side in np.linspace(-0.5, 0.5, max(round(width / 2.5), 1)):
            bristle = (path + normals * swell * side * width)[: len(path) - rng.integers(3)]
            loaded = (colour * rng.normal(1, 0.06)).clip(0, 1) * 255
            thickness = 200 - 320 * side**2 + rng.uniform(-35, 35)
            points = [(bristle * 2**_FRACTION_BITS).astype(np.int32)]
            paint = [*loaded.tolist(), thickness]
            cv2.polylines(self._paint, points, False, paint, 3, cv2.LINE_AA, _FRACTION_BITS)

    def shaded(self, gloss: float) -> np.ndarray:
        paint = self._paint.astype(np.float32) / 255
        down, across = np.gradient(cv2.GaussianBlur(paint[..., 3], (0, 0), 1.3))
        return paint[..., :3] * (1 + gloss * (down + across))[..., None]


def paint(name: str) -> np.ndarray:
    """uint8 RGB. It is painted large and reduced, which smooths its edges."""
    picture = GENERATORS[name](np.random.default_rng(7))
    return to_integer(resize(picture, (HEIGHT * 3 // 5, WIDTH * 3 // 5)))


def _nocturne(rng: Rng) -> np.ndarray:
    """Thick oil paint: lamps in a whirling blue night."""
    lamps = [(250, 230, 105), (1010, 250, 150), (620, 560, 85), (190, 760, 60), (1040, 780, 75)]
    halos = [np.exp(-((_X - x) ** 2 + (_Y - y) ** 2) / (2 * r**2)) for x, y, r in lamps]
    glow = np.sum(halos, axis=0)
    wind = _Y / 170 + 0.55 * noise(rng, 300) + 7 * glow
    night = hex_colours("070d2b", "10246b", "1c4fa8", "2f8ac4", "9ad3d8", "f2efd0")
    flame = hex_colours("4f9fb0", "d5e0a8", "f8d441", "f29a1f", "fbe98a")
    tone = 0.38 + 0.24 * np.sin(wind * 3.1) + 0.07 * noise(rng, 200)
    impasto = Impasto(gradient(night, 0.4 * tone), rng)
    for count, length, width in ((1500, 110, 22), (2600, 70, 12), (900, 55, 6)):
        for path in along_contours(wind, scatter(rng, count) * 1.1 - 50, length):
            heat = look_up(glow, path[4]) + rng.normal(0, 0.11)
            shade = look_up(tone, path[4]) + rng.normal(0, 0.15)
            colour = gradient(flame, (heat - 0.3) / 0.75) if heat > 0.3 else gradient(night, shade)
            impasto.stroke(path, colour, width * rng.uniform(0.7, 1.2))
    return impasto.shaded(gloss=1.5)


def _meadow(rng: Rng) -> np.ndarray:
    """Short dabs of bright colour: poppies under a summer sky."""
    horizon = _Y / HEIGHT + 0.035 * noise(rng, 330)
    sky = hex_colours("5b86cf", "93b6e6", "d9d3ee", "fff4dc")
    grass = hex_colours("17343f", "1f6152", "4f9a4c", "b4c94c", "f6e07a")
    flowers = hex_colours("a8173a", "e63a26", "f7793b", "f9b6a8", "8c6bc8")
    light, bloom = 0.55 + 0.2 * noise(rng, 260, 110), noise(rng, 170, 90) + 3 * (horizon - 0.85)
    lean = np.where(horizon < 0.33, _Y + 0.4 * _X, _X + 0.45 * _Y) + 45 * noise(rng, 130)
    impasto = Impasto(gradient(grass, light), rng)
    for count, length, width in ((3000, 52, 24), (4500, 30, 15)):
        for path in along_contours(lean, scatter(rng, count) * 1.06 - 30, length):
            shade = look_up(light, path[4]) + rng.normal(0, 0.16)
            if look_up(horizon, path[4]) + rng.normal(0, 0.015) < 0.33:
                colour = gradient(sky, shade)
            elif look_up(bloom, path[4]) + rng.normal(0, 0.7) > 0.6:
                colour = gradient(flowers, rng.beta(1.6, 2.8))
            else:
                colour = gradient(grass, shade)
            impasto.stroke(path, colour, width * rng.uniform(0.7, 1.2))
    return impasto.shaded(gloss=0.9)


def _stained_glass(rng: Rng) -> np.ndarray:
    """A rose window: mottled panes between lines of lead."""
    turns = np.arange(1, 300)
    angles, radii = turns * 2.39996, 50 * np.sqrt(turns)  # the seeds of a sunflower
    middle = np.array([WIDTH * 0.42, HEIGHT * 0.45])
    seeds = middle + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    seeds += rng.normal(0, 13, seeds.shape)
    places = np.dstack([_X + 2 * noise(rng, 40), _Y + 2 * noise(rng, 40)])
    panes = KDTree(seeds).query(places)[1]
    glass = hex_colours(
        "fff3c4", "fbc531", "ee7b1b", "c81e3a", "5b2a86", "1b4fb5", "1899b8", "2f9e5b", "d7d86a"
    )
    tints = gradient(glass, radii / 800 + rng.normal(0, 0.1, len(seeds)))
    tints += (1 - tints) * rng.beta(0.5, 3, (len(seeds), 1)).astype(np.float32)
    joints = cv2.morphologyEx(panes.astype(np.float32), cv2.MORPH_GRADIENT, None) > 0
    inwards = cv2.distanceTransform((~joints).astype(np.uint8), cv2.DIST_L2, 5)
    light = (1.08 - 0.5 * np.exp(-inwards / 9)) * (
        1 + 0.05 * noise(rng, 26, 9) + 0.04 * noise(rng, 60)
    )
    clear = (inwards - 3.5).clip(0, 1)[..., None]
    return clear * tints[panes] * light[..., None] + (1 - clear) * hex_colours("15131c")


def _woodcut(rng: Rng) -> np.ndarray:
    """Indigo lines that swell and thin over cream paper, and a vermilion sun."""
    paper, wash, ink, vermilion = hex_colours("f3e8cd", "7fa9b5", "14284b", "d9452b")
    from_sun = np.hypot(_X - 880, _Y - 250)
    phase, weight = from_sun / 26, np.where(from_sun < 165, 0.9, 0.3 - from_sun / 2600)
    inks, ground = vermilion, paper
    for crest in (400, 520, 650, 790, 920):
        below = _Y - crest + 58 * noise(rng, 270, 2000) + 9 * noise(rng, 70, 2000)
        hill = below > 0
        phase = np.where(hill, (below + below.clip(0, 150) * 0.1 * noise(rng, 150)) / 19, phase)
        weight = np.where(hill, np.where(below < 9, 1.5, 0.08 + below / 240), weight)
        inks = np.where(hill[..., None], ink, inks)
        ground = np.where(hill[..., None], gradient(np.array([paper, wash]), below / 130), ground)
    cut = weight + 0.07 * noise(rng, 45, 12) + 0.03 * noise(rng, 5) - np.abs(2 * (phase % 1) - 1)
    printed = (cut * 7).clip(0, 1)[..., None]
    return (ground + printed * (inks - ground)) * (1 + 0.02 * noise(rng, 3))[..., None]


GENERATORS = {
    "nocturne": _nocturne,
    "meadow": _meadow,
    "stained-glass": _stained_glass,
    "woodcut": _woodcut,
}

if __name__ == "__main__":
    for name in GENERATORS:
        write_image(Path(sys.argv[1], f"{name}.jpg"), paint(name), overwrite=True)
