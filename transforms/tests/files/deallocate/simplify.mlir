// RUN: buffer-deallocation-simplification
// Two new buffers differ from each other and from the arguments, which may be one.
func.func @apart(%p: memref<4xf32>, %q: memref<4xf32>, %c: i1) -> (i1, i1, i1) {
  %true = arith.constant true
  %false = arith.constant false
  %a = memref.alloc() : memref<4xf32>
  %b = memref.alloc() : memref<4xf32>
  %part = memref.subview %b[1] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 1>>
  %stack = memref.alloca() : memref<4xf32>
  %r:3 = bufferization.dealloc (%a, %b, %p : memref<4xf32>, memref<4xf32>, memref<4xf32>) if (%true, %c, %false)
      retain (%part, %q, %stack : memref<2xf32, strided<[1], offset: 1>>, memref<4xf32>, memref<4xf32>)
  memref.dealloc %b : memref<4xf32>
  return %r#0, %r#1, %r#2 : i1, i1, i1
}
