import os

import numpy as np
import pytest

from lfviewer.cache import ArrayCache, content_key

ARRAYS = {"map": np.arange(1000.0)}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LFVIEWER_CACHE", str(tmp_path))
    return tmp_path / "maps"


def test_a_key_follows_values_shape_type_and_boundaries():
    zeros = np.zeros((2, 3), np.uint8)
    parts = [[zeros], [zeros + 1], [zeros.T], [zeros.view(np.int8)], ["ab", "c"], ["a", "bc"]]
    assert len({content_key(*part) for part in parts}) == len(parts)
    assert content_key(np.arange(6)[::2]) == content_key(np.array([0, 2, 4]))


def test_the_least_recently_used_entry_goes_first(folder):
    cache = ArrayCache("maps", 20_000)
    for age, key in enumerate("ab"):
        cache.put(key, ARRAYS)
        os.utime(folder / f"{key}.npz", (age, age))
    np.testing.assert_array_equal(cache.get("a")["map"], ARRAYS["map"])
    cache.put("c", ARRAYS)
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]


@pytest.mark.parametrize("kept_bytes", [0, 3, 4000])
def test_a_damaged_entry_is_a_miss(folder, kept_bytes):
    cache = ArrayCache("maps", 20_000)
    cache.put("a", ARRAYS)
    os.truncate(folder / "a.npz", kept_bytes)
    assert cache.get("a") is None


def test_a_cache_that_cannot_be_written_is_a_miss(folder):
    folder.write_text("in the way")
    cache = ArrayCache("maps", 20_000)
    cache.put("a", ARRAYS)
    assert cache.get("a") is None
