"""A stand-in for Apple's GPU, which computes on the CPU and refuses what a real one would.

Python sees its tensors on "mps". A CPU build of torch cannot hold tensors of that device, so
torch's C++ sees them on "meta", and the tensors that autograd makes there are wrapped too.
"""

from collections import Counter
from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from lfviewer import gpu_lock

aten = torch.ops.aten
GPU, META, CPU = torch.device("mps", 0), torch.device("meta"), torch.device("cpu")

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
_WEIGHT_ARGUMENT = {aten.convolution: 1, aten.convolution_backward: 2}


class GpuTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    device, is_mps, is_meta = GPU, True, False

    @staticmethod
    def __new__(cls, values):
        if values.dtype in (torch.float64, torch.complex128):
            raise TypeError("Apple's GPU has no float64")
        with torch.inference_mode(False):  # or views of weights could not be made in that mode
            tensor = cls._make_wrapper_subclass(
                cls,
                values.shape,
                values.stride(),
                values.storage_offset(),
                dtype=values.dtype,
                device=META,
            )
        tensor.on_cpu = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise RuntimeError(f"{func} ran on the GPU outside fake_gpu()")

    def __repr__(self):
        return f"GpuTensor({tuple(self.shape)})"

    def numpy(self):
        raise TypeError("a tensor on the GPU cannot become an array: use .cpu() first")

    def tolist(self):
        return self.cpu().tolist()


class _Placement(TorchFunctionMode):
    """Turns requests for "mps" into ones for "meta"."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if func in (torch.device, torch._C._nn._parse_to):
            return func(*args, **kwargs)
        if func is torch.Tensor.to:
            args = [META if _is_gpu(argument) else argument for argument in args]
        if _is_gpu(kwargs.get("device")):
            kwargs = kwargs | {"device": META}
        # For "meta", these two would drop their data.
        if func is torch.Tensor.new_tensor and isinstance(args[0], GpuTensor):
            func, args, kwargs = torch.tensor, args[1:], {"dtype": args[0].dtype, "device": META}
        if func is torch.tensor and kwargs.get("device") == META:
            return func(*args, **kwargs | {"device": CPU}).to(META)
        return func(*args, **kwargs)


def _is_gpu(argument):
    return isinstance(argument, str | torch.device) and str(argument).startswith("mps")


def _is_meta(argument):
    return isinstance(argument, torch.device) and argument == META


class _Kernels(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = Counter()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        leaves = tree_leaves((args, kwargs))
        if not any(isinstance(leaf, GpuTensor) or _is_meta(leaf) for leaf in leaves):
            return func(*args, **kwargs)
        # Under inference_mode, composite operations such as conv2d and `to` arrive whole.
        if torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), _COMPOSITE):
            with self:
                return func._op_dk(_COMPOSITE, *args, **kwargs)
        _check(func, args, kwargs)
        self.calls[func.overloadpacket.__name__] += 1
        wrappers = {}

        def unwrap(value):
            if not isinstance(value, GpuTensor):
                return CPU if isinstance(value, torch.device) else value
            wrappers[id(value.on_cpu)] = value
            return value.on_cpu

        def wrap(value):
            if not isinstance(value, torch.Tensor):
                return value
            return wrappers[id(value)] if id(value) in wrappers else GpuTensor(value)

        result = func(*tree_map(unwrap, args), **tree_map(unwrap, kwargs))
        if func is aten.copy_.default:
            return args[0]
        return result if kwargs.get("device") == CPU else tree_map(wrap, result)


def _check(func, args, kwargs):
    operation = func.overloadpacket
    if not gpu_lock.is_held():
        raise RuntimeError(f"{func} ran on the GPU without the lock")
    if operation in _WEIGHT_ARGUMENT and not args[_WEIGHT_ARGUMENT[operation]].is_contiguous():
        raise RuntimeError(f"{func} would misread weights that are not contiguous")
    if operation in (aten.copy_, aten._to_copy):
        return
    if operation in _INDEXING and isinstance(args[0], GpuTensor):
        args = args[2:]  # indices may stay on the CPU, and so may scalars
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    if any(tensor.ndim and not isinstance(tensor, GpuTensor) for tensor in tensors):
        raise RuntimeError(f"{func} mixes devices")


@contextmanager
def fake_gpu():
    """Make "mps" usable on this thread. Yields a count of the operations run on it, by name."""
    with _Placement(), _Kernels() as kernels:
        yield kernels.calls
