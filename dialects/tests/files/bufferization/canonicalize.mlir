// RUN: canonicalize
func.func @round_trips(%m: memref<4xf32>, %t: tensor<4xf32>) -> (memref<4xf32, strided<[?], offset: ?>>, tensor<4xf32>) {
  %0 = bufferization.to_tensor %m restrict writable : memref<4xf32> to tensor<4xf32>
  %1 = bufferization.to_buffer %0 : tensor<4xf32> to memref<4xf32, strided<[?], offset: ?>>
  %2 = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32>
  %3 = bufferization.to_tensor %2 : memref<4xf32> to tensor<4xf32>
  return %1, %3 : memref<4xf32, strided<[?], offset: ?>>, tensor<4xf32>
}

// The tensor keeps the contents that the buffer had.
func.func @written_between(%m: memref<f32>, %x: f32) -> memref<f32> {
  %0 = bufferization.to_tensor %m : memref<f32> to tensor<f32>
  memref.store %x, %m[] : memref<f32>
  %1 = bufferization.to_buffer %0 read_only : tensor<f32> to memref<f32>
  return %1 : memref<f32>
}

func.func @unused_destination(%t: tensor<f32>, %out: tensor<f32>) {
  %0 = bufferization.materialize_in_destination %t in %out : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}

func.func @sizes(%m: memref<?xf32>, %t: tensor<?xf32>, %n: index) -> (index, index, index, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %0 = bufferization.to_tensor %m : memref<?xf32> to tensor<?xf32>
  %1 = tensor.dim %0, %c0 : tensor<?xf32>
  %2 = bufferization.to_buffer %t : tensor<?xf32> to memref<?xf32>
  %3 = memref.dim %2, %c0 : memref<?xf32>
  %4 = bufferization.alloc_tensor(%n) : tensor<?xf32>
  %5 = tensor.dim %4, %c0 : tensor<?xf32>
  %6 = bufferization.alloc_tensor(%c4) : tensor<?xf32>
  return %1, %3, %5, %6 : index, index, index, tensor<?xf32>
}

func.func @through_buffers(%t: tensor<4xf32>, %i: index) -> (memref<?xf32>, f32) {
  %0 = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %1 = bufferization.to_buffer %0 : tensor<?xf32> to memref<?xf32>
  %2 = bufferization.to_buffer %t read_only : tensor<4xf32> to memref<4xf32>
  %3 = memref.load %2[%i] : memref<4xf32>
  return %1, %3 : memref<?xf32>, f32
}

func.func @clones(%m: memref<4xf32>) -> memref<4xf32> {
  %0 = bufferization.clone %m : memref<4xf32> to memref<4xf32>
  memref.dealloc %0 : memref<4xf32>
  %1 = bufferization.clone %m : memref<4xf32> to memref<4xf32>
  memref.dealloc %m : memref<4xf32>
  return %1 : memref<4xf32>
}

func.func @deallocs(%a: memref<f32>, %b: memref<f32>, %x: i1, %y: i1) -> i1 {
  %false = arith.constant false
  bufferization.dealloc (%a, %b, %a : memref<f32>, memref<f32>, memref<f32>) if (%x, %false, %y)
  %0 = bufferization.dealloc (%b : memref<f32>) if (%false) retain (%a : memref<f32>)
  return %0 : i1
}
