// RUN: buffer-results-to-out-params
func.func private @noted() -> (memref<2xf32, strided<[?], offset: ?>> {test.note}) {
  %a = memref.alloc() : memref<2xf32>
  %any = memref.cast %a : memref<2xf32> to memref<2xf32, strided<[?], offset: ?>>
  return %any : memref<2xf32, strided<[?], offset: ?>>
}
func.func private @defined(%x: i32) -> (memref<f32>, i32) {
  %a = memref.alloc() : memref<f32>
  return %a, %x : memref<f32>, i32
}
func.func @public(%x: i32) -> (memref<f32>, i32) {
  %0 = call @noted() : () -> memref<2xf32, strided<[?], offset: ?>>
  %1:2 = call @defined(%x) : (i32) -> (memref<f32>, i32)
  return %1#0, %1#1 : memref<f32>, i32
}
// -----
func.func private @dynamic() -> memref<?xf32> {
  %n = arith.constant 2 : index
  %a = memref.alloc(%n) : memref<?xf32>
  return %a : memref<?xf32>
}
func.func @caller() {
  %0 = call @dynamic() : () -> memref<?xf32>
  return
}
// -----
func.func private @strided(%m: memref<2xf32, strided<[2]>>) -> memref<2xf32, strided<[2]>> {
  return %m : memref<2xf32, strided<[2]>>
}
// -----
// A declaration keeps its signature, and so does a result whose copy could be told from it.
memref.global "private" @state : memref<i32> = dense<1>
func.func private @declared() -> memref<i32>
func.func private @handles() -> (memref<i32>, memref<i32>, memref<i32>, memref<i32>) {
  %seven = arith.constant 7 : i32
  %global = memref.get_global @state : memref<i32>
  %twice = memref.alloc() : memref<i32>
  %own = memref.alloc() : memref<i32>
  memref.store %seven, %own[] : memref<i32>
  return %global, %twice, %twice, %own : memref<i32>, memref<i32>, memref<i32>, memref<i32>
}
func.func @main() {
  %nine = arith.constant 9 : i32
  %r:4 = call @handles() : () -> (memref<i32>, memref<i32>, memref<i32>, memref<i32>)
  memref.store %nine, %r#0[] : memref<i32>
  memref.store %nine, %r#1[] : memref<i32>
  %global = memref.get_global @state : memref<i32>
  %x = memref.load %global[] : memref<i32>
  %y = memref.load %r#2[] : memref<i32>
  vector.print %x : i32
  vector.print %y : i32
  memref.dealloc %r#1 : memref<i32>
  memref.dealloc %r#3 : memref<i32>
  return
}
