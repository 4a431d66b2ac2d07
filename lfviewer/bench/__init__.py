"""Benchmarks that measure each feature and its baseline in one run, on any light field."""

SECTIONS = {
    "opening": "opening",
    "all-views": "allviews",
    "editing": "editing",
}
"""Each name's module has `measure(lf, device) -> Iterator[Figure]`."""
