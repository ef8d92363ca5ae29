// RUN: convert-bufferization-to-memref
func.func @clone(%a: memref<?xf32, strided<[?], offset: ?>>) -> memref<?xf32, strided<[?], offset: ?>> {
  %b = bufferization.clone %a : memref<?xf32, strided<[?], offset: ?>> to memref<?xf32, strided<[?], offset: ?>>
  return %b : memref<?xf32, strided<[?], offset: ?>>
}

func.func @dealloc(%a: memref<f32>, %b: memref<f32>, %kept: memref<f32>, %c: i1) -> i1 {
  %true = arith.constant true
  %owned = bufferization.dealloc (%a, %b : memref<f32>, memref<f32>) if (%true, %c) retain (%kept : memref<f32>)
  return %owned : i1
}
