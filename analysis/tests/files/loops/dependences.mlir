// RUN: dependences

func.func @distances(%a: memref<16x16xi32>) {
  affine.for %i = 2 to 16 {
    affine.for %j = 0 to 15 {
      %x = affine.load %a[%i - 2, %j + 1] : memref<16x16xi32>
      affine.store %x, %a[%i, %j] : memref<16x16xi32>
    }
  }
  return
}

// -----

// Even and odd elements never meet.
func.func @strides(%a: memref<16xi32>) {
  %odd = memref.subview %a[1] [8] [2] : memref<16xi32> to memref<8xi32, strided<[2], offset: 1>>
  affine.for %i = 0 to 8 {
    %x = affine.load %odd[7 - %i] : memref<8xi32, strided<[2], offset: 1>>
    affine.store %x, %a[%i * 2] : memref<16xi32>
  }
  return
}

// -----

func.func @reshape(%a: memref<4x4xi32>) {
  %flat = memref.collapse_shape %a [[0, 1]] : memref<4x4xi32> into memref<16xi32>
  affine.for %i = 0 to 3 {
    %x = affine.load %flat[%i * 4] : memref<16xi32>
    affine.store %x, %a[%i + 1, 0] : memref<4x4xi32>
  }
  return
}

// -----

func.func @select(%a: memref<8xi32>, %b: memref<8xi32>, %which: i1) {
  %either = arith.select %which, %a, %b : memref<8xi32>
  affine.for %i = 0 to 8 {
    %x = affine.load %either[%i] : memref<8xi32>
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}

// -----

// The stores start where the loads end, whatever `%n` is.
func.func @symbol(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xi32>
    affine.store %x, %a[%i + symbol(%n)] : memref<?xi32>
  }
  return
}
