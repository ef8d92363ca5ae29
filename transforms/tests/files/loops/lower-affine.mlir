// RUN: lower-affine

// Only a dividend that may be negative needs the signed forms.
func.func @divisions(%a: memref<8xi32>, %n: index) -> (index, index, index) {
  affine.for %i = 0 to 8 step 2 {
    %x = affine.load %a[%i floordiv 3] : memref<8xi32>
    affine.store %x, %a[%i mod 4] : memref<8xi32>
  }
  %quotient = affine.apply affine_map<()[n] -> (n floordiv 3)>()[%n]
  %ceiling = affine.apply affine_map<()[n] -> (n ceildiv 3)>()[%n]
  %remainder = affine.apply affine_map<()[n] -> (n mod 3)>()[%n]
  return %quotient, %ceiling, %remainder : index, index, index
}

// -----

func.func @control(%a: memref<8xi32>, %n: index, %k: i32) -> i32 {
  %sum = affine.parallel (%i) = (0) to (min(8, symbol(%n))) reduce ("addi") -> i32 {
    %x = affine.if affine_set<(i) : (i - 2 >= 0, 5 - i >= 0)>(%i) -> i32 {
      %y = affine.load %a[%i] : memref<8xi32>
      affine.yield %y : i32
    } else {
      affine.yield %k : i32
    }
    affine.yield %x : i32
  }
  return %sum : i32
}
