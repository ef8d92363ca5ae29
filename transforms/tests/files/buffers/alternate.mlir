// RUN: alternate-loop-buffers,canonicalize
// A new inside is computed straight into the twin.
func.func @copied_back(%input: memref<8xf32>, %steps: index) -> memref<8xf32> {
  %u = memref.alloc() : memref<8xf32>
  memref.copy %input, %u : memref<8xf32> to memref<8xf32>
  %left = memref.subview %u[0] [6] [1] : memref<8xf32> to memref<6xf32, strided<[1]>>
  affine.for %step = 0 to 5 {
    %right = memref.subview %u[2] [6] [1] : memref<8xf32> to memref<6xf32, strided<[1], offset: 2>>
    %sums = memref.alloc() : memref<6xf32>
    linalg.add ins(%left, %right : memref<6xf32, strided<[1]>>, memref<6xf32, strided<[1], offset: 2>>)
        outs(%sums : memref<6xf32>)
    %inside = memref.subview %u[1] [6] [1] : memref<8xf32> to memref<6xf32, strided<[1], offset: 1>>
    memref.copy %sums, %inside : memref<6xf32> to memref<6xf32, strided<[1], offset: 1>>
  }
  return %u : memref<8xf32>
}
// -----
// The argument is only read, so two buffers take turns after it.
func.func @carried(%input: memref<2x2xf32>) -> memref<2x2xf32> {
  %r = affine.for %step = 0 to 5 iter_args(%last = %input) -> memref<2x2xf32> {
    %new = memref.alloc() : memref<2x2xf32>
    linalg.transpose ins(%last : memref<2x2xf32>) outs(%new : memref<2x2xf32>) permutation = [1, 0]
    affine.yield %new : memref<2x2xf32>
  }
  return %r : memref<2x2xf32>
}
