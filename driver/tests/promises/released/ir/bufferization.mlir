module {
  func.func @f(%arg0: memref<4xf32>, %arg1: index, %arg2: tensor<?xf32>, %arg3: i1, %arg4: memref<?xf32>) {
    %0 = bufferization.alloc_tensor(%arg1) size_hint=%arg1 {memory_space = 1 : i64} : tensor<?xf32>
    %1 = bufferization.alloc_tensor() copy(%arg2) : tensor<?xf32>
    %2 = bufferization.clone %arg0 : memref<4xf32> to memref<4xf32>
    %3 = bufferization.materialize_in_destination %arg2 in %1 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    bufferization.materialize_in_destination %arg2 in restrict writable %arg4 : (tensor<?xf32>, memref<?xf32>) -> ()
    %4 = bufferization.to_tensor %arg4 restrict writable : memref<?xf32> to tensor<?xf32>
    %5 = bufferization.to_buffer %arg2 read_only : tensor<?xf32> to memref<?xf32>
    %6 = bufferization.dealloc (%arg0 : memref<4xf32>) if (%arg3) retain (%arg4 : memref<?xf32>)
    %7 = bufferization.dealloc retain (%arg4 : memref<?xf32>)
    bufferization.dealloc
    bufferization.dealloc_tensor %arg2 : tensor<?xf32>
    return
  }
}
