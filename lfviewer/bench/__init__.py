"""Benchmarks that measure each feature and its baseline in one run, on any light field."""

SECTIONS = {
    "opening": "opening",
    "refocusnet": "refocusnet",
    "all-views": "allviews",
    "depth": "depth",
    "style": "style",
    "style-methods": "style_methods",
    "editing": "editing",
}
"""Each name's module has `measure(lf, device) -> Iterator[Figure]`."""

DEFAULT_SECTIONS = [name for name in SECTIONS if name != "style-methods"]
"""The table of all style methods takes many minutes, so it runs only when it is named."""
