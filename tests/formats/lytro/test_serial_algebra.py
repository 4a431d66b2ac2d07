import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.formats.lytro.serial_algebra import inverse, product

SIDES = st.integers(1, 220)


@given(SIDES, SIDES, SIDES)
def test_a_product_of_any_shape_is_numpys(rows, inner, columns):
    rng = np.random.default_rng(0)
    left, right = rng.random((rows, inner)), rng.random((inner, columns))
    np.testing.assert_allclose(product(left, right), left @ right, strict=True)


@given(SIDES)
def test_a_covariance_with_a_large_common_part_is_inverted(side):
    apart = abs(np.subtract.outer(*[np.arange(side)] * 2)) / 4
    covariance = 100 + (1 + apart) * np.exp(-apart) + 0.001 * np.eye(side)
    assert abs(inverse(covariance) @ covariance - np.eye(side)).max() < 1e-7
