"""Running benchmark sections, and their figures as lines of a table."""

import platform
from collections.abc import Iterator, Sequence
from importlib import import_module

import cv2

from lfviewer.bench import SECTIONS
from lfviewer.bench.figures import Figure
from lfviewer.devices import pick_device
from lfviewer.errors import InputError
from lfviewer.lightfield import LightField


def report(lf: LightField, sections: Sequence[str], device: str | None = None) -> Iterator[str]:
    """Each line as soon as it is measured. A section that `lf` does not suit says why."""
    yield f"{lf.origin.path if lf.origin else 'The sample scene'} {lf}"
    machine = f"{platform.system()} {platform.machine()}, {cv2.getNumThreads()} threads"
    yield f"{machine}, networks on {pick_device(device)}"
    for name in sections:
        yield f"\n{name}"
        try:
            yield from map(
                _line, import_module(f"lfviewer.bench.{SECTIONS[name]}").measure(lf, device)
            )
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
