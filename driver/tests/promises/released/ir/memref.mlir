module {
  memref.global "private" constant @g : memref<2xf32> = dense<1.000000e+00> {alignment = 64 : i64}
  memref.global @h : memref<2xf32> = uninitialized
  func.func @f(%arg0: memref<4x?xf32>, %arg1: index, %arg2: memref<64xi8>, %arg3: memref<2xindex>, %arg4: f32, %arg5: memref<1xi32>) {
    %alloc = memref.alloc() : memref<4xf32>
    %alloca = memref.alloca() : memref<4xf32>
    %0 = memref.realloc %alloc : memref<4xf32> to memref<8xf32>
    %assume_align = memref.assume_alignment %arg0, 16 : memref<4x?xf32>
    %1:2 = memref.distinct_objects %alloc, %alloca : memref<4xf32>, memref<4xf32>
    %2 = memref.alloca_scope  -> (f32) {
      memref.alloca_scope.return %arg4 : f32
    }
    memref.alloca_scope  {
    } {a}
    %cast = memref.cast %alloc : memref<4xf32> to memref<?xf32>
    %dim = memref.dim %arg0, %arg1 : memref<4x?xf32>
    %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<4x?xf32> -> index
    %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<4x?xf32> -> memref<f32>, index, index, index, index, index
    %3 = memref.generic_atomic_rmw %alloc[%arg1] : memref<4xf32> {
    ^bb0(%arg6: f32):
      memref.atomic_yield %arg6 : f32
    } {a}
    %4 = memref.get_global @g : memref<2xf32>
    %5 = memref.load %alloc[%arg1] : memref<4xf32>
    %memspacecast = memref.memory_space_cast %alloc : memref<4xf32> to memref<4xf32, 1>
    memref.prefetch %alloc[%arg1], read, locality<3>, data : memref<4xf32>
    %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [4], strides: [1] : memref<4x?xf32> to memref<4xf32>
    %6 = memref.rank %arg0 : memref<4x?xf32>
    %reshape = memref.reshape %alloc(%arg3) : (memref<4xf32>, memref<2xindex>) -> memref<?x?xf32>
    %expand_shape = memref.expand_shape %alloc [[0, 1]] output_shape [2, 2] : memref<4xf32> into memref<2x2xf32>
    %collapse_shape = memref.collapse_shape %expand_shape [[0, 1]] : memref<2x2xf32> into memref<4xf32>
    %subview = memref.subview %alloc[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
    %transpose = memref.transpose %expand_shape (d0, d1) -> (d1, d0) {a} : memref<2x2xf32> to memref<2x2xf32, strided<[1, 2]>>
    %view = memref.view %arg2[%arg1][] : memref<64xi8> to memref<4xf32>
    %7 = memref.atomic_rmw addf %arg4, %alloc[%arg1] : (f32, memref<4xf32>) -> f32
    memref.dma_start %alloc[%arg1], %memspacecast[%arg1], %arg1, %arg5[%arg1], %arg1, %arg1 : memref<4xf32>, memref<4xf32, 1>, memref<1xi32>
    memref.dma_wait %arg5[%arg1], %arg1 : memref<1xi32>
    return
  }
}
