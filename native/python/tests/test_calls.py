import gc
import os
import shutil
import subprocess

import numpy
import pytest
from numpy.testing import assert_array_equal

import tessir

SOURCE = """
func.func @product(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c = arith.mulf %a, %b : tensor<?x?xf32>
  return %c : tensor<?x?xf32>
}
func.func @"mark.first"(%cells: memref<?xi8>, %mark: i8) {
  %zero = arith.constant 0 : index
  memref.store %mark, %cells[%zero] : memref<?xi8>
  return
}
func.func @check(%holds: i1, %x: f32) -> (f32, i1) {
  cf.assert %holds, "it does not hold"
  return %x, %holds : f32, i1
}
"""
GRID = numpy.arange(12, dtype=numpy.float32).reshape(3, 4)


@pytest.fixture(scope="module", params=["cranelift", None])
def module(request):
    return tessir.compile(SOURCE, backend=request.param)


def test_arrays_may_have_any_layout(module):
    unaligned = numpy.frombuffer(b"." + GRID.tobytes(), numpy.float32, offset=1).reshape(3, 4)
    for array in [GRID, GRID.T, GRID[::-1, ::2], GRID[:0], GRID.astype(">f4"), unaligned]:
        assert_array_equal(module.product(array, array), array * array)


def test_a_result_owns_its_memory():
    result = tessir.compile(SOURCE, backend="cranelift").product(GRID, GRID)
    gc.collect()
    result += 1
    assert_array_equal(result, GRID * GRID + 1)


def test_a_memref_is_changed_in_place(module):
    cells = numpy.zeros(4, numpy.int8)
    assert module["mark.first"](cells[::-1], 7) is None
    assert cells.tolist() == [0, 0, 0, 7]
    cells.flags.writeable = False
    with pytest.raises(ValueError, match="argument #0 .* for reading only"):
        module["mark.first"](cells, 7)


def test_scalars_are_python_numbers(module):
    assert module.check(True, 2) == (2.0, True)
    with pytest.raises(TypeError, match="argument #1"):
        module["mark.first"](numpy.zeros(1, numpy.int8), 1.5)
    with pytest.raises(ValueError, match="argument #1"):
        module["mark.first"](numpy.zeros(1, numpy.int8), 300)


@pytest.mark.parametrize(
    ("arguments", "kind", "saying"),
    [
        ((GRID,), TypeError, "takes 2 arguments, not 1"),
        ((GRID, GRID, GRID), TypeError, "takes 2 arguments, not 3"),
        ((GRID, GRID.astype(float)), TypeError, "'3x4xf64'"),
        ((GRID, "text"), TypeError, "argument #1"),
        ((GRID, None), TypeError, "argument #1"),
        ((GRID[0], GRID), ValueError, "argument #0"),
    ],
)
def test_a_bad_argument_is_named(module, arguments, kind, saying):
    with pytest.raises(kind, match=saying):
        module.product(*arguments)


def test_a_failure_is_an_exception(module):
    with pytest.raises(tessir.Error, match="it does not hold"):
        module.check(False, 0.0)


def test_a_fault_in_the_text_is_located():
    with pytest.raises(tessir.Error, match="<string>:2:3: error"):
        tessir.compile("func.func @f() {\n  arith.nothing\n}")
    with pytest.raises(ValueError, match="threads"):
        tessir.compile("", threads=0)


def test_the_text_may_be_the_bytes_of_a_file():
    saved = SOURCE.replace("\n", "\r\n").encode("utf-8-sig")
    assert tessir.compile(saved, backend="cranelift").check(True, 2) == (2.0, True)


def test_the_attributes_are_the_public_functions(module):
    assert dir(module) == ["check", "mark.first", "product"]
    assert not hasattr(module, "absent")


def test_only_a_library_is_loaded():
    with pytest.raises(tessir.Error, match="not an ELF library"):
        tessir.load(__file__)


@pytest.mark.skipif(not shutil.which("tessir-opt") and "CI" not in os.environ, reason="tessir-opt is not on the PATH")
def test_a_library_is_loaded(tmp_path):
    command = ["tessir-opt", "--tensor-to-cfg-pipeline", "--emit=shared-library", "-o", tmp_path / "a.so"]
    subprocess.run(command, input=SOURCE, text=True, check=True)
    assert_array_equal(tessir.load(tmp_path / "a.so").product(GRID.T, GRID.T), GRID.T * GRID.T)


def test_a_float_that_overflows_its_type_is_refused():
    same = tessir.compile("func.func @same(%x: f32) -> f32 { return %x : f32 }").same
    assert same(float("inf")) == float("inf")
    with pytest.raises(ValueError, match="argument #0"):
        same(1e300)
