// RUN: loop-invariant-code-motion
// Each op would fail, and the loop never runs.
func.func private @may_not_run(%t: tensor<?xi32>, %m: memref<4xi32>, %n: index, %far: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %0 = tensor.extract_slice %t[%far] [2] [1] : tensor<?xi32> to tensor<2xi32>
    %1 = tensor.cast %t : tensor<?xi32> to tensor<7xi32>
    %2 = tensor.empty(%far) : tensor<?xi32>
    %3 = tensor.expand_shape %t [[0, 1]] output_shape [%far, 3] : tensor<?xi32> into tensor<?x3xi32>
    %4 = memref.subview %m[%far] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: ?>>
    %5 = arith.remsi %far, %n : index
  }
  return
}
func.func @main() {
  %t = arith.constant dense<3> : tensor<4xi32>
  %loose = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  %m = memref.alloca() : memref<4xi32>
  %c0 = arith.constant 0 : index
  %far = arith.constant -9 : index
  call @may_not_run(%loose, %m, %c0, %far) : (tensor<?xi32>, memref<4xi32>, index, index) -> ()
  return
}
// -----
// The first division is sure to be reached, and the second is not.
func.func @sure_to_run(%a: i32, %b: i32, %c: i1) {
  affine.for %i = 0 to 3 {
    %0 = arith.divsi %a, %b : i32
    cf.assert %c, "guards the next"
    %1 = arith.divui %a, %b : i32
    vector.print %0 : i32
    vector.print %1 : i32
  }
  return
}
// -----
func.func @under_a_condition(%a: i32, %b: i32, %flags: memref<3xi1>) {
  affine.for %i = 0 to 3 {
    %c = affine.load %flags[%i] : memref<3xi1>
    scf.if %c {
      %product = arith.muli %a, %b : i32
      %quotient = arith.divsi %product, %b : i32
      %next = arith.addi %quotient, %a : i32
      vector.print %next : i32
    }
  }
  return
}
