// RUN: remarks normalize-memrefs

!tiled = memref<10xindex, affine_map<(i) -> (i floordiv 4, i mod 4)>>

func.func private @fill(%m: !tiled) -> !tiled {
  affine.for %i = 0 to 10 {
    affine.store %i, %m[%i] : !tiled
  }
  return %m : !tiled
}

func.func @tiles() -> index {
  %c9 = arith.constant 9 : index
  %m = memref.alloc() : !tiled
  %same = call @fill(%m) : (!tiled) -> !tiled
  %x = memref.load %same[%c9] : !tiled
  memref.dealloc %m : !tiled
  return %x : index
}

// -----

!columns = memref<2x3xf32, strided<[1, 2]>>

// Callers rely on the argument's strides, and the copy on the shape of the second buffer.
func.func @strided(%argument: !columns, %x: f32) -> f32 {
  %free = memref.alloca() : !columns
  affine.store %x, %free[1, 2] : !columns
  %y = affine.load %free[1, 2] : !columns
  %copied = memref.alloca() : !columns
  memref.copy %argument, %copied : !columns to !columns
  return %y : f32
}
