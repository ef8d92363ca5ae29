"""The back end of `torch.compile(model, backend="tessir")`.

Parameters and buffers are arguments of the compiled code, so each call sees their current values.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from numpy.typing import NDArray
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch.utils._python_dispatch import _disable_current_modes
from torch_mlir import fx

import tessir

from ._torch_decompositions import DECOMPOSITIONS
from ._torch_views import Views

# How many sets of sizes one graph keeps machine code for.
CACHED_SPECIALIZATIONS = 32


class TensorType(NamedTuple):
    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def compile_graph(
    graph: torch.fx.GraphModule, example_inputs: Sequence[Any], options: dict[str, Any] | None = None
) -> Any:
    """`options` are those of `tessir.compile`. The number of threads defaults to PyTorch's."""
    settings = {"threads": torch.get_num_threads(), **(options or {})}

    def compile_functional(functional: torch.fx.GraphModule, _inputs: Sequence[Any]) -> Any:
        replace_views(functional)
        return make_boxed_func(specializing(functional, settings))

    # AOTAutograd takes mutation and aliasing out of the graph, and replays them around it.
    return aot_autograd(fw_compiler=compile_functional, decompositions=DECOMPOSITIONS)(graph, example_inputs)


def replace_views(graph: torch.fx.GraphModule) -> None:
    """A view needs certain strides, which torch-mlir's decompositions do not keep. A reshape takes any."""
    for node in graph.graph.nodes:
        if node.target in (torch.ops.aten.view.default, torch.ops.aten._unsafe_view.default):
            node.target = torch.ops.aten.reshape.default
    graph.recompile()


def specializing(graph: torch.fx.GraphModule, settings: dict[str, Any]) -> Callable[..., list[Any]]:
    """Runs `graph` as code that is compiled for the sizes of each call."""

    @functools.lru_cache(CACHED_SPECIALIZATIONS)
    def specialize(signature: tuple[Any, ...]) -> tuple[tessir.Function, list[Any], Views]:
        text, outputs, views = export(graph, signature)
        return tessir.compile(text, **settings).forward, outputs, views

    def run(*inputs: Any) -> list[Any]:
        function, outputs, views = specialize(tuple(map(describe, inputs)))
        tensors = [value for value in inputs if isinstance(value, torch.Tensor)]
        results = function(*map(to_array, tensors))
        arrays = iter(results if isinstance(results, tuple) else [results])
        types = [output for output in outputs if isinstance(output, TensorType)]
        computed = [to_tensor(next(arrays), ty.dtype) for ty in types]
        remaining = iter(views.restore(tensors, computed))
        return [next(remaining) if isinstance(output, TensorType) else output for output in outputs]

    return run


def export(graph: torch.fx.GraphModule, signature: tuple[Any, ...]) -> tuple[str, list[Any], Views]:
    """The MLIR text of `graph` as a function `forward` from tensors to tensors, with the outputs' types and views.

    The other inputs, such as sizes, are fixed by `signature`, and the other outputs follow from them.
    """
    described: list[Any] = []
    views = Views()

    class TensorsOnly(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
            remaining = iter(tensors)
            outputs = graph(*(next(remaining) if isinstance(it, TensorType) else it for it in signature))
            if any(isinstance(output, torch.SymInt | torch.SymFloat | torch.SymBool) for output in outputs):
                raise tessir.Error("a graph cannot return a Python number that depends on the elements of a tensor")
            described[:] = map(describe, outputs)
            results = tuple(output for output in outputs if isinstance(output, torch.Tensor))
            views.record(tensors, results)
            return results

    types = [entry for entry in signature if isinstance(entry, TensorType)]
    # This runs within a call of the compiled graph, whose modes must not enter the trace.
    with _disable_current_modes(), torch.inference_mode(False), torch.no_grad():
        examples = [torch.empty_strided(ty.shape, ty.strides, dtype=ty.dtype) for ty in types]
        module = fx.export_and_import(TensorsOnly(), *examples, output_type="linalg-on-tensors", func_name="forward")
    return str(module), described, views


def describe(value: Any) -> Any:
    """What the compiled code depends on: the type of a tensor, and the value of anything else."""
    if not isinstance(value, torch.Tensor):
        return value
    if value.device.type != "cpu":
        raise ValueError(f"tessir computes on the CPU, and a tensor is on {value.device}")
    return TensorType(value.dtype, tuple(value.shape), value.stride())


def to_array(tensor: torch.Tensor) -> Any:
    """Shares the memory. NumPy has no `bfloat16`, so each such element is two raw bytes."""
    if tensor.dtype == torch.bfloat16:
        return tensor.detach().view(torch.int16).numpy().view("V2")
    return tensor.numpy(force=True)


def to_tensor(array: NDArray[Any], dtype: torch.dtype) -> torch.Tensor:
    if array.dtype == "V2":
        return torch.from_numpy(array.view("int16")).view(torch.bfloat16)
    # MLIR's integers may have lost their signedness.
    return torch.from_numpy(array).to(dtype)
