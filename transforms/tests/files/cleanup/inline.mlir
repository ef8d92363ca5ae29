// RUN: remarks inline
// A function that is called twice is copied, and one that nothing calls any more is erased.
func.func private @double(%x: i32) -> i32 {
  %sum = arith.addi %x, %x : i32
  return %sum : i32
}
func.func @quadruple(%x: i32) -> i32 {
  %twice = call @double(%x) : (i32) -> i32
  %result = call @double(%twice) : (i32) -> i32
  return %result : i32
}
// -----
// Several blocks fit a function's body, but not that of a loop.
func.func private @pick(%c: i1, %x: index) -> index {
  cf.cond_br %c, ^early, ^late
^early:
  return %x : index
^late:
  %square = arith.muli %x, %x : index
  return %square : index
}
func.func @branches(%c: i1, %x: index) {
  %bound = call @pick(%c, %x) : (i1, index) -> index
  scf.for %i = %x to %bound step %x {
    %picked = func.call @pick(%c, %i) : (i1, index) -> index
    vector.print %picked : index
  }
  return
}
// -----
// An indirect call that becomes direct is inlined by the next round.
func.func private @greet() {
  vector.print str "hello"
  return
}
func.func @indirect() {
  %greet = constant @greet : () -> ()
  call_indirect %greet() : () -> ()
  return
}
// -----
// These stay: recursion, a marked function, an unknown op, a stack that would grow, and a symbol that would be lost.
func.func private @recurs() {
  call @recurs() : () -> ()
  return
}
func.func private @marked() attributes {no_inline} {
  return
}
func.func private @unknown() {
  "other.op"() : () -> ()
  return
}
func.func private @stack(%i: index) {
  %m = memref.alloca() : memref<4xindex>
  memref.store %i, %m[%i] : memref<4xindex>
  %x = memref.load %m[%i] : memref<4xindex>
  vector.print %x : index
  return
}
func.func private @symbol(%n: index) {
  affine.for %i = 0 to %n {
    vector.print %i : index
  }
  return
}
func.func @refused(%n: index, %end: index) {
  call @recurs() : () -> ()
  call @marked() : () -> ()
  call @unknown() : () -> ()
  scf.for %i = %n to %end step %n {
    func.call @stack(%i) : (index) -> ()
    func.call @symbol(%i) : (index) -> ()
  }
  return
}
