import pytest

from lfviewer.devices import pick_device
from lfviewer.errors import InputError


def test_a_present_device_is_picked_by_name(device):
    assert pick_device(str(device)) == pick_device(device) == device


@pytest.mark.parametrize("name", ["toaster", "cuda:99"])
def test_an_absent_device_is_named_beside_those_present(name):
    with pytest.raises(InputError, match=f"{name}.*cpu"):
        pick_device(name)
