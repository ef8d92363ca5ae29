// Complex numbers as values, in buffers, and across calls and branches.

memref.global constant @roots : memref<3xcomplex<f32>> = dense<[(1.0, 0.0), (0.0, 1.0), (-3.0, 4.0)]>
memref.global @narrow : memref<2xcomplex<bf16>> = dense<(1.5, -2.0)>

func.func private @show(%z: complex<f32>) {
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  vector.print %re : f32
  vector.print %im : f32
  return
}

func.func private @larger(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
  %a = complex.abs %z : complex<f32>
  %b = complex.abs %w : complex<f32>
  %is_first = arith.cmpf ogt, %a, %b : f32
  %larger = arith.select %is_first, %z, %w : complex<f32>
  return %larger : complex<f32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %start = complex.constant [2.0 : f32, 0.5 : f32] : complex<f32>
  %roots = memref.get_global @roots : memref<3xcomplex<f32>>
  %copy = memref.alloc() : memref<3xcomplex<f32>>
  memref.copy %roots, %copy : memref<3xcomplex<f32>> to memref<3xcomplex<f32>>
  %product = scf.for %i = %c0 to %c3 step %c1 iter_args(%z = %start) -> complex<f32> {
    %root = memref.load %copy[%i] : memref<3xcomplex<f32>>
    %next = complex.mul %z, %root : complex<f32>
    memref.store %next, %copy[%i] : memref<3xcomplex<f32>>
    scf.yield %next : complex<f32>
  }
  %second = memref.load %copy[%c1] : memref<3xcomplex<f32>>
  %larger = call @larger(%second, %product) : (complex<f32>, complex<f32>) -> complex<f32>
  %quotient = complex.div %larger, %second : complex<f32>
  call @show(%second) : (complex<f32>) -> ()
  call @show(%larger) : (complex<f32>) -> ()
  call @show(%quotient) : (complex<f32>) -> ()

  %bits = complex.bitcast %start : complex<f32> to i64
  vector.print %bits : i64

  %narrow = memref.get_global @narrow : memref<2xcomplex<bf16>>
  %half = memref.load %narrow[%c1] : memref<2xcomplex<bf16>>
  %square = complex.mul %half, %half : complex<bf16>
  %im = complex.im %square : complex<bf16>
  vector.print %im : bf16
  return
}
