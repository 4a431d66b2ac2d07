"""Failures whose message is written for the user and is shown without a traceback."""

from pathlib import Path


class LfviewerError(Exception):
    """Base of every failure that the user can act on."""


class InputError(LfviewerError, ValueError):
    """An array or an option is not one that the job can use."""


class FileError(LfviewerError):
    """A file or folder cannot be read or written. The message names it and the cause."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.path = Path(path)
        self.cause = cause


class OutputExistsError(FileError):
    """An output is in the way, and there is no consent to replace it."""

    def __init__(self, path: Path | str) -> None:
        super().__init__(path, "already exists")


class DownloadError(LfviewerError):
    """A model's weights are not on this computer, and the model hub did not give them."""


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:.10g} to {high:.10g}, not {value}")


def is_gpu_full(error: BaseException) -> bool:
    # CUDA, its libraries and Apple's backend raise different types, and share only these words.
    return any(words in str(error) for words in ("out of memory", "ALLOC_FAILED"))


def is_out_of_memory(error: BaseException) -> bool:
    """torch, OpenCV and the loader of libraries report it in errors of their own."""
    phrases: tuple[str, ...] = (
        "DefaultCPUAllocator",
        "Insufficient memory",
        "bad_alloc",
        "start new thread",
    )
    phrases += "Cannot allocate memory", "failed to map segment", "could not create a primitive"
    known = isinstance(error, MemoryError) or is_gpu_full(error)
    return known or any(words in str(error) for words in phrases)
