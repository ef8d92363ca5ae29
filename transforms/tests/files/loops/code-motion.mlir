// RUN: loop-invariant-code-motion

// The product leaves both loops, and so does the division, as they are sure to run. The load has an effect.
func.func @only_what_cannot_fail(%a: memref<8xi32>, %k: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %one = arith.constant 1 : i32
  scf.for %i = %c0 to %c8 step %c1 {
    affine.for %j = 0 to 2 {
      %square = arith.muli %k, %k : i32
      %divisor = arith.ori %square, %one : i32
      %x = arith.divui %k, %divisor : i32
      %y = memref.load %a[%c0] : memref<8xi32>
      %z = arith.addi %x, %y : i32
      memref.store %z, %a[%i] : memref<8xi32>
    }
  }
  return
}
