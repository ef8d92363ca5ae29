memref.global "private" constant @g : memref<2xf32> = dense<1.0> {alignment = 64}
memref.global @h : memref<2xf32> = uninitialized
func.func @f(%m: memref<4x?xf32>, %i: index, %b: memref<64xi8>, %s: memref<2xindex>, %v: f32, %tag: memref<1xi32>) {
  %0 = memref.alloc() : memref<4xf32>
  %1 = memref.alloca() : memref<4xf32>
  %2 = memref.realloc %0 : memref<4xf32> to memref<8xf32>
  %3 = memref.assume_alignment %m, 16 : memref<4x?xf32>
  %4:2 = memref.distinct_objects %0, %1 : memref<4xf32>, memref<4xf32>
  %5 = memref.alloca_scope -> (f32) { memref.alloca_scope.return %v : f32 }
  memref.alloca_scope { } {a}
  %6 = memref.cast %0 : memref<4xf32> to memref<?xf32>
  %7 = memref.dim %m, %i : memref<4x?xf32>
  %8 = memref.extract_aligned_pointer_as_index %m : memref<4x?xf32> -> index
  %9:6 = memref.extract_strided_metadata %m : memref<4x?xf32> -> memref<f32>, index, index, index, index, index
  %10 = memref.generic_atomic_rmw %0[%i] : memref<4xf32> { ^bb0(%x: f32): memref.atomic_yield %x : f32 } {a}
  %11 = memref.get_global @g : memref<2xf32>
  %12 = memref.load %0[%i] {nontemporal = false} : memref<4xf32>
  %13 = memref.memory_space_cast %0 : memref<4xf32> to memref<4xf32, 1>
  memref.prefetch %0[%i], read, locality<3>, data : memref<4xf32>
  %14 = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [1] : memref<4x?xf32> to memref<4xf32>
  %15 = memref.rank %m : memref<4x?xf32>
  %16 = memref.reshape %0(%s) : (memref<4xf32>, memref<2xindex>) -> memref<?x?xf32>
  %17 = memref.expand_shape %0 [[0,1]] output_shape [2,2] : memref<4xf32> into memref<2x2xf32>
  %18 = memref.collapse_shape %17 [[0,1]] : memref<2x2xf32> into memref<4xf32>
  %19 = memref.subview %0[0][2][1] : memref<4xf32> to memref<2xf32, strided<[1]>>
  %20 = memref.transpose %17 (i,j)->(j,i) {a} : memref<2x2xf32> to memref<2x2xf32, strided<[1,2]>>
  %21 = memref.view %b[%i][] : memref<64xi8> to memref<4xf32>
  %22 = memref.atomic_rmw addf %v, %0[%i] : (f32, memref<4xf32>) -> f32
  memref.dma_start %0[%i], %13[%i], %i, %tag[%i], %i, %i : memref<4xf32>, memref<4xf32, 1>, memref<1xi32>
  memref.dma_wait %tag[%i], %i : memref<1xi32>
  return
}
