import sys

import pytest
import torch
from PySide6.QtCore import QThread

from lfviewer import devices
from lfviewer.cli import main
from lfviewer.depth import estimate
from lfviewer.focus.network import NetworkRenderer
from lfviewer.focus.renderer import FocusRenderer
from lfviewer.gui.model.observable import watch


def test_a_runtime_error_in_a_job_reaches_the_user_and_it_can_be_tried_again(
    newcomer, folder, monkeypatch
):
    with monkeypatch.context() as broken:
        broken.setattr(estimate, "depth_job", lambda *_, **__: torch.ones(2) + torch.ones(3))
        newcomer.open(folder)
    assert newcomer.message.startswith("Estimating depth failed: The size of tensor")
    bar = newcomer.window.notice_bar
    newcomer.click(bar.more)
    assert bar.details.isVisible()
    assert "Traceback" in bar.details.toPlainText()
    newcomer.click(newcomer.control("Depth", "Estimate Depth"))
    newcomer.settle()
    assert newcomer.state.work.depth_is_final


def test_a_runtime_error_while_refocusing_reaches_the_user(user, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(FocusRenderer, "render", lambda *_: torch.ones(2) + torch.ones(3))
        user.press("]")
        user.settle()
    assert "The size of tensor" in user.message
    frame = user.state.canvas.frame()
    user.press("]")
    user.settle()
    assert user.state.canvas.frame() is not frame


def test_a_full_gpu_moves_the_work_to_the_cpu_and_says_so(newcomer, folder, monkeypatch):
    def on_cpu_only(real, place):
        def attempt(*arguments):
            if arguments[place] != "cpu":
                raise torch.OutOfMemoryError("CUDA out of memory")
            return real(*arguments)

        return attempt

    notices = []
    watch(lambda: notices.append(newcomer.state.notice()), newcomer.state.notice)
    monkeypatch.setattr(estimate, "depth_job", on_cpu_only(estimate.depth_job, 2))
    monkeypatch.setattr(NetworkRenderer, "__init__", on_cpu_only(NetworkRenderer.__init__, 2))
    newcomer.open(folder)
    assert newcomer.state.work.depth_is_final
    assert newcomer.state.canvas.frame().device == "cpu"
    assert "on the CPU" in newcomer.message
    assert not any(notice.is_failure for notice in filter(None, notices))


def test_the_device_is_chosen_in_the_window_and_remembered(launch, folder, monkeypatch):
    monkeypatch.setattr(devices, "device_choices", lambda: {"cuda:0": "A card", "cpu": "CPU"})
    monkeypatch.setattr(devices, "rejected_devices", lambda: ["Another card is not used."])
    (first := launch()).open(folder)
    assert first.message == "Another card is not used."
    assert first.state.work.pipeline().device is None
    first.choose(first.control("Camera", "Run on"), "CPU")
    assert first.state.work.pipeline().device == "cpu"
    (second := launch()).open(folder)
    assert (second.state.work.pipeline().device, second.message) == ("cpu", None)


def test_workers_have_stack_enough_for_numbas_compiler(newcomer):
    newcomer.window.controllers.tasks.call(int)
    sizes = {type(one).__name__: one.stackSize() for one in newcomer.window.findChildren(QThread)}
    assert sizes.keys() == {"Task", "Latest"}
    assert min(sizes.values()) >= 2**23


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_with_no_display_the_message_says_so(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert main(["--sample"]) == 1
    assert "there is no display" in capsys.readouterr().err
