"""Which processor runs the networks, and in what precision."""

import torch


def available_devices() -> list[torch.device]:
    """Every device present, fastest first."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    return [torch.device(name) for name, found in present.items() if found]


def pick_device(wanted: torch.device | str | None = None) -> torch.device:
    return torch.device(wanted) if wanted else available_devices()[0]


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
