"""Benchmarks that measure each feature and its baseline in one run, on any light field."""

SECTIONS = {
    "opening": "opening",
    "refocusnet": "refocusnet",
    "all-views": "allviews",
    "depth": "depth",
    "style": "style",
    "editing": "editing",
}
"""Each name's module has `measure(lf, device) -> Iterator[Figure]`."""
