// RUN: buffer-results-to-out-params
func.func private @declared() -> (memref<2xf32, strided<[?], offset: ?>> {test.note})
func.func private @defined(%x: i32) -> (memref<f32>, i32) {
  %a = memref.alloc() : memref<f32>
  return %a, %x : memref<f32>, i32
}
func.func @public(%x: i32) -> (memref<f32>, i32) {
  %0 = call @declared() : () -> memref<2xf32, strided<[?], offset: ?>>
  %1:2 = call @defined(%x) : (i32) -> (memref<f32>, i32)
  return %1#0, %1#1 : memref<f32>, i32
}
// -----
func.func private @dynamic() -> memref<?xf32>
func.func @caller() {
  %0 = call @dynamic() : () -> memref<?xf32>
  return
}
// -----
func.func private @strided() -> memref<2xf32, strided<[2]>>
