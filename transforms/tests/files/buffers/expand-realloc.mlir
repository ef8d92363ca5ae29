// RUN: expand-realloc
func.func @main() {
  %seven = arith.constant 7 : i32
  %short = memref.alloc() : memref<2xi32>
  affine.store %seven, %short[1] : memref<2xi32>
  %long = memref.realloc %short : memref<2xi32> to memref<5xi32>
  %x = affine.load %long[1] : memref<5xi32>
  vector.print %x : i32
  memref.dealloc %long : memref<5xi32>
  return
}
