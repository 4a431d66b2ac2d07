import subprocess
import sys


def test_the_timing_command_drives_a_whole_window(folder):
    command = [sys.executable, "-m", "lfviewer", "bench", folder, "--only", "window"]
    command += ["--only", "window-exports"]
    lines = subprocess.check_output(command, text=True, timeout=300).splitlines()
    dragging = next(line for line in lines if "Dragging the focus" in line)
    assert int(dragging.split()[3]) > 0
    assert "Export: Looking Glass Quilt" in lines[-1]
