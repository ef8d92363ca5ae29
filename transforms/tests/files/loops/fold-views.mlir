// RUN: fold-memref-alias-ops

func.func @chain(%a: memref<4x6xi32>, %b: memref<3xi32>) {
  %flat = memref.collapse_shape %a [[0, 1]] : memref<4x6xi32> into memref<24xi32>
  %part = memref.subview %flat[5] [3] [7] : memref<24xi32> to memref<3xi32, strided<[7], offset: 5>>
  affine.for %i = 0 to 3 {
    %x = affine.load %part[%i] : memref<3xi32, strided<[7], offset: 5>>
    affine.store %x, %b[%i] : memref<3xi32>
  }
  return
}

// -----

// The vector spans elements that are not next to each other in the source's last dimension.
func.func @vector_across_rows(%a: memref<4x6xi32>) -> vector<8xi32> {
  %flat = memref.collapse_shape %a [[0, 1]] : memref<4x6xi32> into memref<24xi32>
  %v = affine.vector_load %flat[2] : memref<24xi32>, vector<8xi32>
  return %v : vector<8xi32>
}
