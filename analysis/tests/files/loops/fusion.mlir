// RUN: fusion

// Each row is read backwards, so the inner loops fuse only at the cost of a shift across the whole row.
func.func @rows(%a: memref<4x4xi32>, %b: memref<4x4xi32>, %c: memref<4x4xi32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %x = affine.load %a[%i, %j] : memref<4x4xi32>
      affine.store %x, %b[%i, %j] : memref<4x4xi32>
    }
  }
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %x = affine.load %b[%i, 3 - %j] : memref<4x4xi32>
      affine.store %x, %a[%i, %j] : memref<4x4xi32>
    }
  }
  return
}

// -----

// The first nest moves down past the constant.
func.func @siblings(%a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  %two = arith.constant 2 : i32
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    %y = arith.muli %x, %two : i32
    affine.store %y, %c[%i] : memref<8xi32>
  }
  return
}

// -----

func.func @value_between(%a: memref<8xi32>, %b: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  %last = affine.load %b[7] : memref<8xi32>
  %square = arith.muli %last, %last : i32
  affine.for %i = 0 to 8 {
    %x = affine.load %b[%i] : memref<8xi32>
    %y = arith.addi %x, %square : i32
    affine.store %y, %a[%i] : memref<8xi32>
  }
  return
}
