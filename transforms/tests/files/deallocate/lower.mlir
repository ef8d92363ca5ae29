// RUN: bufferization-lower-deallocations,cse,canonicalize
func.func @main() {
  %true = arith.constant true
  %a = memref.alloc() : memref<f32>
  %b = memref.alloc() : memref<f32>
  %same = arith.select %true, %b, %a : memref<f32>
  %owns = bufferization.dealloc (%a, %b : memref<f32>, memref<f32>) if (%true, %true) retain (%same : memref<f32>)
  vector.print %owns : i1
  bufferization.dealloc (%same : memref<f32>) if (%owns)
  return
}
// -----
// Many memrefs are compared in a loop.
func.func @main() {
  %yes = arith.constant true
  %m0 = memref.alloc() : memref<f32>
  %m1 = memref.alloc() : memref<f32>
  %m2 = memref.alloc() : memref<f32>
  %m3 = memref.alloc() : memref<f32>
  %owns = bufferization.dealloc (%m0, %m1, %m2, %m3, %m0, %m2, %m1
      : memref<f32>, memref<f32>, memref<f32>, memref<f32>, memref<f32>, memref<f32>, memref<f32>)
      if (%yes, %yes, %yes, %yes, %yes, %yes, %yes) retain (%m3 : memref<f32>)
  vector.print %owns : i1
  memref.dealloc %m3 : memref<f32>
  return
}
