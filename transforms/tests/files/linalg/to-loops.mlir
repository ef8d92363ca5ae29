// RUN: convert-linalg-to-loops
func.func @window(%x: memref<?xf32>, %filter: memref<3xf32>, %y: memref<?xf32>) {
  linalg.conv_1d ins(%x, %filter : memref<?xf32>, memref<3xf32>) outs(%y : memref<?xf32>)
  return
}

func.func @no_loop(%value: f32, %cell: memref<f32>) {
  linalg.fill ins(%value : f32) outs(%cell : memref<f32>)
  return
}

func.func @tensors_stay(%value: f32, %t: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.fill ins(%value : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
