"""Matrix products and inverses that stay on the calling thread.

OpenBLAS shares larger ones among threads of its own, which spin while they wait. Called from our
threads on a busy processor, that takes four times as long. NumPy has no switch for it, so the work
is cut into pieces that OpenBLAS finds too small to share.
"""

import numpy as np

_TILE_ROWS, _TILE_COLUMNS = 24, 64
_MAX_FACTORED = 60


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right`, for two matrices of one type."""
    rows, columns = _tiles(left, _TILE_ROWS), _tiles(right.T, _TILE_COLUMNS)
    result = np.empty((len(rows), _TILE_ROWS, len(columns), _TILE_COLUMNS), left.dtype)
    np.matmul(rows[:, None], columns.swapaxes(1, 2), out=result.swapaxes(1, 2))
    return result.reshape(len(rows) * _TILE_ROWS, -1)[: len(left), : right.shape[1]]


def inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a symmetric, positive definite matrix."""
    factor = _inverse_cholesky(matrix)
    return product(factor.T, factor)


def _inverse_cholesky(matrix: np.ndarray) -> np.ndarray:
    if len(matrix) <= _MAX_FACTORED:
        return np.linalg.inv(np.linalg.cholesky(matrix))
    half = len(matrix) // 2
    factor = np.zeros_like(matrix)
    factor[:half, :half] = first = _inverse_cholesky(matrix[:half, :half])
    below = product(matrix[half:, :half], first.T)
    factor[half:, half:] = last = _inverse_cholesky(matrix[half:, half:] - product(below, below.T))
    factor[half:, :half] = -product(last, product(below, first))
    return factor


def _tiles(matrix: np.ndarray, height: int) -> np.ndarray:
    """(n, height, columns), filled up with zeros."""
    tiles = np.zeros((-(-len(matrix) // height), height, matrix.shape[1]), matrix.dtype)
    tiles.reshape(-1, matrix.shape[1])[: len(matrix)] = matrix
    return tiles
