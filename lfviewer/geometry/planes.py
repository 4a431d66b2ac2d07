"""Planes in the scene, which are planes in a disparity map too."""

import numpy as np

_SAMPLES, _TRIALS, _REFINEMENTS = 3000, 200, 5


def dominant_plane(disparity: np.ndarray, where: np.ndarray, tolerance: float) -> np.ndarray:
    """The whole map of the plane that most pixels of `where` lie on, within `tolerance`. RANSAC."""
    rng, (y, x) = np.random.default_rng(0), np.nonzero(where)
    chosen = rng.integers(len(y), size=_SAMPLES)
    middle, values = (y.mean(), x.mean()), disparity[y[chosen], x[chosen]]
    points = np.column_stack([y[chosen] - middle[0], x[chosen] - middle[1], np.ones(_SAMPLES)])
    triples = rng.integers(_SAMPLES, size=(_TRIALS, 3))
    planes = (np.linalg.pinv(points[triples]) @ values[triples, None])[..., 0]
    plane = planes[np.minimum(np.abs(planes @ points.T - values), tolerance).sum(axis=1).argmin()]
    for _ in range(_REFINEMENTS):
        weights = 1 / (1 + ((points @ plane - values) / tolerance) ** 2)
        plane = np.linalg.lstsq(points * weights[:, None], values * weights)[0]
    rows, cols = np.ogrid[: disparity.shape[0], : disparity.shape[1]]
    fitted = plane[0] * (rows - middle[0]) + plane[1] * (cols - middle[1]) + plane[2]
    return fitted.astype(np.float32)
