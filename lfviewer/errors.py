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
