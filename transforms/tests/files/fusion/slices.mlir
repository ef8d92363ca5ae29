// RUN: remarks affine-loop-fusion{assume-distinct-arguments}

// The buffer between the two becomes a value, and its free goes with it.
func.func @pointwise(%a: memref<8xi32>, %b: memref<8xi32>) {
  %t = memref.alloc() : memref<8xi32>
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.store %x, %t[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %t[%i] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  memref.dealloc %t : memref<8xi32>
  return
}

// -----

// The consumer runs two iterations late, behind a ring of three elements.
func.func @stencil(%a: memref<32xi32>, %b: memref<32xi32>) {
  %t = memref.alloc() : memref<32xi32>
  affine.for %i = 0 to 32 {
    %x = affine.load %a[%i] : memref<32xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %t[%i] : memref<32xi32>
  }
  affine.for %i = 0 to 30 {
    %x = affine.load %t[%i] : memref<32xi32>
    %y = affine.load %t[%i + 2] : memref<32xi32>
    %z = arith.subi %x, %y : i32
    affine.store %z, %b[%i] : memref<32xi32>
  }
  memref.dealloc %t : memref<32xi32>
  return
}

// -----

// The producer's sequential loop moves inwards.
func.func @interchange(%a: memref<4x6xi32>, %sums: memref<6xi32>, %b: memref<6xi32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j] : memref<4x6xi32>
      %s = affine.load %sums[%j] : memref<6xi32>
      %y = arith.addi %s, %x : i32
      affine.store %y, %sums[%j] : memref<6xi32>
    }
  }
  affine.for %i = 0 to 6 {
    %x = affine.load %sums[%i] : memref<6xi32>
    affine.store %x, %b[%i] : memref<6xi32>
  }
  return
}

// -----

func.func @reshape(%a: memref<4x6xi32>, %b: memref<24xi32>) {
  %t = memref.alloca() : memref<4x6xi32>
  %flat = memref.collapse_shape %t [[0, 1]] : memref<4x6xi32> into memref<24xi32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j] : memref<4x6xi32>
      affine.store %x, %t[%i, %j] : memref<4x6xi32>
    }
  }
  affine.for %i = 0 to 24 {
    %x = affine.load %flat[%i] : memref<24xi32>
    affine.store %x, %b[%i] : memref<24xi32>
  }
  return
}

// -----

// Only the odd elements are needed.
func.func @subview(%a: memref<16xi32>, %b: memref<8xi32>) {
  %t = memref.alloca() : memref<16xi32>
  %odd = memref.subview %t[1] [8] [2] : memref<16xi32> to memref<8xi32, strided<[2], offset: 1>>
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xi32>
    affine.store %x, %t[%i] : memref<16xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %odd[%i] : memref<8xi32, strided<[2], offset: 1>>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

// -----

func.func @tiled_consumer(%a: memref<16xi32>, %b: memref<16xi32>, %c: memref<16xi32>) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xi32>
    affine.store %x, %b[%i] : memref<16xi32>
  }
  affine.for %tile = 0 to 16 step 4 {
    affine.for %i = affine_map<(t) -> (t)>(%tile) to affine_map<(t) -> (t + 4)>(%tile) {
      %x = affine.load %b[%i] : memref<16xi32>
      affine.store %x, %c[%i] : memref<16xi32>
    }
  }
  return
}

// -----

func.func @steps_and_extrema(%a: memref<16xi32>, %b: memref<16xi32>, %c: memref<16xi32>, %n: index) {
  affine.for %i = max affine_map<()[n] -> (n, 0)>()[%n] to min affine_map<()[n] -> (n + 8, 16)>()[%n] {
    %x = affine.load %a[%i] : memref<16xi32>
    affine.store %x, %b[%i] : memref<16xi32>
  }
  affine.for %i = max affine_map<()[n] -> (n, 0)>()[%n] to min affine_map<()[n] -> (n + 8, 16)>()[%n] {
    %x = affine.load %b[%i] : memref<16xi32>
    affine.store %x, %a[%i] : memref<16xi32>
  }
  affine.for %i = 0 to 16 step 4 {
    %x = affine.load %c[%i + 1] : memref<16xi32>
    affine.store %x, %c[%i] : memref<16xi32>
  }
  affine.for %i = 0 to 16 step 4 {
    %x = affine.load %c[%i] : memref<16xi32>
    affine.store %x, %c[%i + 3] : memref<16xi32>
  }
  return
}

// -----

// The results of the inner loops end up as those of one loop.
func.func @sibling_reductions(%a: memref<4x8xi32>, %sums: memref<4xi32>, %products: memref<4xi32>, %k: i32) {
  affine.for %i = 0 to 4 {
    %sum = affine.for %j = 0 to 8 iter_args(%s = %k) -> i32 {
      %x = affine.load %a[%i, %j] : memref<4x8xi32>
      %y = arith.addi %s, %x : i32
      affine.yield %y : i32
    }
    affine.store %sum, %sums[%i] : memref<4xi32>
  }
  affine.for %i = 0 to 4 {
    %product = affine.for %j = 0 to 8 iter_args(%p = %k) -> i32 {
      %x = affine.load %a[%i, %j] : memref<4x8xi32>
      %y = arith.muli %p, %x : i32
      affine.yield %y : i32
    }
    affine.store %product, %products[%i] : memref<4xi32>
  }
  return
}

// -----

// A vector needs elements that the producer writes three iterations on.
func.func @vectors(%a: memref<16xi32>, %b: memref<16xi32>, %c: memref<16xi32>) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %b[%i] : memref<16xi32>
  }
  affine.for %i = 0 to 13 {
    %v = affine.vector_load %b[%i] : memref<16xi32>, vector<4xi32>
    affine.vector_store %v, %c[%i] : memref<16xi32>, vector<4xi32>
  }
  return
}

// -----

// The buffer shrinks to one vector.
func.func @private_vectors(%a: memref<2x16xi32>, %b: memref<2x16xi32>) {
  %t = memref.alloca() : memref<2x16xi32>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 16 step 4 {
      %v = affine.vector_load %a[%i, %j] : memref<2x16xi32>, vector<4xi32>
      affine.vector_store %v, %t[%i, %j] : memref<2x16xi32>, vector<4xi32>
    }
  }
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 16 step 4 {
      %x = affine.load %t[%i, %j + 3] : memref<2x16xi32>
      affine.store %x, %b[%i, %j] : memref<2x16xi32>
    }
  }
  return
}

// -----

func.func @conditions_in_a_nested_block(%a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>, %go: i1) {
  scf.if %go {
    affine.for %i = 0 to 8 {
      affine.if affine_set<(i) : (i mod 2 == 0)>(%i) {
        %x = affine.load %a[%i] : memref<8xi32>
        affine.store %x, %b[%i] : memref<8xi32>
      }
    }
    affine.for %i = 0 to 8 {
      %x = affine.load %b[%i] : memref<8xi32>
      affine.store %x, %c[%i] : memref<8xi32>
    }
  }
  return
}
