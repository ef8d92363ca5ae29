// RUN: mem2reg

func.func @loop(%x: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %counter = memref.alloca() : memref<i32>
  %sum = memref.alloca() : memref<i32>
  memref.store %c0, %counter[] : memref<i32>
  memref.store %x, %sum[] : memref<i32>
  cf.br ^test
^test:
  %i = memref.load %counter[] : memref<i32>
  %continues = arith.cmpi slt, %i, %c4 : i32
  cf.cond_br %continues, ^body, ^end
^body:
  %next = arith.addi %i, %c1 : i32
  memref.store %next, %counter[] : memref<i32>
  cf.cond_br %c, ^add, ^test
^add:
  %old = memref.load %sum[] : memref<i32>
  %new = arith.addi %old, %i : i32
  memref.store %new, %sum[] : memref<i32>
  cf.br ^test
^unreachable:
  %any = memref.load %sum[] : memref<i32>
  memref.store %any, %counter[] : memref<i32>
  cf.br ^test
^end:
  %result = memref.load %sum[] : memref<i32>
  return %result : i32
}

// -----

// A nested load sees the value from before its op. A nested store keeps its slot.
func.func @nested(%x: f32, %y: f32, %c: i1) -> (f32, f32) {
  %read = memref.alloca() : memref<1xf32>
  %written = memref.alloca() : memref<f32>
  affine.store %x, %read[0] : memref<1xf32>
  affine.store %y, %written[] : memref<f32>
  scf.if %c {
    %inner = affine.load %read[0] : memref<1xf32>
    affine.store %inner, %written[] : memref<f32>
  }
  affine.store %y, %read[0] : memref<1xf32>
  %a = affine.load %read[0] : memref<1xf32>
  %b = affine.load %written[] : memref<f32>
  return %a, %b : f32, f32
}
