// RUN: optimize-allocation-liveness

func.func private @may_keep(memref<4xf32>)

// The first buffer is last used through a view, in a loop. The second may be read by the later call.
func.func private @frees(%x: f32, %other: memref<4xf32>) {
  %a = memref.alloc() : memref<4xf32>
  %view = memref.cast %a : memref<4xf32> to memref<?xf32>
  affine.for %i = 0 to 4 {
    affine.store %x, %view[%i] : memref<?xf32>
  }
  %b = memref.alloc() : memref<4xf32>
  call @may_keep(%b) : (memref<4xf32>) -> ()
  call @may_keep(%other) : (memref<4xf32>) -> ()
  memref.dealloc %a : memref<4xf32>
  memref.dealloc %b : memref<4xf32>
  return
}
