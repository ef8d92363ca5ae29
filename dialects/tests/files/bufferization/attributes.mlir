func.func @steered(%t: tensor<4xf32> {bufferization.writable = false, bufferization.access = "read", bufferization.buffer_layout = strided<[2]>}) {
  %m = memref.alloc() {bufferization.manual_deallocation} : memref<f32>
  memref.dealloc %m {bufferization.manual_deallocation} : memref<f32>
  return
}
// -----
func.func @not_a_boolean(%t: tensor<f32> {bufferization.writable = "yes"}) { return }
// -----
func.func private @no_body(tensor<f32> {bufferization.writable = true})
// -----
func.func private @unknown_access(tensor<f32> {bufferization.access = "append"})
// -----
func.func private @no_layout(tensor<f32> {bufferization.buffer_layout = 1})
// -----
func.func private @misspelt(tensor<f32> {bufferization.writeable = true})
// -----
%0 = arith.constant {bufferization.manual_deallocation} 1 : i32
