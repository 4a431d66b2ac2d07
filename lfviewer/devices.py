"""Which processor runs the networks, and in what precision."""

from functools import cache

import torch

from lfviewer.errors import InputError


def available_devices() -> list[torch.device]:
    """Every device present, fastest first."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    return [torch.device(name) for name, found in present.items() if found]


def pick_device(wanted: torch.device | str | None = None) -> torch.device:
    """The `wanted` device if it is present; by default the fastest."""
    present = available_devices()
    names = [*map(str, present), *(f"cuda:{n}" for n in range(torch.cuda.device_count()))]
    # torch reports a tensor on Apple's GPU as lying on mps:0.
    if wanted and str(wanted).removesuffix(":0") not in names:
        raise InputError(f"there is no device {str(wanted)!r} here, only {', '.join(names)}")
    return torch.device(wanted) if wanted else present[0]


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and _cpu_has_bfloat16()
    return torch.bfloat16 if native else torch.float32


@cache
def _cpu_has_bfloat16() -> bool:
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    # Older releases of torch have no public way to ask, but numba's compiler does.
    from llvmlite.binding import get_host_cpu_features  # type: ignore[import-untyped]

    try:
        return bool(get_host_cpu_features().get("avx512bf16"))
    except RuntimeError:  # LLVM cannot list some ARM processors' features
        return False
