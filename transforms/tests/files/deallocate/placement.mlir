// RUN: buffer-deallocation-pipeline
// A buffer is freed after the last use of any view of it.
func.func @straight(%x: f32) -> f32 {
  %a = memref.alloc() : memref<4xf32>
  %unused = memref.alloc() : memref<4xf32>
  %one = memref.subview %a[1] [1] [1] : memref<4xf32> to memref<f32, strided<[], offset: 1>>
  memref.store %x, %one[] : memref<f32, strided<[], offset: 1>>
  %y = memref.load %one[] : memref<f32, strided<[], offset: 1>>
  %z = arith.addf %y, %y : f32
  return %z : f32
}
// -----
// A loop that keeps its buffer, or that replaces it on each trip, needs no flag.
func.func @loops(%n: index) -> memref<f32> {
  %a = memref.alloc() : memref<f32>
  %b = memref.alloc() : memref<f32>
  %r:2 = scf.for %i = %n to %n step %n iter_args(%kept = %a, %replaced = %b) -> (memref<f32>, memref<f32>) {
    %next = memref.alloc() : memref<f32>
    linalg.add ins(%kept, %replaced : memref<f32>, memref<f32>) outs(%next : memref<f32>)
    scf.yield %kept, %next : memref<f32>, memref<f32>
  }
  return %r#1 : memref<f32>
}
// -----
// Nor does one that swaps two.
func.func @swap(%n: index) -> memref<f32> {
  %a = memref.alloc() : memref<f32>
  %b = memref.alloc() : memref<f32>
  %r:2 = affine.for %i = 0 to %n iter_args(%front = %a, %back = %b) -> (memref<f32>, memref<f32>) {
    memref.copy %front, %back : memref<f32> to memref<f32>
    affine.yield %back, %front : memref<f32>, memref<f32>
  }
  return %r#0 : memref<f32>
}
// -----
// Only the first trip has a buffer that is not its own.
func.func @borrowed_init(%n: index, %start: memref<f32>) {
  %r = affine.for %i = 0 to %n iter_args(%old = %start) -> memref<f32> {
    %new = memref.alloc() : memref<f32>
    memref.copy %old, %new : memref<f32> to memref<f32>
    affine.yield %new : memref<f32>
  }
  memref.copy %r, %start : memref<f32> to memref<f32>
  return
}
// -----
// A select frees what it does not take.
func.func @select(%c: i1) -> memref<f32> {
  %a = memref.alloc() : memref<f32>
  %b = memref.alloc() : memref<f32>
  %r = arith.select %c, %a, %b : memref<f32>
  return %r : memref<f32>
}
// -----
// Addresses are compared only where an owner's scope ends before that of a possible borrower.
func.func @compare(%c: i1, %other: memref<f32>) {
  %r = scf.execute_region -> memref<f32> {
    %a = memref.alloc() : memref<f32>
    %either = arith.select %c, %a, %other : memref<f32>
    memref.copy %other, %a : memref<f32> to memref<f32>
    scf.yield %either : memref<f32>
  }
  memref.copy %r, %other : memref<f32> to memref<f32>
  return
}
// -----
// An edge that must free something gets a block of its own if both its ends are shared.
func.func @edges(%c: i1, %out: memref<f32>) {
  %a = memref.alloc() : memref<f32>
  cf.cond_br %c, ^use, ^end
^use:
  memref.copy %a, %out : memref<f32> to memref<f32>
  cf.br ^end
^unreachable:
  cf.br ^use
^end:
  return
}
// -----
// A tensor or an address keeps the buffer to the end of the block.
func.func @kept(%i: index) -> f32 {
  %a = memref.alloc() : memref<4xf32>
  %t = bufferization.to_tensor %a restrict : memref<4xf32> to tensor<4xf32>
  %x = tensor.extract %t[%i] : tensor<4xf32>
  return %x : f32
}
// -----
// Frees that are there already are placed anew, and so is the one within a realloc.
func.func @existing(%c: i1, %n: index, %out: memref<?xf32>) {
  %a = memref.alloc() : memref<4xf32>
  %b = memref.realloc %a(%n) : memref<4xf32> to memref<?xf32>
  memref.copy %b, %out : memref<?xf32> to memref<?xf32>
  scf.if %c {
    memref.dealloc %b : memref<?xf32>
  }
  return
}
