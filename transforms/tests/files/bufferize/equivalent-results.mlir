// RUN: drop-equivalent-buffer-results
// A public function keeps its signature.
func.func private @inner(%a: memref<4xi32>, %b: memref<4xi32>, %c: i1) -> (memref<?xi32>, memref<4xi32>) {
  %cast = memref.cast %a : memref<4xi32> to memref<?xi32>
  %either = arith.select %c, %a, %b : memref<4xi32>
  return %cast, %either : memref<?xi32>, memref<4xi32>
}
func.func private @middle(%a: memref<4xi32>, %c: i1) -> memref<?xi32> {
  %r:2 = call @inner(%a, %a, %c) : (memref<4xi32>, memref<4xi32>, i1) -> (memref<?xi32>, memref<4xi32>)
  return %r#0 : memref<?xi32>
}
func.func @outer(%a: memref<4xi32>, %c: i1) -> memref<?xi32> {
  %r = call @middle(%a, %c) : (memref<4xi32>, i1) -> memref<?xi32>
  return %r : memref<?xi32>
}
