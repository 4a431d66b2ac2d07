"""Segment Anything 2.1 tiny (Ravi et al. 2024, Apache-2.0), which proposes masks for a click."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from lfviewer.cache import MemoryCache, content_key
from lfviewer.devices import fast_dtype, pick_device
from lfviewer.errors import FileError
from lfviewer.gpu_lock import exclusive
from lfviewer.hub import WEIGHTS_FILE, hub_weights, read_job
from lfviewer.jobs import Job, Progress
from lfviewer.locations import cache_folder
from lfviewer.outputs import atomic_output
from lfviewer.weights import frozen_model

REPOSITORY = "facebook/sam2.1-hiera-tiny"
_NAME = "SAM 2.1"
_ADVICE = "choose its folder as the selection model (--model)."
_SIDE = 1024
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_DIMMEST_WHITE = 0.15
_ENCODED = MemoryCache(2)


@dataclass(frozen=True, eq=False)
class EncodedPicture:
    """The slow part of the model's work, after which each click is quick."""

    model: Any
    features: list[torch.Tensor]
    shape: tuple[int, ...]

    def propose(
        self, point: Sequence[float] | None, box: Sequence[float] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Three maps of logits at the picture's size, and the model's own guess at their IoU."""
        device, (height, width) = self.features[0].device, self.shape

        def scaled(pixels: Sequence[float], *shape: int) -> torch.Tensor:
            places = np.add(np.reshape(pixels, (-1, 2)), 0.5) * _SIDE / (width, height) - 0.5
            return torch.tensor(places.reshape(shape), dtype=torch.float32, device=device)

        with exclusive(device), torch.inference_mode(), _quick_precision(device):
            found = self.model(
                image_embeddings=self.features,
                input_points=point and scaled(point, 1, 1, 1, 2),
                input_boxes=box and scaled(box, 1, 1, 4),
            )
            logits, scores = (t[0, 0].float().cpu() for t in (found.pred_masks, found.iou_scores))
        return np.array(
            [cv2.resize(one, (width, height)) for one in logits.numpy()]
        ), scores.numpy()


def encode_job(
    picture: np.ndarray, folder: str | Path | None, device: torch.device | str | None
) -> Job[EncodedPicture]:
    """`picture` is float32 RGB. Without a `folder`, the weights are downloaded once."""
    path = Path(folder).expanduser() if folder else (yield from _download_job())
    path, chosen = path / WEIGHTS_FILE if path.is_dir() else path, pick_device(device)
    if known := _ENCODED.get(key := (content_key(picture), path, chosen)):
        return known
    yield Progress("Loading the selection model", 0.1)
    model = frozen_model(_read, path, chosen)
    yield Progress("Finding objects", 0.5)
    white = max(float(np.percentile(picture[::4, ::4], 99.5)), _DIMMEST_WHITE)
    method = cv2.INTER_AREA if min(picture.shape[:2]) > _SIDE else cv2.INTER_CUBIC
    square = cv2.resize(picture, (_SIDE, _SIDE), interpolation=method) / np.float32(white)
    pixels = torch.from_numpy((square.clip(0, 1) - _MEAN) / _DEVIATION).permute(2, 0, 1)[None]
    with exclusive(chosen), torch.inference_mode(), _quick_precision(chosen):
        features = model.get_image_embeddings(pixels.to(chosen))
    return _ENCODED.put(key, EncodedPicture(model, features, picture.shape[:2]), 1)


def weights_path() -> Path:
    """Where the download is kept. It exists only once it is whole."""
    return cache_folder("sam") / WEIGHTS_FILE


def _download_job() -> Job[Path]:
    if not (path := weights_path()).exists():
        yield Progress(stage := f"Downloading {_NAME}", 0)
        with hub_weights(REPOSITORY, _NAME, _ADVICE) as file:
            data = yield from read_job(file, file.size, stage)
        with atomic_output(path, overwrite=True) as draft:
            draft.write_bytes(data)
    return path


def _read(path: Path) -> Any:
    """The library's default shape is the tiny model's. A config.json could name code to run."""
    if not path.is_file():
        raise FileError(path, f"does not exist: it is the weights of {REPOSITORY}")
    from transformers import Sam2Config, Sam2Model  # slow to import

    model = Sam2Model(Sam2Config())
    try:
        stored = load_file(path)  # it also holds the parts for video
        model.load_state_dict({name: stored[name] for name in model.state_dict()})
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise FileError(path, f"is not the weights of {REPOSITORY}") from error
    return model


def _quick_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, fast_dtype(device) == torch.bfloat16)
