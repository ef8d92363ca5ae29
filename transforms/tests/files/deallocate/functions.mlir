// RUN: remarks buffer-deallocation-pipeline
// A public function returns buffers that are new and distinct.
func.func @public(%a: memref<f32>) -> (memref<f32>, memref<f32>, memref<f32>) {
  %b = memref.alloc() : memref<f32>
  return %a, %b, %b : memref<f32>, memref<f32>, memref<f32>
}
// -----
// A private one need not, as its callers know.
func.func private @same(%a: memref<f32>) -> memref<f32> {
  return %a : memref<f32>
}
func.func @caller() -> memref<f32> {
  %a = memref.alloc() : memref<f32>
  %b = call @same(%a) : (memref<f32>) -> memref<f32>
  return %b : memref<f32>
}
// -----
// A function of another module may return one buffer twice.
func.func private @pair() -> (memref<f32>, memref<f32>)
func.func @caller() {
  %a, %b = call @pair() : () -> (memref<f32>, memref<f32>)
  memref.copy %a, %b : memref<f32> to memref<f32>
  return
}
// -----
// A copy has the layout and the rank of the result.
func.func @layouts(%a: memref<2x?xf32, strided<[?, 2], offset: 3>>, %b: memref<*xf32>)
    -> (memref<2x?xf32, strided<[?, 2], offset: 3>>, memref<*xf32>) {
  return %a, %b : memref<2x?xf32, strided<[?, 2], offset: 3>>, memref<*xf32>
}
// -----
func.func @backwards(%a: memref<4xf32, strided<[-1], offset: 3>>) -> memref<4xf32, strided<[-1], offset: 3>> {
  return %a : memref<4xf32, strided<[-1], offset: 3>>
}
