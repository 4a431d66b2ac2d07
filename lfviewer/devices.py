"""Which processor runs the networks, and in what precision and memory format."""

import shutil
from functools import cache
from typing import TypeVar

import torch
import torch.nn.functional as fn
from torch import Tensor, nn

from lfviewer.errors import InputError
from lfviewer.gpu_lock import exclusive

Model = TypeVar("Model", bound=nn.Module)

_CPU = torch.device("cpu")
_PROBE_TOLERANCE = 0.05  # bfloat16 is off by about 0.01, and a faulty kernel by about 1


def available_devices() -> list[torch.device]:
    """Every device that works, fastest first. The first call probes each GPU."""
    return [device for device in _present_devices() if not _fault(device)]


def device_choices() -> dict[str, str]:
    """The name and the label of every device that works, fastest first and "cpu" last."""
    return {str(device): _label(device) for device in available_devices()}


def rejected_devices() -> list[str]:
    """A sentence for each GPU that is present but not used, with the cause."""
    faults = {device: _fault(device) for device in _present_devices()}
    sentences = [f"{_label(gpu)} is not used: {fault}." for gpu, fault in faults.items() if fault]
    if _lacks_cuda():
        sentences.append("No NVIDIA GPU is used: this build of PyTorch has no CUDA.")
    return sentences


def pick_device(wanted: torch.device | str | None = None) -> torch.device:
    """The fastest device that works, among those of the `wanted` name or type."""
    present, name = _present_devices(), str(wanted)
    # torch reports a tensor on Apple's GPU as lying on mps:0.
    named = [d for d in present if not wanted or name in (d.type, f"{d.type}:{d.index or 0}")]
    if not named:
        names = ", ".join(map(str, present))
        cause = ": this build of PyTorch has no CUDA" if "cuda" in name and _lacks_cuda() else ""
        raise InputError(f"there is no device {name!r} here, only {names}{cause}")
    for device in named:  # one at a time, since a probed card keeps a context in its memory
        if not _fault(device):
            return device
    raise InputError(f"{_label(named[0])} cannot be used: {_fault(named[0])}")


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; emulated, it is slower than float32."""
    if device.type == "cuda":
        with torch.cuda.device(device):
            native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and _cpu_has_bfloat16()
    return torch.bfloat16 if native else torch.float32


def weight_format(device: torch.device) -> torch.memory_format:
    """Channels-last is faster, but convolution on Apple's GPU ignores its weights' strides."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last


def to_device(model: Model, device: torch.device) -> Model:
    """Move `model` in place. Its weights keep their memory format if `device` can read it."""
    if weight_format(device) == torch.contiguous_format:
        model.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    return model.to(device)


def free_memory(card: torch.device) -> int:
    """The bytes that torch can still allocate on a CUDA device, with those it has cached."""
    cached = torch.cuda.memory_reserved(card) - torch.cuda.memory_allocated(card)
    return torch.cuda.mem_get_info(card)[0] + cached


def _present_devices() -> list[torch.device]:
    # CUDA numbers the fastest card 0. Those that its driver cannot run are counted too.
    cards = [torch.device("cuda", number) for number in range(torch.cuda.device_count())]
    return [*cards, *([torch.device("mps")] if torch.mps.is_available() else []), _CPU]


def _lacks_cuda() -> bool:
    """Whether there is an NVIDIA driver that this build of torch cannot use."""
    return not torch.backends.cuda.is_built() and shutil.which("nvidia-smi") is not None


def _label(device: torch.device) -> str:
    if device.type != "cuda":
        return "Apple GPU" if device.type == "mps" else "CPU"
    try:
        return f"{torch.cuda.get_device_name(device)} ({device})"
    except (RuntimeError, torch.cuda.DeferredCudaCallError):  # CUDA did not start
        return f"GPU {device}"


@cache
def _fault(device: torch.device) -> str:
    """Why `device` cannot be trusted, or "". torch lists even cards that it has no kernels for."""
    if device.type == "cpu":
        return ""
    expected = _probe(_CPU, torch.float32)
    try:
        with exclusive(device):
            outputs = [_probe(device, dtype) for dtype in {torch.float32, fast_dtype(device)}]
    except Exception as error:  # each backend raises types of its own
        # Advice on debugging follows the first sentence.
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        return f"a test network failed on it ({cause or type(error).__name__})"
    if all((output - expected).norm() < _PROBE_TOLERANCE * expected.norm() for output in outputs):
        return ""
    return "a test network's output on it differs from the CPU's"


def _probe(device: torch.device, dtype: torch.dtype) -> Tensor:
    """The output of a small, fixed network with the kinds of layer that the real ones have."""
    generator = torch.Generator().manual_seed(0)

    def random(*shape: int) -> Tensor:
        values = torch.randn(shape, generator=generator).contiguous(
            memory_format=weight_format(device)
        )
        return values.to(device, dtype)

    features = random(1, 3, 24, 32).contiguous(memory_format=torch.channels_last)
    features = fn.conv2d(features, random(16, 3, 3, 3), padding=1).relu()
    features = fn.conv2d(features, random(16, 16, 3, 3), stride=2).relu()
    features = fn.conv2d(features, random(16, 1, 5, 5), groups=16)
    return (features.permute(0, 2, 3, 1) @ random(1, 1, 16, 16)).cpu().float()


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
