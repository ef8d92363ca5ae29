// RUN: affine-loop-invariant-code-motion{assume-distinct-arguments}

func.func @loads_leave_loops_that_run(%a: memref<8xi32>, %b: memref<8xi32>, %n: index) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  affine.for %i = 0 to min affine_map<()[n] -> (n, 8)>()[%n] {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %a[3] : memref<8xi32>
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}

// -----

func.func @division_stays_behind_its_assertion(%a: memref<8xi32>, %k: i32, %l: i32) {
  affine.for %i = 0 to 8 {
    %is_fine = arith.cmpi ne, %k, %l : i32
    cf.assert %is_fine, "the divisor would be zero"
    %divisor = arith.subi %k, %l : i32
    %x = arith.divui %k, %divisor : i32
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}
