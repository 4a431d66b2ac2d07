"""Lytro files, written as the cameras write them."""

import hashlib
import io
import json
import struct
import tarfile

import numpy as np

MATRIX = [1.8, -0.6, -0.2, -0.3, 1.6, -0.3, -0.1, -0.6, 1.7]
GAINS = {"r": 1.5, "gr": 1, "gb": 1, "b": 1.2}
SERIAL = "B5140000001"
MODELS = {
    "F01": {"bits": 12, "order": "big", "first": "b", "black": 168, "lens_pitch": 1.39e-5},
    "ILLUM": {"bits": 10, "order": "little", "first": "gr", "black": 64, "lens_pitch": 2e-5},
}


def pack(mosaic, bits):
    pixels = mosaic.astype(np.uint16).reshape(-1, 2 if bits == 12 else 4).T
    if bits == 12:
        columns = [pixels[0] >> 4, (pixels[0] & 15) << 4 | pixels[1] >> 8, pixels[1] & 255]
    else:
        columns = [*(pixels >> 2), sum((pixels[n] & 3) << 2 * n for n in range(4))]
    return np.column_stack(columns).astype(np.uint8).tobytes()


def describe(model, shape, *, f01_keys=False, zoom=0, focus=0, exposure=0.01, orientation=1):
    """Metadata with only the design's grid in it. White images of either camera use F01 keys."""
    spec = MODELS[model]
    raw = {
        "pixelFormat": {
            "black": dict.fromkeys(GAINS, spec["black"]),
            "white": dict.fromkeys(GAINS, 2 ** spec["bits"] - 1),
        },
        "pixelPacking": {"bitsPerPixel": spec["bits"], "endianness": spec["order"]},
        "mosaic": {"tile": "r,gr:gb,b", "upperLeftPixel": spec["first"]},
    }
    image = {"height": shape[0], "width": shape[1], "orientation": orientation}
    if f01_keys or model == "F01":
        image |= {"rawDetails": raw, "color": {"ccmRgbToSrgbArray": list(MATRIX)}}
    else:
        image |= raw | {"color": {"ccm": list(MATRIX)}}
    image["color"]["whiteBalanceGain"] = dict(GAINS)
    devices = {
        "sensor": {"pixelPitch": 1.4e-6},
        "mla": {"lensPitch": spec["lens_pitch"], "rotation": 0},
        "lens": {"zoomStep": zoom, "focusStep": focus},
        "shutter": {"frameExposureDuration": exposure},
    }
    return {"camera": {"model": model}, "image": image, "devices": devices}


def reference(payload):
    return f"sha1-{hashlib.sha1(payload).hexdigest()}"


def chunk(payload, kind=b"C", align=16):
    header = b"\x89LF" + kind + b"\r\n\x1a\n\0\0\0\0" + struct.pack(">I", len(payload))
    return header + reference(payload).encode() + bytes(35) + payload + bytes(-len(payload) % align)


def container(table, payloads, table_last=False, align=16):
    listing = chunk(table if isinstance(table, bytes) else json.dumps(table).encode(), b"M", align)
    data = b"".join(chunk(payload, align=align) for payload in payloads)
    return b"\x89LFP\r\n\x1a\n\0\0\0\1\0\0\0\0" + (data + listing if table_last else listing + data)


def raw_picture(metadata, packed, embedded_white=None, serial=SERIAL, align=16):
    parts = {
        "imageRef": packed,
        "metadataRef": json.dumps(metadata).encode(),
        "privateMetadataRef": json.dumps({"camera": {"serialNumber": serial}}).encode(),
    }
    if embedded_white:
        parts["modulationDataRef"] = embedded_white
    frames = [{"frame": {key: reference(payload) for key, payload in parts.items()}}]
    illum = metadata["camera"] != {"model": "F01"}
    table = {"frames": frames} if illum else {"picture": {"frameArray": frames}}
    return container(table, parts.values(), table_last=illum, align=align)


def white_files(number, metadata, packed, serial=SERIAL):
    frame = {"metadata": metadata, "privateMetadata": {"camera": {"serialNumber": serial}}}
    text = json.dumps({"master": {"picture": {"frameArray": [{"frame": frame}]}}})
    return {f"MOD_{number:04}.RAW": packed, f"MOD_{number:04}.TXT": text.encode()}


def f01_archive(files):
    listed = [
        {"name": f"C:\\T1CALIB\\{name}", "dataRef": f"sha1-{reference(payload)[5:].upper()}"}
        for name, payload in files.items()
    ]
    return container({"files": listed}, files.values())


def illum_archive(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name, payload in files.items():
            member = tarfile.TarInfo(f"unitdata/{name}")
            member.size = len(payload)
            archive.addfile(member, io.BytesIO(payload))
    return stream.getvalue()


def write_files(folder, files):
    for name, payload in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(payload)
