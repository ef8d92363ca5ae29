// RUN: remarks list-copies-and-allocations
func.func private @helper(%m: memref<4xf32>) {
  %copy = memref.alloca() : memref<4xf32>
  memref.copy %m, %copy : memref<4xf32> to memref<4xf32>
  return
}
func.func private @nested(%again: i1) {
  %outside = memref.alloc() : memref<4xf32>
  cf.br ^outer
^outer:
  cf.br ^inner
^inner:
  affine.for %i = 0 to 2 {
    func.call @helper(%outside) : (memref<4xf32>) -> ()
  }
  cf.cond_br %again, ^inner, ^latch
^latch:
  %once_around = bufferization.clone %outside : memref<4xf32> to memref<4xf32>
  cf.cond_br %again, ^outer, ^end
^end:
  return
}
