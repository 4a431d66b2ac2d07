import shutil
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from lfviewer import devices
from lfviewer.devices import device_choices, fast_dtype, pick_device, rejected_devices
from lfviewer.errors import InputError

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def machine(monkeypatch):
    """CUDA `cards` by name, each a function that spoils the probe's output or passes it on."""
    machine, probe = SimpleNamespace(cards={}, probed=[], bfloat16=False), devices._probe

    def probe_card(device, dtype):
        output = probe(torch.device("cpu"), dtype)
        if device.type == "cpu":
            return output
        machine.probed.append(device.index)
        return list(machine.cards.values())[device.index](output, dtype)

    monkeypatch.setattr(devices, "_probe", probe_card)
    monkeypatch.setattr(devices, "_fault", cache(devices._fault.__wrapped__))
    monkeypatch.setattr(shutil, "which", lambda _: None)
    monkeypatch.setattr(torch.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(machine.cards))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda card: list(machine.cards)[card.index])
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: machine.bfloat16)
    return machine


def working(output, dtype):
    return output


def without_kernels(output, dtype):
    raise RuntimeError(f"{NO_KERNEL}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1")


@pytest.mark.parametrize("bfloat16", [False, True])
def test_working_cards_are_offered_by_name_before_the_cpu(machine, bfloat16):
    machine.cards, machine.bfloat16 = {"RTX 4090": working, "T4": working}, bfloat16
    assert list(device_choices().items()) == [
        ("cuda:0", "RTX 4090 (cuda:0)"),
        ("cuda:1", "T4 (cuda:1)"),
        ("cpu", "CPU"),
    ]
    assert rejected_devices() == []


def test_a_card_is_probed_once_and_only_when_it_is_needed(machine):
    machine.cards = {"RTX 4090": working, "T4": working}
    random_state = torch.get_rng_state()
    picked = [str(pick_device(name)) for name in ("cpu", None, "cuda", "cuda:0")]
    assert picked == ["cpu", "cuda:0", "cuda:0", "cuda:0"]
    assert machine.probed == [0]
    assert torch.equal(torch.get_rng_state(), random_state)


def test_a_card_that_fails_is_passed_over_and_refused_with_the_cause(machine):
    machine.cards = {"GTX 1080": without_kernels, "T4": working}
    assert pick_device() == pick_device("cuda") == torch.device("cuda:1")
    assert list(device_choices()) == ["cuda:1", "cpu"]
    assert rejected_devices() == [
        f"GTX 1080 (cuda:0) is not used: a test network failed on it ({NO_KERNEL})."
    ]
    with pytest.raises(InputError, match=f"GTX 1080.*{NO_KERNEL}"):
        pick_device("cuda:0")


@pytest.mark.parametrize(
    "card",
    [
        lambda output, _: output.flip(-1),
        lambda output, _: output * torch.nan,
        lambda output, dtype: output * (dtype == torch.float32),
    ],
    ids=["misplaced", "not a number", "only in bfloat16"],
)
def test_a_card_that_computes_wrongly_is_not_the_default(machine, card):
    machine.cards, machine.bfloat16 = {"T4": card}, True
    assert pick_device() == torch.device("cpu")
    with pytest.raises(InputError, match=r"T4.*differs from the CPU's"):
        pick_device("cuda")


def test_a_driver_that_is_too_old_is_the_cause_though_the_card_has_no_name(machine, monkeypatch):
    def start_cuda(*_):
        raise RuntimeError("The NVIDIA driver on your system is too old. Please update it.")

    machine.cards = {"T4": start_cuda}
    monkeypatch.setattr(torch.cuda, "get_device_name", start_cuda)
    assert device_choices() == {"cpu": "CPU"}
    (sentence,) = rejected_devices()
    assert sentence.startswith("GPU cuda:0 is not used")
    assert sentence.endswith("(The NVIDIA driver on your system is too old).")


def test_a_cpu_build_beside_an_nvidia_driver_is_the_cause(machine, monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    assert rejected_devices() == []
    monkeypatch.setattr(shutil, "which", {"nvidia-smi": "nvidia-smi"}.get)
    assert rejected_devices() == ["No NVIDIA GPU is used: this build of PyTorch has no CUDA."]
    with pytest.raises(InputError, match="has no CUDA"):
        pick_device("cuda")


def test_a_present_device_is_picked_by_name(device):
    assert pick_device(str(device)) == pick_device(device) == device


@pytest.mark.parametrize("name", ["toaster", "cuda:99"])
def test_an_absent_device_is_named_beside_those_present(name):
    with pytest.raises(InputError, match=f"{name}.*cpu"):
        pick_device(name)


@pytest.mark.skipif(not Path("/proc/cpuinfo").exists(), reason="compares with Linux's own list")
@pytest.mark.parametrize("older_torch", [False, True])
def test_bfloat16_is_used_only_where_the_processor_has_it(monkeypatch, older_torch):
    monkeypatch.setattr(devices, "_cpu_has_bfloat16", devices._cpu_has_bfloat16.__wrapped__)
    if older_torch:
        monkeypatch.delattr(torch.cpu, "get_capabilities", raising=False)
    native = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    assert fast_dtype(torch.device("cpu")) == (torch.bfloat16 if native else torch.float32)
