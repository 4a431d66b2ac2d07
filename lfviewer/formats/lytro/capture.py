"""What a Lytro camera noted about a picture."""

from dataclasses import replace
from typing import Any

from lfviewer.formats.lytro.raw_picture import RawPicture
from lfviewer.lightfield import Capture

_MAKE = "Lytro, Inc."


def capture_of(picture: RawPicture) -> Capture:
    def value(*keys: str) -> Any:
        return picture.metadata.part(*keys).value

    def number(*keys: str, unit: float = 1) -> float | None:
        found = value(*keys)
        is_number = type(found) in (int, float) and abs(found) < 1e9
        return float(f"{found / unit:.4g}") if is_number else None  # they are stored as float32

    time = picture.metadata.text("devices.clock.zuluTime").replace("_", ":").removesuffix("Z")
    pixel_pitch = picture.metadata.number("devices.sensor.pixelPitch", 1e-7, 1e-4)
    capture = Capture.of(
        taken=None if value("devices.clock.isTimeValid") is False else f"{time}Z",
        make=value("camera.make"),
        model=value("camera.model"),
        exposure_s=number(*(f"devices.shutter.{x}ExposureDuration" for x in ("pixel", "frame"))),
        iso=value("image.iso", "devices.sensor.iso"),
        focal_length_mm=number("devices.lens.focalLength", unit=1e-3),
        f_number=number("devices.lens.fNumber"),
        # A view's rays fall on one pixel, which lies this far behind its lenslet.
        view_f_number=number("devices.mla.sensorOffset.z", unit=pixel_pitch),
    )
    return replace(capture, make=capture.make or _MAKE, model=capture.model or picture.camera)
