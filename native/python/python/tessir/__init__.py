"""Compiles MLIR tensor programs to machine code, and calls them on NumPy arrays."""

from itertools import zip_longest
from os import PathLike
from typing import Any, Literal

import numpy
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._native import Error

__all__ = ["Error", "Function", "Module", "compile", "load"]


class Function:
    """A public function of a module. It releases the GIL, and any number of threads may call it at once."""

    def __init__(self, name: str, function: _native.Function) -> None:
        self.__name__ = name
        self._function = function
        self._scalar_arguments = function.scalar_arguments()
        self._scalar_results = function.scalar_results()

    def __call__(self, *arguments: ArrayLike) -> Any:
        """Gives None, the one result, or a tuple of them. A scalar is a Python number, and the rest are arrays."""
        typed = zip_longest(arguments, self._scalar_arguments[: len(arguments)])
        arrays = [self._array(position, argument, code) for position, (argument, code) in enumerate(typed)]
        returned = zip(map(numpy.asarray, self._function.call(arrays)), self._scalar_results, strict=True)
        results = tuple(array.item() if is_scalar and array.dtype != "V2" else array for array, is_scalar in returned)
        return results if len(results) > 1 else next(iter(results), None)

    def __repr__(self) -> str:
        return f"<tessir.Function @{self.__name__} : {self._function.signature()}>"

    def _array(self, position: int, argument: Any, scalar_code: str | None) -> NDArray[Any]:
        # As in NumPy, a Python number takes the type that is asked for, unless that is of a lesser kind.
        is_number = type(argument) in (bool, int, float, complex)
        if is_number and scalar_code and numpy.result_type(argument, numpy.dtype(scalar_code)) == scalar_code:
            try:
                with numpy.errstate(over="raise"):
                    return numpy.asarray(argument, dtype=scalar_code)
            except (OverflowError, FloatingPointError) as error:
                raise ValueError(f"argument #{position} of '{self.__name__}': {error}") from None
        array = numpy.asarray(argument)
        has_whole_strides = all(stride % max(array.itemsize, 1) == 0 for stride in array.strides)
        if array.flags.aligned and array.dtype.isnative and has_whole_strides:
            return array
        copy = array.astype(array.dtype.newbyteorder("="))
        # A write to the copy would be lost, so a function that writes must refuse it.
        copy.flags.writeable = False
        return copy


class Module:
    """Machine code. Its public functions are its attributes, and also its items, for names that Python cannot spell."""

    def __init__(self, program: _native.Program) -> None:
        self.__program = program

    def __getitem__(self, name: str) -> Function:
        if name not in self.__program.function_names():
            raise KeyError(name)
        return Function(name, self.__program.function(name))

    def __getattr__(self, name: str) -> Function:
        if name.startswith("_Module__") or name not in self.__program.function_names():
            raise AttributeError(f"the module has no public function '{name}'", name=name, obj=self)
        function = vars(self)[name] = self[name]
        return function

    def __dir__(self) -> list[str]:
        return self.__program.function_names()

    def __repr__(self) -> str:
        return f"<tessir.Module of {', '.join(dir(self)) or 'no functions'}>"


def compile(
    text: str | bytes, threads: int = 1, fast_math: bool = False, backend: Literal["clang", "cranelift"] | None = None
) -> Module:
    """Compiles MLIR at any level. Bytes may be text or bytecode.

    Without a `backend`, it uses clang if there is one, and else Cranelift. The program is trusted like any native code.
    """
    return Module(_native.compile(text.encode() if isinstance(text, str) else text, threads, fast_math, backend))


def load(path: str | PathLike[str]) -> Module:
    """Loads a library that `tessir-opt --emit=shared-library` wrote. It is trusted like any native code."""
    return Module(_native.load(path))
