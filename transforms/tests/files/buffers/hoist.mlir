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
// -----
// A callee that frees the buffer needs a new one each time. One that only reads it does not.
func.func private @finish(%m: memref<index>) {
  memref.dealloc %m : memref<index>
  return
}
func.func private @show(%m: memref<index>) {
  %x = memref.load %m[] : memref<index>
  vector.print %x : index
  return
}
func.func @main() {
  affine.for %i = 0 to 3 {
    %given = memref.alloc() : memref<index>
    func.call @finish(%given) : (memref<index>) -> ()
    %lent = memref.alloc() : memref<index>
    memref.store %i, %lent[] : memref<index>
    func.call @show(%lent) : (memref<index>) -> ()
    memref.dealloc %lent : memref<index>
  }
  return
}
// -----
// A loop that does not run asks for nothing, whatever the size would be.
func.func private @gaps(%n: index) {
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to %n {
    scf.execute_region {
      %between = arith.subi %n, %c1 : index
      %m = memref.alloc(%between) : memref<?xindex>
      linalg.fill ins(%i : index) outs(%m : memref<?xindex>)
      memref.dealloc %m : memref<?xindex>
      scf.yield
    }
  }
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  call @gaps(%c0) : (index) -> ()
  return
}
// -----
// The buffer goes on to the second block and to the result, but never back to the first block.
func.func @main() {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %last = scf.while (%n = %c1) : (index) -> memref<index> {
    %m = memref.alloc() : memref<index>
    memref.store %n, %m[] : memref<index>
    %more = arith.cmpi ult, %n, %c5 : index
    scf.condition(%more) %m : memref<index>
  } do {
  ^bb0(%m: memref<index>):
    %n = memref.load %m[] : memref<index>
    %next = arith.addi %n, %c1 : index
    scf.yield %next : index
  }
  %x = memref.load %last[] : memref<index>
  vector.print %x : index
  return
}
