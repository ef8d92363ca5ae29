// RUN: remarks affine-loop-fusion

// The product wraps around, so dividing it again does not give the handle: the loops touch the same elements.
func.func private @mark(%handle: index, %cells: memref<8xi32>, %out: memref<4xi32>) {
  %seven = arith.constant 7 : i32
  %scale = arith.constant 65536 : index
  %tag = arith.constant 281474976710656 : index
  %shifted = arith.muli %handle, %scale : index
  %start = arith.divsi %shifted, %scale : index
  %untagged = arith.subi %handle, %tag : index
  affine.for %i = 0 to 4 {
    affine.store %seven, %cells[%i + symbol(%start)] : memref<8xi32>
  }
  affine.for %i = 0 to 4 {
    %x = affine.load %cells[%i + symbol(%untagged) + 1] : memref<8xi32>
    affine.store %x, %out[%i] : memref<4xi32>
  }
  return
}
memref.global "private" @cells : memref<8xi32> = dense<0>
func.func @main() {
  %handle = arith.constant 281474976710658 : index
  %cells = memref.get_global @cells : memref<8xi32>
  %out = memref.alloca() : memref<4xi32>
  call @mark(%handle, %cells, %out) : (index, memref<8xi32>, memref<4xi32>) -> ()
  %all = affine.vector_load %out[0] : memref<4xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  return
}

// -----

// The call gives the argument a stride of 0, so the second loop sees all four increments.
func.func private @count(%m: memref<4xi32, strided<[?]>>, %out: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %m[%i] : memref<4xi32, strided<[?]>>
    %y = arith.addi %x, %x : i32
    affine.store %y, %m[%i] : memref<4xi32, strided<[?]>>
  }
  affine.for %i = 0 to 4 {
    %x = affine.load %m[%i] : memref<4xi32, strided<[?]>>
    affine.store %x, %out[%i] : memref<4xi32>
  }
  return
}
memref.global "private" @cell : memref<1xi32> = dense<1>
func.func @main() {
  %cell = memref.get_global @cell : memref<1xi32>
  %zero = arith.constant 0 : index
  %m = memref.reinterpret_cast %cell to offset: [0], sizes: [4], strides: [%zero] : memref<1xi32> to memref<4xi32, strided<[?]>>
  %out = memref.alloca() : memref<4xi32>
  call @count(%m, %out) : (memref<4xi32, strided<[?]>>, memref<4xi32>) -> ()
  %all = affine.vector_load %out[0] : memref<4xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  return
}
