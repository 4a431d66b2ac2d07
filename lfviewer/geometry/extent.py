"""How far and how near a disparity map reaches."""

import numpy as np

_OUTLIER_PERCENT = 0.1


def disparity_span(disparity: np.ndarray) -> tuple[float, float]:
    """(far, near), without the map's few wildest pixels."""
    thinned = disparity[:: 1 + len(disparity) // 256]
    far, near = np.percentile(thinned, [_OUTLIER_PERCENT, 100 - _OUTLIER_PERCENT])
    return float(far), float(near)
