"""Where the lenslets lie on the sensor."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats.lytro.container import Metadata

MIN_PITCH, MAX_PITCH = 6, 32

_PATCH_LENSLETS = 5
_SEARCH_FRACTION = 0.03
_SPECTRUM_PADDING = 4
_MIN_COHERENCE = 0.3
_FIT_ROUNDS = 5
_OUTLIER_TURNS = 0.03


@dataclass(frozen=True, eq=False)
class LensletGrid:
    """Lenslet (i, j) is centred on the pixel (x, y) = `origin` + `basis` @ (i, j).

    The columns of `basis` step along a row of lenslets, and down and right to the next row.
    """

    origin: np.ndarray
    basis: np.ndarray

    @property
    def pitch(self) -> float:
        return float(np.hypot(*self.basis[:, 0]))

    def to_pixels(self, indices: np.ndarray) -> np.ndarray:
        """(..., 2) lenslet indices (i, j), whole or not, as pixel positions (x, y)."""
        return indices @ self.basis.T + self.origin

    def to_indices(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - self.origin) @ np.linalg.inv(self.basis).T

    def distance_to_centre(self, pixels: np.ndarray) -> np.ndarray:
        """How far each of (..., 2) `pixels`, which lie near lenslet centres, is from its own."""
        return np.linalg.norm(self.to_pixels(self.to_indices(pixels).round()) - pixels, axis=-1)

    def spread_centres(self, shape: tuple[int, ...], count: int) -> np.ndarray:
        """(count, 2) centres of lenslets from all over a sensor of `shape`, the same every time."""
        margin, far_corner = 2 * self.pitch, np.array([shape[1], shape[0]])
        spots = np.random.default_rng(0).uniform(margin, far_corner - margin, (count, 2))
        return self.to_pixels(self.to_indices(spots).round())


def nominal_grid(metadata: Metadata, shape: tuple[int, int]) -> LensletGrid:
    """The grid that the camera's metadata describes."""

    def array(key: str, limit: float, middle: float = 0) -> float:
        return metadata.number(f"devices.mla.{key}", middle - limit, middle + limit, middle)

    pixel = metadata.number("devices.sensor.pixelPitch", 1e-7, 1e-4)
    pitch = metadata.number("devices.mla.lensPitch") / pixel
    # Seen from the exit pupil, the lenslets' images lie a little further apart than the lenslets.
    if pupil := metadata.number("devices.lens.exitPupilOffset.z", default=0):
        pitch *= 1 + array("sensorOffset.z", 1e-3) / pupil
    if not MIN_PITCH <= pitch <= MAX_PITCH:
        raise FileError(
            metadata.file,
            f"its metadata sets lenslets {pitch:.3g} pixels apart, "
            f"outside {MIN_PITCH} to {MAX_PITCH}",
        )
    across, down = (pitch * array(f"scaleFactor.{axis}", 0.1, 1) for axis in "xy")
    angle = array("rotation", 0.05)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    offset = np.array([array(f"sensorOffset.{axis}", 1e-3) for axis in "xy"]) / pixel
    basis = rotation @ [[across, across / 2], [0, down * np.sqrt(3) / 2]]
    return LensletGrid((np.array(shape[::-1]) - 1) / 2 + offset, basis)


def fit_grid(mosaic: np.ndarray, guess: LensletGrid) -> LensletGrid | None:
    """The grid that a Bayer `mosaic` shows, or None where it is too dark or too bright to tell.

    A hexagonal pattern is three plane waves that crest together on each lenslet. Their phases,
    measured patch by patch, give the grid without finding any one lenslet, so a picture serves
    as well as a white image. `guess` needs only its pitch and rotation right to 3 %.
    """
    brightness = cv2.resize(mosaic, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    brightness = np.sqrt(brightness, dtype=np.float32)
    first, second = np.linalg.inv(guess.basis)
    waves = []
    for frequency in (first, second, -first - second):
        amplitudes, places = _demodulate(brightness, frequency, _PATCH_LENSLETS * guess.pitch)
        wave = _fit_wave(amplitudes, places, _SEARCH_FRACTION * np.hypot(*frequency))
        if wave is None:
            return None
        waves.append(wave + np.append(frequency, 0))
    middle = np.array(mosaic.shape[::-1]) / 2
    frequencies, phases = np.array(waves)[:, :2], np.array(waves) @ np.append(middle, 1)
    # The three frequencies sum to zero, and so do the phases but for whole turns.
    frequencies -= frequencies.mean(axis=0)
    phases -= (phases.sum() - phases.sum().round()) / 3
    basis = np.linalg.inv(frequencies[:2])
    return LensletGrid(middle - basis @ (phases[:2] - phases[:2].round()), basis)


def _demodulate(
    brightness: np.ndarray, frequency: np.ndarray, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """One wave's complex amplitude in patches `spacing` apart, and the patches' (x, y).

    `brightness` has half the sensor's size. All else is in the sensor's pixels.
    """

    def analysers(length: int, cycles_per_pixel: float) -> tuple[np.ndarray, np.ndarray]:
        pixels = 2 * np.arange(length) + 0.5
        middles = np.arange(spacing, max(2 * length - spacing, 2.5 * spacing), spacing)
        window = np.cos(np.clip((pixels - middles[:, None]) / spacing, -1, 1) * np.pi / 2) ** 2
        wave = np.exp(-2j * np.pi * cycles_per_pixel * pixels)
        return (window * wave).astype(np.complex64), middles

    across, x = analysers(brightness.shape[1], frequency[0])
    down, y = analysers(brightness.shape[0], frequency[1])
    real, imaginary = np.split(np.vstack([down.real, down.imag]) @ brightness, 2)
    amplitudes = (real + 1j * imaginary) @ across.T
    # A wave fainter than this, against the patch's mean brightness, is rounding error.
    amplitudes[abs(amplitudes) < 1e-3 * (spacing / 2) ** 2 * brightness[::16, ::16].mean()] = 0
    return amplitudes, np.stack(np.meshgrid(x, y), axis=-1)


def _fit_wave(amplitudes: np.ndarray, places: np.ndarray, reach: float) -> np.ndarray | None:
    """(a, b, c) such that the amplitudes' phase is a·x + b·y + c turns, with a and b in `reach`."""
    strength = abs(amplitudes)
    if not strength.any():
        return None
    # Bright edges out of focus bend the pattern, so a patch's weight saturates with brightness.
    amplitudes = amplitudes / (strength + strength.mean())
    padded = [_SPECTRUM_PADDING * side for side in amplitudes.shape]
    spacing = places[0, 1, 0] - places[0, 0, 0]
    b, a = np.meshgrid(*(np.fft.fftfreq(side, spacing) for side in padded), indexing="ij")
    peak = np.argmax(abs(np.fft.fft2(amplitudes, padded)) * (np.hypot(a, b) <= reach))
    amplitudes = amplitudes.ravel()
    terms = np.column_stack([places.reshape(-1, 2), np.ones(amplitudes.size)])
    wave = np.array([a.flat[peak], b.flat[peak], 0])

    def unexplained() -> np.ndarray:
        return amplitudes * np.exp(-2j * np.pi * (terms @ wave))

    wave[2] = np.angle(unexplained().sum()) / (2 * np.pi)
    for _ in range(_FIT_ROUNDS):
        turns = np.angle(unexplained()) / (2 * np.pi)
        weights = abs(amplitudes) / np.hypot(1, turns / _OUTLIER_TURNS)
        wave += np.linalg.lstsq(terms * weights[:, None], turns * weights)[0]
    coherence = unexplained().sum().real / abs(amplitudes).sum()
    return wave if coherence >= _MIN_COHERENCE else None
