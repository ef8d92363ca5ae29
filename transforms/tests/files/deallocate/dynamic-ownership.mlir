// RUN: buffer-deallocation-pipeline{private-function-dynamic-ownership}
func.func private @either(%c: i1, %a: memref<f32>) -> (memref<f32> {test.note}) {
  cf.cond_br %c, ^new, ^old
^new:
  %b = memref.alloc() : memref<f32>
  return %b : memref<f32>
^old:
  return %a : memref<f32>
}
func.func @caller(%c: i1, %out: memref<f32>) {
  %a = memref.alloc() : memref<f32>
  %b = call @either(%c, %a) : (i1, memref<f32>) -> memref<f32>
  memref.copy %b, %out : memref<f32> to memref<f32>
  return
}
