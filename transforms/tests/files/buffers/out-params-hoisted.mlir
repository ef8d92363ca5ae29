// RUN: buffer-results-to-out-params{add-result-attr hoist-static-allocs hoist-dynamic-allocs modify-public-functions}
func.func @make(%n: index) -> (memref<f32>, memref<f32>, memref<?xf32>) {
  %a = memref.alloc() {alignment = 64} : memref<f32>
  %b = memref.alloc(%n) : memref<?xf32>
  %other = memref.alloc() : memref<f32>
  return %a, %other, %b : memref<f32>, memref<f32>, memref<?xf32>
}
func.func @caller(%n: index) {
  %0:3 = call @make(%n) : (index) -> (memref<f32>, memref<f32>, memref<?xf32>)
  return
}
