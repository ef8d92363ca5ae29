func.func @f(%0: memref<4xf32>, %i: index, %t: tensor<?xf32>, %c: i1, %u: memref<?xf32>) {
  %23 = bufferization.alloc_tensor(%i) size_hint=%i {memory_space = 1} : tensor<?xf32>
  %24 = bufferization.alloc_tensor() copy(%t) : tensor<?xf32>
  %25 = bufferization.clone %0 : memref<4xf32> to memref<4xf32>
  %26 = bufferization.materialize_in_destination %t in %24 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  bufferization.materialize_in_destination %t in restrict writable %u : (tensor<?xf32>, memref<?xf32>) -> ()
  %27 = bufferization.to_tensor %u restrict writable : memref<?xf32> to tensor<?xf32>
  %28 = bufferization.to_buffer %t read_only : tensor<?xf32> to memref<?xf32>
  %29 = bufferization.dealloc (%0 : memref<4xf32>) if (%c) retain (%u : memref<?xf32>)
  %30 = bufferization.dealloc retain (%u : memref<?xf32>)
  bufferization.dealloc
  bufferization.dealloc_tensor %t : tensor<?xf32>
  return
}
