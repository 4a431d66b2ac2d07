"""Fetching VGG's convolutions from the model hub, once."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from safetensors.numpy import save_file

from lfviewer.errors import LfviewerError
from lfviewer.jobs import Job, Progress
from lfviewer.locations import cache_folder
from lfviewer.outputs import atomic_output
from lfviewer.style.options import Vgg

_CHUNK_BYTES = 2**21


class DownloadError(LfviewerError):
    """VGG's weights are not on this computer, and the model hub did not give them."""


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
    with _hub_file(name) as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        wanted = {key: entry for key, entry in header.items() if key.startswith("features.")}
        size = max(entry["data_offsets"][1] for entry in wanted.values())
        data = b""
        for start in range(0, size, _CHUNK_BYTES):
            data += file.read(min(_CHUNK_BYTES, size - start))
            yield Progress(
                f"{stage}: {len(data) / 1e6:.0f} of {size / 1e6:.0f} MB", len(data) / size
            )
        tensors = {
            key: np.frombuffer(data[slice(*entry["data_offsets"])], "<f4").reshape(entry["shape"])
            for key, entry in wanted.items()
        }
    with atomic_output(path, overwrite=True) as draft:
        save_file(tensors, draft)
    return path


@contextmanager
def _hub_file(name: Vgg) -> Iterator[IO[bytes]]:
    from huggingface_hub import HfFileSystem  # slow to import, and needed only once

    repository = f"timm/{name}.tv_in1k"
    try:
        with HfFileSystem().open(f"{repository}/model.safetensors", cache_type="none") as file:
            yield file
    except Exception as error:  # the hub's client, its HTTP library and fsspec share no base
        raise DownloadError(
            f"{name.upper()} could not be downloaded ({type(error).__name__}). Connect to the "
            f"internet and try again, or fetch model.safetensors from huggingface.co/{repository} "
            "on another computer and choose it as the VGG file (--vgg-file). "
            "The method 'network' needs no download."
        ) from error
