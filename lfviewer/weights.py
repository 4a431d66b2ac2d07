"""Network weights on disk: safetensors files, which hold numbers and never code."""

from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from lfviewer.errors import FileError
from lfviewer.locations import resource
from lfviewer.outputs import atomic_output

_VERSION = "1"


def shipped_weights(name: str) -> Path:
    return resource("weights", f"{name}.safetensors")


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    if not path.is_file():
        raise FileError(path, "is not a file")
    try:
        with safe_open(path, "pt") as stored:
            version = (stored.metadata() or {}).get("lfviewer", _VERSION)
            if version != _VERSION:
                raise FileError(path, f"holds version {version} weights: update lfviewer")
            # Copies, because the file is mapped and may be replaced.
            return {name: stored.get_tensor(name).clone() for name in stored.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise FileError(path, "is not a safetensors file of weights") from error


def write_tensors(path: Path, tensors: Mapping[str, torch.Tensor], overwrite: bool) -> None:
    packed = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with atomic_output(path, overwrite=overwrite) as draft:
        draft.write_bytes(safetensors.torch.save(packed, {"lfviewer": _VERSION}))


def load_weights(model: torch.nn.Module, path: Path) -> None:
    try:
        model.load_state_dict(read_tensors(path))
    except RuntimeError as error:
        raise FileError(path, f"holds no weights for this {type(model).__name__}") from error
