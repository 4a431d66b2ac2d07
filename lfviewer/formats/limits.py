"""What is refused from the headers, before any pixels are decoded."""

from pathlib import Path

import psutil

from lfviewer.errors import FileError

MAX_PIXELS = 4_000_000_000
"""In all views together: seven times a 17×17 field of 1536×1280 views."""

MAX_PICTURE_PIXELS = 2**30
"""In one picture file, such as a mosaic."""

MAX_VIEW_PIXELS = 100_000_000
MAX_VIEWS = 16_384

# Photographs shrink up to fifty times. Only blank data shrinks further than this.
_MAX_EXPANSION = 200
_TRIFLING_BYTES = 2**24


def check_size(
    path: Path | str, grid: tuple[int, int], shape: tuple[int, int], sample_bytes: int = 1
) -> None:
    """Refuse a `grid` of RGB views of `shape` that passes a limit or would not fit in memory."""
    views, view_pixels = grid[0] * grid[1], shape[0] * shape[1]
    size = f"{grid[0]}×{grid[1]} views of {shape[1]}×{shape[0]} pixels"
    if views > MAX_VIEWS:
        raise FileError(path, f"{size} pass the limit of {MAX_VIEWS:,} views")
    if view_pixels > MAX_VIEW_PIXELS:
        raise FileError(path, f"{size} pass the limit of {MAX_VIEW_PIXELS:,} pixels in a view")
    if views * view_pixels > MAX_PIXELS:
        raise FileError(path, f"{size} pass the limit of {MAX_PIXELS:,} pixels in all")
    check_memory(path, views * view_pixels * 3 * sample_bytes)


def check_memory(path: Path | str, needed_bytes: int) -> None:
    if needed_bytes < _TRIFLING_BYTES:
        return
    free = psutil.virtual_memory().available
    if needed_bytes > free:
        raise FileError(
            path, f"needs {needed_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free"
        )


def check_expansion(
    path: Path | str, stored_bytes: int, decoded_bytes: int, harmless_bytes: int = 2**28
) -> None:
    """Refuse a small file that unpacks to a huge one."""
    if decoded_bytes > max(harmless_bytes, stored_bytes * _MAX_EXPANSION):
        raise FileError(
            path,
            f"its {stored_bytes:,} bytes would unpack to {decoded_bytes / 1e9:,.1f} GB: "
            "it is damaged, or a decompression bomb",
        )
