// RUN: remarks affine-loop-fusion{keep-vectorizable assume-distinct-arguments}

// The first nest shares nothing with the sum, but runs while that waits for each addition.
func.func @beside_a_sum(%x: memref<8xf32>, %y: memref<8xf32>, %total: memref<f32>, %fill: f32) {
  affine.for %i = 0 to 8 {
    affine.store %fill, %x[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %term = affine.load %y[%i] : memref<8xf32>
    %old = affine.load %total[] : memref<f32>
    %new = arith.addf %old, %term : f32
    affine.store %new, %total[] : memref<f32>
  }
  return
}

// -----

func.func @not_affine(%x: memref<8xf32>, %fill: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  affine.for %i = 0 to 8 {
    affine.store %fill, %x[%i] : memref<8xf32>
  }
  scf.for %i = %c0 to %c8 step %c1 {
    memref.store %fill, %x[%i] : memref<8xf32>
  }
  return
}
