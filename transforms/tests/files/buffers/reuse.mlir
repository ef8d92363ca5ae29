// RUN: reuse-buffers
func.func @overwrites_dying_input(%in: memref<4xf32>) -> memref<4xf32> {
  %a = memref.alloc() : memref<4xf32>
  %b = memref.alloc() : memref<4xf32>
  %c = memref.alloc() {alignment = 64} : memref<4xf32>
  linalg.exp ins(%in : memref<4xf32>) outs(%a : memref<4xf32>)
  linalg.exp ins(%a : memref<4xf32>) outs(%b : memref<4xf32>)
  linalg.add ins(%a, %b : memref<4xf32>, memref<4xf32>) outs(%c : memref<4xf32>)
  return %c : memref<4xf32>
}

func.func @transpose_needs_two(%in: memref<4x4xf32>) -> memref<4x4xf32> {
  %a = memref.alloc() : memref<4x4xf32>
  %b = memref.alloc() : memref<4x4xf32>
  %c = memref.alloc() : memref<4x4xf32>
  linalg.exp ins(%in : memref<4x4xf32>) outs(%a : memref<4x4xf32>)
  linalg.transpose ins(%a : memref<4x4xf32>) outs(%b : memref<4x4xf32>) permutation = [1, 0]
  linalg.transpose ins(%b : memref<4x4xf32>) outs(%c : memref<4x4xf32>) permutation = [1, 0]
  return %c : memref<4x4xf32>
}

func.func @copy_of_dying_buffer(%x: f32) -> memref<f32> {
  %a = memref.alloc() : memref<f32>
  memref.store %x, %a[] : memref<f32>
  %b = memref.alloc() : memref<f32>
  memref.copy %a, %b : memref<f32> to memref<f32>
  return %b : memref<f32>
}

func.func @copy_that_is_needed(%x: f32, %y: f32) -> (f32, f32) {
  %a = memref.alloc() : memref<f32>
  memref.store %x, %a[] : memref<f32>
  %b = memref.alloc() : memref<f32>
  memref.copy %a, %b : memref<f32> to memref<f32>
  memref.store %y, %a[] : memref<f32>
  %0 = memref.load %a[] : memref<f32>
  %1 = memref.load %b[] : memref<f32>
  return %0, %1 : f32, f32
}

func.func @writes_target_directly(%x: f32, %out: memref<4xf32>) {
  %a = memref.alloc() : memref<2xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<2xf32>)
  %half = memref.subview %out[2] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 2>>
  memref.copy %a, %half : memref<2xf32> to memref<2xf32, strided<[1], offset: 2>>
  return
}

func.func @target_may_be_the_input(%in: memref<2x2xf32>, %out: memref<2x2xf32>) {
  %a = memref.alloc() : memref<2x2xf32>
  linalg.transpose ins(%in : memref<2x2xf32>) outs(%a : memref<2x2xf32>) permutation = [1, 0]
  memref.copy %a, %out : memref<2x2xf32> to memref<2x2xf32>
  return
}

func.func private @use(memref<f32>)
func.func @allocates_in_the_branch(%c: i1) {
  %a = memref.alloc() : memref<f32>
  scf.if %c {
    func.call @use(%a) : (memref<f32>) -> ()
  }
  return
}
// -----
// Two subscripts of the target may be one element, so the sums must be made elsewhere.
func.func private @overlapping_target(%a: memref<4xf32>, %x: f32, %target: memref<4xf32, strided<[?]>>) {
  %sums = memref.alloc() : memref<4xf32>
  linalg.fill ins(%x : f32) outs(%sums : memref<4xf32>)
  linalg.add ins(%sums, %sums : memref<4xf32>, memref<4xf32>) outs(%sums : memref<4xf32>)
  memref.copy %sums, %target : memref<4xf32> to memref<4xf32, strided<[?]>>
  return
}
