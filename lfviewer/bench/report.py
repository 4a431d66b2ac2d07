"""Running benchmark sections, and their figures as lines of a table."""

import platform
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from time import perf_counter

from lfviewer.bench import MODULES, WINDOW_SECTIONS
from lfviewer.bench.figures import Figure
from lfviewer.errors import InputError
from lfviewer.jobs import finish


def report(path: Path | None, sections: Sequence[str], device: str | None = None) -> Iterator[str]:
    """Each line as soon as it is measured. A section that does not suit the field says why."""
    launched = perf_counter()
    if in_window := [name for name in sections if name in WINDOW_SECTIONS]:
        # First, and before any slow import, since the launch is one of its figures.
        from lfviewer.gui.timing import time_window

        yield "window"
        yield from time_window(launched, path, in_window)
    if len(in_window) == len(sections):
        return
    import cv2

    import lfviewer
    from lfviewer.devices import pick_device
    from lfviewer.scenes import sample_job

    lf = lfviewer.load(path) if path else finish(sample_job())
    yield f"{path or 'The sample scene'} {lf}"
    machine = f"{platform.system()} {platform.machine()}, {cv2.getNumThreads()} threads"
    yield f"{machine}, networks on {pick_device(device)}"
    for name in filter(MODULES.__contains__, sections):
        yield f"\n{name}"
        try:
            section = import_module(f"lfviewer.bench.{MODULES[name]}")
            yield from map(_line, section.measure(lf, device))
        except InputError as error:
            yield f"  skipped: {error}"


def _line(figure: Figure) -> str:
    line = f"  {figure.name:<44} {_number(figure.value):>7} {figure.unit:<5}"
    if figure.baseline is None:
        return line.rstrip()
    baseline = f"{_number(figure.baseline)} {figure.unit}".rstrip()
    return f"{line} {figure.advantage} than {figure.baseline_name} ({baseline})"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
