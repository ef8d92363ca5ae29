// RUN: remarks buffer-deallocation-pipeline
// Only the exported entry copies a result: a write through the call's result reaches the global.
memref.global "private" @counter : memref<i32> = dense<0>
func.func @get() -> memref<i32> {
  %counter = memref.get_global @counter : memref<i32>
  return %counter : memref<i32>
}
func.func @main() {
  %nine = arith.constant 9 : i32
  %result = call @get() : () -> memref<i32>
  memref.store %nine, %result[] : memref<i32>
  %counter = memref.get_global @counter : memref<i32>
  %x = memref.load %counter[] : memref<i32>
  vector.print %x : i32
  return
}
// -----
// So it is with recursion.
func.func private @last(%m: memref<i32>, %n: i32) -> memref<i32> {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %done = arith.cmpi eq, %n, %zero : i32
  %r = scf.if %done -> memref<i32> {
    scf.yield %m : memref<i32>
  } else {
    %less = arith.subi %n, %one : i32
    %deeper = func.call @last(%m, %less) : (memref<i32>, i32) -> memref<i32>
    scf.yield %deeper : memref<i32>
  }
  return %r : memref<i32>
}
func.func @main() {
  %two = arith.constant 2 : i32
  %m = memref.alloc() : memref<i32>
  %same = call @last(%m, %two) : (memref<i32>, i32) -> memref<i32>
  memref.store %two, %same[] : memref<i32>
  %x = memref.load %m[] : memref<i32>
  vector.print %x : i32
  return
}
// -----
// And with a function that is called through a value.
func.func private @same(%m: memref<i32>) -> memref<i32> {
  return %m : memref<i32>
}
func.func private @apply(%f: (memref<i32>) -> memref<i32>, %m: memref<i32>) {
  %two = arith.constant 2 : i32
  %r = func.call_indirect %f(%m) : (memref<i32>) -> memref<i32>
  memref.store %two, %r[] : memref<i32>
  return
}
func.func @main() {
  %m = memref.alloc() : memref<i32>
  %f = func.constant @same : (memref<i32>) -> memref<i32>
  call @apply(%f, %m) : ((memref<i32>) -> memref<i32>, memref<i32>) -> ()
  %x = memref.load %m[] : memref<i32>
  vector.print %x : i32
  return
}
// -----
// A callee that frees its argument does so through a value too.
func.func @finish(%m: memref<i32>) {
  memref.dealloc %m : memref<i32>
  return
}
func.func private @make() -> memref<i32> {
  %m = memref.alloc() : memref<i32>
  return %m : memref<i32>
}
func.func @main() {
  %given_away = call @make() : () -> memref<i32>
  %f = func.constant @finish : (memref<i32>) -> ()
  func.call_indirect %f(%given_away) : (memref<i32>) -> ()
  %own = call @make() : () -> memref<i32>
  return
}
// -----
// A declaration may return its argument, and may keep it for a later call.
func.func private @update(memref<i32>) -> memref<i32>
func.func private @bind(memref<i32>)
func.func private @look(memref<i32> {llvm.nocapture})
func.func private @later()
func.func @caller() {
  %updated = memref.alloc() : memref<i32>
  %r = call @update(%updated) : (memref<i32>) -> memref<i32>
  %bound = memref.alloc() : memref<i32>
  call @bind(%bound) : (memref<i32>) -> ()
  %seen = memref.alloc() : memref<i32>
  call @look(%seen) : (memref<i32>) -> ()
  call @later() : () -> ()
  return
}
// -----
// The C wrapper of a private function is an unseen caller.
memref.global "private" constant @weights : memref<i32> = dense<1>
func.func private @get() -> memref<i32> attributes {llvm.emit_c_interface} {
  %weights = memref.get_global @weights : memref<i32>
  return %weights : memref<i32>
}
// -----
// A donated argument comes back as it is.
func.func private @same(%m: memref<i32>) -> memref<i32> {
  return %m : memref<i32>
}
func.func @update(%m: memref<i32> {tessir.donated = 0 : i64}) -> memref<i32> {
  %r = call @same(%m) : (memref<i32>) -> memref<i32>
  return %r : memref<i32>
}
