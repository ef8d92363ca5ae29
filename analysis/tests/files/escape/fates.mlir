// RUN: escapes
func.func @within(%c: i1, %x: f32, %table: memref<memref<f32>>) -> memref<f32> {
  %written = memref.alloc() : memref<f32>
  memref.store %x, %written[] : memref<f32>
  memref.dealloc %written : memref<f32>
  %freed_as_another = memref.alloc() : memref<f32>
  %either = arith.select %c, %freed_as_another, %written : memref<f32>
  memref.dealloc %either : memref<f32>
  %stored = memref.alloc() : memref<f32>
  memref.store %stored, %table[] : memref<memref<f32>>
  %compared = memref.alloc() : memref<f32>
  %printed = memref.alloc() : memref<f32>
  %p = memref.extract_aligned_pointer_as_index %compared : memref<f32> -> index
  %q = memref.extract_aligned_pointer_as_index %printed : memref<f32> -> index
  %same = arith.cmpi eq, %p, %q : index
  vector.print %q : index
  %captured = memref.alloc() : memref<f32>
  "other.later"() ({
    %y = memref.load %captured[] : memref<f32>
    "other.end"() : () -> ()
  }) : () -> ()
  %returned = memref.alloc() : memref<f32>
  return %returned : memref<f32>
}
// -----
func.func private @unseen(memref<f32>)
func.func private @modest(memref<f32> {llvm.nocapture, llvm.nofree})
func.func private @same(%m: memref<f32>) -> memref<f32> {
  return %m : memref<f32>
}
func.func private @ping(%a: memref<f32>, %b: memref<f32>) {
  call @pong(%b, %a) : (memref<f32>, memref<f32>) -> ()
  return
}
func.func private @pong(%a: memref<f32>, %b: memref<f32>) {
  %x = memref.load %a[] : memref<f32>
  call @ping(%a, %b) : (memref<f32>, memref<f32>) -> ()
  return
}
func.func private @through_calls() attributes {llvm.emit_c_interface} {
  %kept = memref.alloc() : memref<f32>
  call @unseen(%kept) : (memref<f32>) -> ()
  %lent = memref.alloc() : memref<f32>
  call @modest(%lent) : (memref<f32>) -> ()
  %given_back = memref.alloc() : memref<f32>
  %again = call @same(%given_back) : (memref<f32>) -> memref<f32>
  memref.dealloc %again : memref<f32>
  %read_in_second_round = memref.alloc() : memref<f32>
  call @ping(%read_in_second_round, %lent) : (memref<f32>, memref<f32>) -> ()
  %f = func.constant @same : (memref<f32>) -> memref<f32>
  return
}
