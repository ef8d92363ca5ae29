// RUN: ownership-based-buffer-deallocation
func.func @either(%c: i1, %x: f32, %m: memref<f32>) -> f32 {
  %r = scf.if %c -> memref<f32> {
    %new = memref.alloc() : memref<f32>
    memref.store %x, %new[] : memref<f32>
    scf.yield %new : memref<f32>
  } else {
    scf.yield %m : memref<f32>
  }
  %y = memref.load %r[] : memref<f32>
  return %y : f32
}
