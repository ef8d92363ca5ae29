// RUN: remarks buffer-deallocation-pipeline
// What the program frees through the table is left to it, also where a callee does that.
func.func private @finish(%row: memref<i32>) {
  memref.dealloc %row : memref<i32>
  return
}
func.func @main() {
  %table = memref.alloca() : memref<memref<i32>>
  %row = memref.alloc() : memref<i32>
  memref.store %row, %table[] : memref<memref<i32>>
  %again = memref.load %table[] : memref<memref<i32>>
  call @finish(%again) : (memref<i32>) -> ()
  return
}
// -----
// A view of bytes has an address of its own, and still keeps them alive.
func.func private @either(%c: i1, %other: memref<i32>) -> i32 {
  %c4 = arith.constant 4 : index
  %seven = arith.constant 7 : i32
  %r = scf.execute_region -> memref<i32> {
    %bytes = memref.alloc() : memref<8xi8>
    %view = memref.view %bytes[%c4][] : memref<8xi8> to memref<i32>
    memref.store %seven, %view[] : memref<i32>
    %chosen = arith.select %c, %view, %other : memref<i32>
    %x = memref.load %view[] : memref<i32>
    scf.yield %chosen : memref<i32>
  }
  %x = memref.load %r[] : memref<i32>
  return %x : i32
}
func.func @main() {
  %true = arith.constant true
  %other = memref.alloca() : memref<i32>
  %x = call @either(%true, %other) : (i1, memref<i32>) -> i32
  vector.print %x : i32
  return
}
