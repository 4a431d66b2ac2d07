from pathlib import Path

import pytest
import torch

from lfviewer import devices
from lfviewer.devices import fast_dtype, pick_device
from lfviewer.errors import InputError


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
