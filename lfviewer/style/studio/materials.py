"""Pigments, paper and brushes. Pictures are float32 RGB in 0..1, and points are (x, y)."""

import cv2
import numpy as np

HEIGHT, WIDTH = 1024, 1280
Rng = np.random.Generator

_FRACTION_BITS = 4


def pigments(*codes: str) -> np.ndarray:
    return np.array([list(bytes.fromhex(code)) for code in codes], np.float32) / 255


def gradient(palette: np.ndarray, values: np.ndarray | float) -> np.ndarray:
    """Colours for `values` in 0..1, blended along `palette`."""
    stops = np.linspace(0, 1, len(palette))
    return np.stack([np.interp(values, stops, part) for part in palette.T], -1).astype(np.float32)


def noise(rng: Rng, width: float, height: float | None = None) -> np.ndarray:
    """A smooth map of unit deviation, whose features are so many pixels across."""
    cells = (int(HEIGHT / (height or width)) + 2, int(WIDTH / width) + 2)
    coarse = rng.standard_normal(cells, np.float32)
    return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def scatter(rng: Rng, count: int) -> np.ndarray:
    return rng.uniform(0, (WIDTH - 1, HEIGHT - 1), (count, 2))


def look_up(chart: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = points.clip(0, (WIDTH - 1, HEIGHT - 1)).astype(int).T
    return chart[y, x]


def along_contours(heights: np.ndarray, starts: np.ndarray, length: float) -> np.ndarray:
    """(strokes, points, 2): paths that follow the level lines of `heights`."""
    down, across = np.gradient(cv2.GaussianBlur(heights, (0, 0), 3))
    flow = np.stack([down, -across], -1) / (np.hypot(down, across)[..., None] + 1e-9)
    points = [starts]
    for _ in range(9):
        halfway = points[-1] + look_up(flow, points[-1]) * length / 18
        points.append(points[-1] + look_up(flow, halfway) * length / 9)
    return np.stack(points, 1)


class Canvas:
    """Wet paint: its colour, and its thickness, which catches the light."""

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

    def dried(self, gloss: float) -> np.ndarray:
        paint = self._paint.astype(np.float32) / 255
        down, across = np.gradient(cv2.GaussianBlur(paint[..., 3], (0, 0), 1.3))
        return paint[..., :3] * (1 + gloss * (down + across))[..., None]
