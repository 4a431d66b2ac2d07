"""What is done for CUDA alone, with torch's CUDA calls replaced."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch

from lfviewer.depth import search, sweep
from lfviewer.depth.epinet import PublishedEpinet
from lfviewer.depth.stacks import SLOTS, ReferenceViews, ViewSelection
from lfviewer.focus.network import _captured
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from lfviewer.training import networks

CUDA, CPU = torch.device("cuda:0"), torch.device("cpu")
BLANK = LightField(np.zeros((9, 9, 512, 512, 3), np.uint8))


@pytest.fixture
def set_memory(monkeypatch):
    def set_memory(free_gb, cached_gb=0):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (int(free_gb * 1e9), 10**11))
        monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _: int((1 + cached_gb) * 1e9))
        monkeypatch.setattr(torch.cuda, "memory_allocated", lambda _: 10**9)

    return set_memory


def test_graphs_are_captured_one_at_a_time(monkeypatch):
    both_inside, log = threading.Barrier(2), []

    @contextmanager
    def capture(*_, **__):
        log.append("begin")
        with suppress(threading.BrokenBarrierError):
            both_inside.wait(0.3)
        yield
        log.append("end")

    for name in ("Stream", "CUDAGraph", "current_stream"):
        monkeypatch.setattr(torch.cuda, name, MagicMock())
    for name in ("device", "stream"):
        monkeypatch.setattr(torch.cuda, name, nullcontext)
    monkeypatch.setattr(torch.cuda, "graph", capture)
    with ThreadPoolExecutor(2) as pool:
        replays = list(pool.map(lambda picture: _captured(lambda: picture, CUDA), "ab"))
    assert log == ["begin", "end", "begin", "end"]
    assert [replay() for replay in replays] == ["a", "b"]


def tile_volume(device):
    selection, shears = ViewSelection(tuple(SLOTS), 1), list(range(16))
    plan = sweep.make_plan(selection, (4096, 4096), len(shears), lambda _: shears, device)
    return plan.tiles[0][0].pixels * len(shears)


@pytest.mark.parametrize(
    ("free_gb", "cached_gb", "volume"),
    [(80, 0, 2**23), (10, 0, 2**23), (6, 0, 2**22), (3, 0, 2**21), (0.5, 2.5, 2**21)],
)
def test_depths_tile_fits_the_free_memory(set_memory, free_gb, cached_gb, volume):
    set_memory(free_gb, cached_gb)
    assert 0.8 * volume < tile_volume(CUDA) <= volume


def test_on_a_full_card_depths_tile_is_the_cpus(set_memory):
    set_memory(0)
    assert tile_volume(CUDA) == tile_volume(CPU)


@pytest.mark.parametrize(("free_gb", "tiles"), [(8, 1), (1.5, 6)])
def test_the_published_networks_tile_fits_the_free_memory(set_memory, monkeypatch, free_gb, tiles):
    set_memory(free_gb)
    monkeypatch.setattr(torch.Tensor, "to", lambda tensor, _: tensor)
    border = PublishedEpinet.BORDER
    inner = np.s_[:, 0, border:-border, border:-border]
    model = MagicMock(BORDER=border, side_effect=lambda _, reference: reference[inner])
    finish(sweep.published_job(model, ReferenceViews(BLANK), CUDA))
    assert model.call_count == tiles


def test_a_deep_scene_is_matched_with_the_same_views_as_on_the_cpu(set_memory):
    set_memory(80)
    slope = np.tile(np.linspace(-8, 8, 128, dtype=np.float32), (128, 1))
    selection = ReferenceViews(BLANK).selections[0]
    plans = [search._plan(selection, BLANK.view_shape, slope, (-8, 8), d) for d in (CPU, CUDA)]
    assert plans[0].tiles == plans[1].tiles


@pytest.mark.parametrize(
    ("wanted", "picked"), [(None, "cuda:3"), ("cuda", "cuda:3"), ("cpu", "cpu")]
)
def test_under_torchrun_a_process_probes_only_its_own_card(monkeypatch, wanted, picked):
    pick_device = MagicMock(side_effect=torch.device)
    monkeypatch.setenv("LOCAL_RANK", "3")
    monkeypatch.setattr(networks, "dist", MagicMock())
    monkeypatch.setattr(networks, "pick_device", pick_device)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "set_device", MagicMock())
    with networks._process_group(wanted) as (device, _, _):
        assert device == torch.device(picked)
    pick_device.assert_called_once_with(picked)
