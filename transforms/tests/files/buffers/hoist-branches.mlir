// RUN: buffer-hoisting
// A buffer that leaves its branch is made before it, with no elements if the branch is not taken. Scratch stays.
func.func @regions(%c: i1, %x: f32, %m: memref<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<?xf32>
  %r = scf.if %c -> memref<?xf32> {
    %scratch = memref.alloc() : memref<f32>
    memref.store %x, %scratch[] : memref<f32>
    %new = memref.alloc(%n) : memref<?xf32>
    scf.yield %new : memref<?xf32>
  } else {
    scf.yield %m : memref<?xf32>
  }
  %size = memref.dim %r, %c0 : memref<?xf32>
  return %size : index
}
// -----
func.func @blocks(%c: i1, %x: f32, %m: memref<f32>) -> f32 {
  cf.cond_br %c, ^new, ^join(%m : memref<f32>)
^new:
  %new = memref.alloc() : memref<f32>
  memref.store %x, %new[] : memref<f32>
  cf.br ^join(%new : memref<f32>)
^join(%r: memref<f32>):
  %y = memref.load %r[] : memref<f32>
  return %y : f32
}
