// The program that version-1.json reports on: it needs a copy, and has nests that fuse and one that does not.
func.func @keeps_the_old(%t: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, tensor<4xf32>) {
  %new = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %t, %new : tensor<4xf32>, tensor<4xf32>
}

func.func @nests(%a: memref<8xf32>, %b: memref<8xf32>) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    affine.store %x, %t[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %t[%i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %b[7 - %i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  return
}
