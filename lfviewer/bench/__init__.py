"""Benchmarks that measure each feature and its baseline in one run, on any light field."""

MODULES = {
    "opening": "opening",
    "refocusnet": "refocusnet",
    "all-views": "allviews",
    "detail": "detail",
    "depth": "depth",
    "style": "style",
    "style-methods": "style_methods",
    "editing": "editing",
    "objects": "objects",
}
"""Each name's module has `measure(lf, device) -> Iterator[Figure]`."""

WINDOW_SECTIONS = ("window", "window-exports", "window-style", "window-memory")
SECTIONS = (*MODULES, *WINDOW_SECTIONS)
DEFAULT_SECTIONS = [name for name in MODULES if name != "style-methods"]
"""The table of all style methods takes many minutes, and the window needs a display."""
