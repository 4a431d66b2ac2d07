"""Surface colours in linear light: procedural patterns, and crops of the user's photographs."""

from collections.abc import Sequence

import cv2
import numpy as np

from lfviewer.pixels import srgb_to_linear, to_float

SIZE = 256


def fractal(rng: np.random.Generator, slope: float, size: int = SIZE, low: float = 1) -> np.ndarray:
    """Repeating noise of unit deviation whose amplitude falls as frequency ** −slope past `low`."""
    frequency = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)) * size
    spectrum = np.fft.rfft2(rng.standard_normal((size, size), np.float32))
    noise = np.fft.irfft2(spectrum * np.hypot(frequency, low) ** -slope).astype(np.float32)
    return (noise - noise.mean()) / noise.std()


def blend(pattern: np.ndarray, first: Sequence[float], second: Sequence[float]) -> np.ndarray:
    """The colour `first` where `pattern` is 0 and `second` where it is 1."""
    share = np.clip(pattern, 0, 1)[..., None]
    return ((1 - share) * np.asarray(first) + share * np.asarray(second)).astype(np.float32)


def random_colour(rng: np.random.Generator) -> np.ndarray:
    tint = np.exp(rng.normal(0, rng.choice([0.05, 0.3, 0.9]), 3))
    return tint / tint.max() * rng.uniform(0.2, 0.95) ** 2


def random_texture(rng: np.random.Generator, photos: Sequence[np.ndarray]) -> np.ndarray:
    if photos and rng.random() < 0.5:
        return _photo_crop(rng, photos[int(rng.integers(len(photos)))])
    pattern = _PATTERNS[rng.choice(len(_PATTERNS), p=[0.45, 0.15, 0.15, 0.1, 0.15])](rng)
    texture = blend(pattern, random_colour(rng).tolist(), random_colour(rng).tolist())
    grain = fractal(rng, rng.uniform(0, 1.2)) * rng.uniform(0, 0.4) ** 2
    return texture * np.exp(grain)[..., None]


def printed(rng: np.random.Generator) -> np.ndarray:
    """Flat inks with sharp outlines, or a table of one repeated sign."""
    if rng.random() < 0.25:
        period = 2 ** rng.integers(2, 6, 2)
        sign = cv2.resize(rng.random((3, 3)), period[::-1].tolist())
        pattern = np.tile(sign, SIZE // period) * 3 - 1 + 0.1 * fractal(rng, 1)
        return blend(pattern, random_colour(rng).tolist(), random_colour(rng).tolist())
    texture = np.full((SIZE, SIZE, 3), random_colour(rng), np.float32)
    for _ in range(rng.integers(1, 6)):
        noise = fractal(rng, rng.uniform(3, 5), low=rng.uniform(2, 14))
        inked = np.clip((noise - rng.uniform(0, 1.8)) * 30, 0, 1)[..., None]
        texture += inked * (random_colour(rng).astype(np.float32) - texture)
    return texture


def faded(texture: np.ndarray, contrast: float) -> np.ndarray:
    average = np.array(cv2.mean(texture)[:3], np.float32)
    return average + np.float32(contrast) * (texture - average)


def _photo_crop(rng: np.random.Generator, photo: np.ndarray) -> np.ndarray:
    side = round(min(photo.shape[:2]) * rng.uniform(0.4, 1))
    top, left = (rng.integers(extent - side + 1) for extent in photo.shape[:2])
    crop = photo[top : top + side, left : left + side]
    crop = cv2.resize(crop, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    return srgb_to_linear(to_float(crop))[..., rng.permutation(3)] + np.float32(0.01)


def _clouds(rng: np.random.Generator) -> np.ndarray:
    return 0.5 + 0.25 * fractal(rng, rng.uniform(0.4, 2), low=rng.uniform(1, 20))


def _patches(rng: np.random.Generator) -> np.ndarray:
    noise = fractal(rng, rng.uniform(1.5, 3.5), low=rng.uniform(2, 25))
    return (noise - rng.uniform(0, 1.5)) * rng.uniform(3, 20)


def _stripes(rng: np.random.Generator) -> np.ndarray:
    phase = np.arange(SIZE) * 2 * np.pi * rng.integers(3, 48) / SIZE
    wave = np.sin(phase + fractal(rng, 2.5) * rng.uniform(0, 2) ** 2)
    return 0.5 + (wave - rng.uniform(0, 0.9)) * rng.uniform(0.5, 5)


def _tiles(rng: np.random.Generator) -> np.ndarray:
    rows, cols = 2 ** rng.integers(2, 7, 2)
    cells = rng.random((rows, cols)) if rng.random() < 0.6 else np.indices((rows, cols)).sum(0) % 2
    return np.kron(cells, np.ones((SIZE // rows, SIZE // cols)))


def _strokes(rng: np.random.Generator) -> np.ndarray:
    canvas = np.zeros((SIZE, SIZE), np.uint8)
    reach = rng.uniform(2, 40)
    for start in rng.integers(SIZE, size=(rng.integers(20, 500), 2)):
        end = (start + rng.normal(0, reach, 2)).astype(int)
        tone, thickness = int(rng.integers(256)), int(rng.integers(1, 4))
        cv2.line(canvas, start.tolist(), end.tolist(), tone, thickness, cv2.LINE_AA)
    return canvas / 255


_PATTERNS = (_clouds, _patches, _stripes, _tiles, _strokes)
