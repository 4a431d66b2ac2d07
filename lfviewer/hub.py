"""Reading other people's weights from the Hugging Face hub, as a job that can be cancelled."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lfviewer.errors import DownloadError
from lfviewer.jobs import Job, Progress

WEIGHTS_FILE = "model.safetensors"
_CHUNK_BYTES = 2**21


@contextmanager
def hub_weights(repository: str, name: str, advice: str) -> Iterator[Any]:
    """The open file. `advice` says what to do with a copy that was fetched elsewhere."""
    from huggingface_hub import HfFileSystem  # slow to import, and needed only once

    try:
        with HfFileSystem().open(f"{repository}/{WEIGHTS_FILE}", cache_type="none") as file:
            yield file
    except Exception as error:  # the hub's client, its HTTP library and fsspec share no base
        raise DownloadError(
            f"{name} could not be downloaded ({type(error).__name__}). Connect to the internet "
            f"and try again, or fetch {WEIGHTS_FILE} from huggingface.co/{repository} on another "
            f"computer and {advice}"
        ) from error


def read_job(file: Any, size: int, stage: str) -> Job[bytearray]:
    data = bytearray()
    for start in range(0, size, _CHUNK_BYTES):
        data += file.read(min(_CHUNK_BYTES, size - start))
        yield Progress(f"{stage}: {len(data) / 1e6:.0f} of {size / 1e6:.0f} MB", len(data) / size)
    return data
