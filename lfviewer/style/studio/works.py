"""The built-in styles, each a picture of its own."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from lfviewer.pixels import to_integer
from lfviewer.style.studio.materials import (
    HEIGHT,
    WIDTH,
    Canvas,
    Rng,
    along_contours,
    gradient,
    look_up,
    noise,
    pigments,
    scatter,
)

_Y, _X = np.indices((HEIGHT, WIDTH), np.float32)


def paint(name: str) -> np.ndarray:
    """uint8 RGB. It is painted large and reduced, which smooths its edges."""
    picture = WORKS[name](np.random.default_rng(7))
    size = (WIDTH * 3 // 5, HEIGHT * 3 // 5)
    return to_integer(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))


def _nocturne(rng: Rng) -> np.ndarray:
    """Thick oil paint: lamps in a whirling blue night."""
    lamps = [(250, 230, 105), (1010, 250, 150), (620, 560, 85), (190, 760, 60), (1040, 780, 75)]
    halos = [np.exp(-((_X - x) ** 2 + (_Y - y) ** 2) / (2 * r**2)) for x, y, r in lamps]
    glow = np.sum(halos, axis=0)
    wind = _Y / 170 + 0.55 * noise(rng, 300) + 7 * glow
    night = pigments("070d2b", "10246b", "1c4fa8", "2f8ac4", "9ad3d8", "f2efd0")
    flame = pigments("4f9fb0", "d5e0a8", "f8d441", "f29a1f", "fbe98a")
    tone = 0.38 + 0.24 * np.sin(wind * 3.1) + 0.07 * noise(rng, 200)
    canvas = Canvas(gradient(night, 0.4 * tone), rng)
    for count, length, width in ((1500, 110, 22), (2600, 70, 12), (900, 55, 6)):
        for path in along_contours(wind, scatter(rng, count) * 1.1 - 50, length):
            heat = look_up(glow, path[4]) + rng.normal(0, 0.11)
            shade = look_up(tone, path[4]) + rng.normal(0, 0.15)
            colour = gradient(flame, (heat - 0.3) / 0.75) if heat > 0.3 else gradient(night, shade)
            canvas.stroke(path, colour, width * rng.uniform(0.7, 1.2))
    return canvas.dried(gloss=1.5)


def _meadow(rng: Rng) -> np.ndarray:
    """Short dabs of bright colour: poppies under a summer sky."""
    horizon = _Y / HEIGHT + 0.035 * noise(rng, 330)
    sky = pigments("5b86cf", "93b6e6", "d9d3ee", "fff4dc")
    grass = pigments("17343f", "1f6152", "4f9a4c", "b4c94c", "f6e07a")
    flowers = pigments("a8173a", "e63a26", "f7793b", "f9b6a8", "8c6bc8")
    light, bloom = 0.55 + 0.2 * noise(rng, 260, 110), noise(rng, 170, 90) + 3 * (horizon - 0.85)
    lean = np.where(horizon < 0.33, _Y + 0.4 * _X, _X + 0.45 * _Y) + 45 * noise(rng, 130)
    canvas = Canvas(gradient(grass, light), rng)
    for count, length, width in ((3000, 52, 24), (4500, 30, 15)):
        for path in along_contours(lean, scatter(rng, count) * 1.06 - 30, length):
            shade = look_up(light, path[4]) + rng.normal(0, 0.16)
            if look_up(horizon, path[4]) + rng.normal(0, 0.015) < 0.33:
                colour = gradient(sky, shade)
            elif look_up(bloom, path[4]) + rng.normal(0, 0.7) > 0.6:
                colour = gradient(flowers, rng.beta(1.6, 2.8))
            else:
                colour = gradient(grass, shade)
            canvas.stroke(path, colour, width * rng.uniform(0.7, 1.2))
    return canvas.dried(gloss=0.9)


def _stained_glass(rng: Rng) -> np.ndarray:
    """A rose window: mottled panes between lines of lead."""
    turns = np.arange(1, 300)
    angles, radii = turns * 2.39996, 50 * np.sqrt(turns)  # the seeds of a sunflower
    middle = np.array([WIDTH * 0.42, HEIGHT * 0.45])
    seeds = middle + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    seeds += rng.normal(0, 13, seeds.shape)
    places = np.dstack([_X + 2 * noise(rng, 40), _Y + 2 * noise(rng, 40)])
    panes = KDTree(seeds).query(places)[1]
    glass = pigments(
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
    return clear * tints[panes] * light[..., None] + (1 - clear) * pigments("15131c")


def _woodcut(rng: Rng) -> np.ndarray:
    """Indigo lines that swell and thin over cream paper, and a vermilion sun."""
    paper, wash, ink, vermilion = pigments("f3e8cd", "7fa9b5", "14284b", "d9452b")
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


WORKS = {
    "nocturne": _nocturne,
    "meadow": _meadow,
    "stained-glass": _stained_glass,
    "woodcut": _woodcut,
}
