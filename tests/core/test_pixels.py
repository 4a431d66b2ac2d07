import numpy as np
import pytest

from lfviewer.pixels import linear_to_srgb, srgb_to_linear, to_float, to_grey, to_integer


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_every_stored_value_survives_floats_and_linear_light(dtype):
    values = np.arange(np.iinfo(dtype).max + 1, dtype=dtype)
    restored = linear_to_srgb(srgb_to_linear(to_float(values)))
    assert restored.dtype == np.float32
    np.testing.assert_array_equal(to_integer(restored, dtype), values)


def test_depths_convert_by_257():
    values = np.arange(256, dtype=np.uint8)
    np.testing.assert_array_equal(to_integer(values, np.uint16), 257 * values.astype(int))
    np.testing.assert_array_equal(to_integer(to_integer(values, np.uint16)), values)


def test_floats_are_clipped_and_left_untouched():
    values = np.array([-1, 0.5, 2], np.float32)
    assert to_integer(values).tolist() == [0, 128, 255]
    assert values.tolist() == [-1, 0.5, 2]


def test_known_values():
    assert srgb_to_linear(np.array(0.5)) == pytest.approx(0.21404, abs=1e-5)
    assert to_grey(np.array([[0, 255, 0], [255] * 3], np.uint8)) == pytest.approx([0.587, 1])
