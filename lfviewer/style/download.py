"""Fetching VGG's convolutions from the model hub, once."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from lfviewer.hub import hub_weights, read_job
from lfviewer.jobs import Job, Progress
from lfviewer.locations import cache_folder
from lfviewer.outputs import atomic_output
from lfviewer.style.options import Vgg

_ADVICE = "choose it as the VGG file (--vgg-file). The method 'network' needs no download."


def vgg_path(name: Vgg = "vgg16") -> Path:
    """Where the download is kept. It exists only once it is whole."""
    return cache_folder("vgg") / f"{name}.safetensors"


def download_job(name: Vgg = "vgg16") -> Job[Path]:
    """The convolutions' file. They are a ninth of the hub's, and only their bytes are read."""
    path = vgg_path(name)
    if path.exists():
        return path
    stage = f"Downloading {name.upper()}"
    yield Progress(stage, 0)
    with hub_weights(f"timm/{name}.tv_in1k", name.upper(), _ADVICE) as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        wanted = {key: entry for key, entry in header.items() if key.startswith("features.")}
        size = max(entry["data_offsets"][1] for entry in wanted.values())
        data = yield from read_job(file, size, stage)
        tensors = {
            key: np.frombuffer(data[slice(*entry["data_offsets"])], "<f4").reshape(entry["shape"])
            for key, entry in wanted.items()
        }
    with atomic_output(path, overwrite=True) as draft:
        save_file(tensors, draft)
    return path
