"""Gives the outputs of a graph the strides, and the shared memory, that they have in eager mode.

Compiled code gives each output row-major memory of its own. AOTAutograd, however, rebuilds an output that is a view by
applying that output's strides and offset to its base, and a later `view` in the user's code relies on strides too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor


class View(NamedTuple):
    # The position of the base among the inputs, which the outputs follow.
    base: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    # In the view's elements, from the first element of the base.
    offset: int


class Views:
    """How the outputs of one graph lie in memory, for one set of sizes."""

    def __init__(self) -> None:
        # Both are keyed by the position of an output.
        self._views: dict[int, View] = {}
        self._base_strides: dict[int, tuple[int, ...]] = {}

    def record(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None:
        """Looks at the tensors of a trace, in which each input starts at the beginning of its storage."""
        bases = {storage_of(tensor): position for position, tensor in enumerate(inputs)}
        for position, output in enumerate(outputs):
            if storage_of(output) not in bases and is_plain(output) and fills_its_storage(output):
                bases[storage_of(output)] = len(inputs) + position
                self._base_strides[position] = output.stride()

        for position, output in enumerate(outputs):
            base = bases.get(storage_of(output))
            if base is None or base == len(inputs) + position or not is_plain(output):
                continue
            self._views[position] = View(base, tuple(output.shape), output.stride(), int(output.storage_offset()))

    def restore(self, inputs: Sequence[Tensor], computed: Sequence[Tensor]) -> list[Tensor]:
        """The outputs, given those that the compiled code has computed."""
        outputs = list(computed)
        for position, strides in self._base_strides.items():
            base = outputs[position]
            dimensions = zip(base.shape, base.stride(), strides, strict=True)
            if any(size > 1 and found != wanted for size, found, wanted in dimensions):
                outputs[position] = torch.empty_strided(base.shape, strides, dtype=base.dtype).copy_(base)

        tensors = [*inputs, *outputs]
        for position, view in self._views.items():
            base = tensors[view.base]
            output = torch.empty(0, dtype=outputs[position].dtype)
            start = base.storage_offset() * base.element_size() // output.element_size()
            outputs[position] = output.set_(base.untyped_storage(), start + view.offset, view.shape, view.strides)
        return outputs


def storage_of(tensor: Tensor) -> int:
    """What identifies the storage of a tensor that has no memory, and so no address."""
    return int(tensor.untyped_storage()._cdata)


def is_plain(tensor: Tensor) -> bool:
    """Whether fixed sizes, strides and an offset are all that tells `tensor` from its storage."""
    numbers = (*tensor.shape, *tensor.stride(), tensor.storage_offset())
    return all(isinstance(number, int) for number in numbers) and not tensor.is_conj() and not tensor.is_neg()


def fills_its_storage(tensor: Tensor) -> bool:
    stored_bytes = tensor.untyped_storage().nbytes()
    repeats = any(stride == 0 and size > 1 for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return isinstance(stored_bytes, int) and stored_bytes == tensor.numel() * tensor.element_size() and not repeats
