// RUN: remarks affine-raise-products{min-iterations=0 assume-distinct-arguments}

// The scaling of a row gets a nest of its own.
func.func @scaled(%a: memref<3x4xf32>, %b: memref<6x4xf32>, %c: memref<3x6xf32>, %alpha: f32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 1 to 6 {
      affine.store %alpha, %c[%i, %j] : memref<3x6xf32>
      affine.for %k = 0 to 4 {
        %x = affine.load %a[%i, %k] : memref<3x4xf32>
        %scaled = arith.mulf %alpha, %x : f32
        %y = affine.load %b[%j, %k] : memref<6x4xf32>
        %product = arith.mulf %scaled, %y : f32
        %old = affine.load %c[%i, %j] : memref<3x6xf32>
        %new = arith.addf %old, %product : f32
        affine.store %new, %c[%i, %j] : memref<3x6xf32>
      }
    }
  }
  return
}

// -----

func.func @in_place(%m: memref<3x3xi32>) {
  affine.for %k = 0 to 3 {
    affine.for %i = 0 to 3 {
      affine.for %j = 0 to 3 {
        %x = affine.load %m[%i, %k] : memref<3x3xi32>
        %y = affine.load %m[%k, %j] : memref<3x3xi32>
        %old = affine.load %m[%i, %j] : memref<3x3xi32>
        %path = arith.addi %x, %y : i32
        %new = arith.minsi %old, %path : i32
        affine.store %new, %m[%i, %j] : memref<3x3xi32>
      }
    }
  }
  return
}

// -----

// The sum is carried in a value, and stored afterwards.
func.func @carried(%a: memref<3x4xf32>, %b: memref<4x5xf32>, %c: memref<3x5xf32>, %zero: f32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 5 {
      %total = affine.for %k = 0 to 4 iter_args(%sum = %zero) -> f32 {
        %x = affine.load %a[%i, %k] : memref<3x4xf32>
        %y = affine.load %b[%k, %j] : memref<4x5xf32>
        %product = arith.mulf %x, %y : f32
        %next = arith.addf %sum, %product : f32
        affine.yield %next : f32
      }
      affine.store %total, %c[%i, %j] : memref<3x5xf32>
    }
  }
  return
}
