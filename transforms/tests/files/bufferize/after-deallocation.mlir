// RUN: buffer-deallocation-pipeline,one-shot-bufferize
func.func @leaks(%x: f32, %i: index) -> f32 {
  %t = tensor.splat %x : tensor<4xf32>
  %y = tensor.extract %t[%i] : tensor<4xf32>
  return %y : f32
}
