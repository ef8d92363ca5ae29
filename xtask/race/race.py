"""Times pretrained models in tessir, PyTorch and ONNX Runtime, and prints a Markdown table.

`cargo xtask bench race` runs this. It needs the packages of requirements.txt, and fetches the models from Hugging Face.
"""

import argparse
import ctypes
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import onnxruntime
import torch
from models import MODELS, Entry
from torch import Tensor
from torch_mlir import fx

CALLS = 12
TOLERANCE = 5e-4


def export(entry: Entry, folder: Path) -> None:
    """Writes model.mlir and model.onnx."""
    entry.net.eval().requires_grad_(False)
    for module in entry.net.modules():
        module._non_persistent_buffers_set.clear()  # torch-mlir looks for buffers in the state dict
    length = torch.export.Dim("length", min=2, max=511)
    shapes = tuple({1: length} for _ in entry.inputs) if entry.has_dynamic_length else None
    program = torch.export.export(entry.net, entry.inputs, dynamic_shapes=shapes)
    torch.onnx.export(program, (), folder / "model.onnx", verbose=False)
    linalg = fx.export_and_import(program, output_type="linalg-on-tensors", func_name="forward")
    with (folder / "model.mlir").open("w") as text:
        linalg.operation.print(file=text)


def as_memref(tensor: Tensor) -> ctypes.Array[ctypes.c_int64]:
    fields = (tensor.data_ptr(), tensor.data_ptr(), 0, *tensor.shape, *tensor.stride())
    return (ctypes.c_int64 * len(fields))(*fields)


def in_tessir(opt: str, folder: Path, threads: int, entry: Entry, expected: Tensor) -> Callable[[], object]:
    """Compiles the model, checks its result, and gives a call of it."""
    library = folder / f"model-{threads}.so"
    pipeline = f"--tensor-to-cfg-pipeline=threads={threads} fast-math"
    flags = ["--llvm-request-c-wrappers", pipeline, "--emit=shared-library"]
    subprocess.run([opt, folder / "model.mlir", *flags, "-o", library], check=True)
    forward = ctypes.CDLL(str(library))["_mlir_ciface_forward"]
    libc = ctypes.CDLL(None)

    def call(copy: Tensor | None = None) -> None:
        result = as_memref(expected)
        forward(result, *(as_memref(tensor) for tensor in entry.inputs))
        if copy is not None:
            ctypes.memmove(copy.data_ptr(), result[1], copy.nbytes)
        libc.free(ctypes.c_void_p(result[0]))

    found = torch.empty(expected.shape)
    call(found)
    torch.testing.assert_close(found, expected, rtol=0, atol=TOLERANCE * float(expected.abs().max()))
    return call


def in_onnx_runtime(folder: Path, threads: int, entry: Entry) -> Callable[[], object]:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    # Idle workers would otherwise spin while the next side is timed.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(folder / "model.onnx", settings)
    feeds = {known.name: tensor.numpy() for known, tensor in zip(session.get_inputs(), entry.inputs, strict=True)}
    return lambda: session.run(None, feeds)


def print_row(name: str, entry: Entry, opt: str, folder: Path, threads: int) -> None:
    torch.set_num_threads(threads)
    in_pytorch = torch.inference_mode()(lambda: entry.net(*entry.inputs))
    sides = [in_tessir(opt, folder, threads, entry, in_pytorch()), in_onnx_runtime(folder, threads, entry), in_pytorch]
    times = [1000 * min(timeit.repeat(side, number=1, repeat=CALLS)) for side in sides]
    cells = [name, str(threads), *(f"{time:.1f}" for time in times), f"{min(times[1:]) / times[0]:.2f}x"]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opt", help="the path of tessir-opt")
    parser.add_argument("models", nargs="*", help=f"some of {', '.join(MODELS)}")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.models if name not in MODELS]:
        parser.error(f"{unknown[0]} is not a model of the race")
    print("| model | threads | tessir (ms) | ONNX Runtime | PyTorch | speed over the faster |")
    print("| --- " * 6 + "|")
    for name in arguments.models or MODELS:
        entry = MODELS[name]()
        with tempfile.TemporaryDirectory() as folder:
            export(entry, Path(folder))
            for threads in (1, 2):
                print_row(name, entry, arguments.opt, Path(folder), threads)


if __name__ == "__main__":
    main()
