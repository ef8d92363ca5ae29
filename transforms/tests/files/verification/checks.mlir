// RUN: generate-runtime-verification,cse

func.func @accesses(%m: memref<?x4xf32>, %t: tensor<8xf32>, %i: index) -> (f32, vector<2xf32>) {
  %c1 = arith.constant 1 : index
  %x = tensor.extract %t[%i] : tensor<8xf32>
  memref.store %x, %m[%i, %c1] : memref<?x4xf32>
  %v = vector.load %m[%c1, %i] : memref<?x4xf32>, vector<2xf32>
  return %x, %v : f32, vector<2xf32>
}

// -----

// The bounds of the loop show that the load is inside, but not the store.
func.func @proved(%a: memref<9xf32>, %b: memref<?xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i + 1] : memref<9xf32>
    affine.store %x, %b[%i] : memref<?xf32>
  }
  return
}

// -----

// A structured op is checked once, by its sizes.
func.func @product(%a: tensor<?x?xf32>, %b: tensor<?x4xf32>, %c: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x4xf32>) outs(%c : tensor<?x4xf32>) -> tensor<?x4xf32>
  return %d : tensor<?x4xf32>
}

// -----

// The check of a parallel insertion stands before the terminator.
func.func @parallel(%part: tensor<1xf32>, %whole: tensor<4xf32>) -> tensor<4xf32> {
  %r = scf.forall (%i) in (4) shared_outs(%out = %whole) -> tensor<4xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%i] [1] [1] : tensor<1xf32> into tensor<4xf32>
    }
  }
  return %r : tensor<4xf32>
}

// -----

// Nothing is reached through an empty slice, or by the stride of a dimension of size 1.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloca() : memref<4x4xf32>
  %none = memref.subview %m[%c1, 0] [%c0, 4] [1, 1] : memref<4x4xf32> to memref<?x4xf32, strided<[4, 1], offset: ?>>
  %row = memref.subview %m[0, 0] [%c1, %c1] [1, 1] : memref<4x4xf32> to memref<?x?xf32, strided<[4, 1]>>
  %dense = memref.cast %row : memref<?x?xf32, strided<[4, 1]>> to memref<?x?xf32>
  return
}
