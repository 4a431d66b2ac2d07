import subprocess
import sys


def test_the_timing_command_drives_a_whole_window(folder):
    command = [sys.executable, "-m", "lfviewer.gui.timing", folder, "--opens", "1"]
    lines = subprocess.check_output(command, text=True, timeout=300).splitlines()
    dragging = next(line for line in lines if line.startswith("Dragging the focus"))
    assert int(dragging.split()[3]) > 0
    assert lines[-1].startswith("Memory over 1 opens")
