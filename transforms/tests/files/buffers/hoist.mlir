// RUN: buffer-loop-hoisting
func.func private @use(memref<?xf32>)
func.func @as_far_as_sizes_allow(%n: index) {
  scf.for %i = %n to %n step %n {
    scf.for %j = %n to %n step %n {
      %a = memref.alloc(%n) : memref<?xf32>
      %b = memref.alloc(%i) : memref<?xf32>
      %c = memref.alloc(%j) : memref<?xf32>
      func.call @use(%a) : (memref<?xf32>) -> ()
      memref.dealloc %a : memref<?xf32>
    }
  }
  return
}

func.func @carried_or_parallel(%n: index, %c: i1, %start: memref<f32>) {
  scf.for %i = %n to %n step %n iter_args(%old = %start) -> memref<f32> {
    %new = memref.alloc() : memref<f32>
    %either = arith.select %c, %old, %new : memref<f32>
    scf.yield %either : memref<f32>
  }
  scf.forall (%i) in (%n) {
    %own = memref.alloc() : memref<f32>
  }
  return
}
