// RUN: remarks buffer-deallocation-pipeline
func.func @opted_out() {
  %a = memref.alloc() {bufferization.manual_deallocation} : memref<f32>
  return
}
// -----
func.func @release(%a: memref<f32>) {
  memref.dealloc %a : memref<f32>
  return
}
func.func @freed_by_callee() {
  %a = memref.alloc() : memref<f32>
  call @release(%a) : (memref<f32>) -> ()
  return
}
// -----
func.func @unknown_ops() {
  %a = "other.make"() : () -> memref<f32>
  memref.dealloc %a : memref<f32>
  %b = memref.alloc() : memref<f32>
  "other.later"() ({
    %c = memref.alloc() : memref<f32>
    memref.copy %b, %c : memref<f32> to memref<f32>
    "other.end"() : () -> ()
  }) : () -> ()
  "other.wait"() : () -> ()
  return
}
// -----
func.func @unknown_branch() {
  %a = memref.alloc() : memref<f32>
  %b = memref.alloc() : memref<f32>
  "other.branch"(%a)[^use, ^end] : (memref<f32>) -> ()
^use(%c: memref<f32>):
  memref.copy %b, %c : memref<f32> to memref<f32>
  cf.br ^end
^end:
  return
}
// -----
// A buffer that may leave the block of an unknown region has no place to be freed.
func.func @unknown_yield() {
  %a = "other.region"() ({
    %b = memref.alloc() : memref<f32>
    "other.yield"(%b) : (memref<f32>) -> ()
  }) : () -> memref<f32>
  return
}
