// RUN: cse
func.func @a_write_divides_the_loads(%a: memref<i32>, %b: memref<i32>) -> (i32, i32, i32) {
  %first = memref.load %a[] : memref<i32>
  vector.print %first : i32
  %second = memref.load %a[] : memref<i32>
  memref.store %second, %b[] : memref<i32>
  %third = memref.load %a[] : memref<i32>
  return %first, %second, %third : i32, i32, i32
}
// -----
func.func @a_loop_sees_its_own_writes(%a: memref<index>, %n: index) -> index {
  %before = memref.load %a[] : memref<index>
  scf.for %i = %before to %n step %n {
    %same = memref.load %a[] : memref<index>
    vector.print %same : index
  }
  scf.for %i = %before to %n step %n {
    %other = memref.load %a[] : memref<index>
    %sum = arith.addi %other, %i : index
    memref.store %sum, %a[] : memref<index>
  }
  %after = memref.load %a[] : memref<index>
  return %after : index
}
// -----
func.func @allocations_stay_apart() -> (memref<i32>, memref<i32>) {
  %a = memref.alloc() : memref<i32>
  %b = memref.alloc() : memref<i32>
  return %a, %b : memref<i32>, memref<i32>
}
// -----
func.func @regions_are_compared(%c: i1, %x: i32, %y: i32) -> (i32, i32, i32) {
  %first = scf.if %c -> i32 {
    %sum = arith.addi %x, %y : i32
    scf.yield %sum : i32
  } else {
    scf.yield %x : i32
  }
  %same = scf.if %c -> i32 {
    %sum = arith.addi %y, %x : i32
    scf.yield %sum : i32
  } else {
    scf.yield %x : i32
  }
  %other = scf.if %c -> i32 {
    %sum = arith.addi %x, %y : i32
    scf.yield %sum : i32
  } else {
    scf.yield %y : i32
  }
  return %first, %same, %other : i32, i32, i32
}
// -----
func.func @only_a_dominator_counts(%c: i1, %x: i32) -> i32 {
  %square = arith.muli %x, %x : i32
  cf.cond_br %c, ^left, ^right
^left:
  %again = arith.muli %x, %x : i32
  %left = arith.addi %again, %x : i32
  return %left : i32
^right:
  %right = arith.addi %square, %x : i32
  return %right : i32
}
// -----
// A region or block with one way in sees what was read on that way, until it writes.
func.func @one_way_in(%m: memref<i32>, %c: i1) -> (i32, i32, i32) {
  %first = memref.load %m[] : memref<i32>
  cf.cond_br %c, ^next, ^join(%first : i32)
^next:
  %r = scf.if %c -> i32 {
    %before = memref.load %m[] : memref<i32>
    %doubled = arith.addi %before, %before : i32
    memref.store %doubled, %m[] : memref<i32>
    %after = memref.load %m[] : memref<i32>
    scf.yield %after : i32
  } else {
    %unchanged = memref.load %m[] : memref<i32>
    scf.yield %unchanged : i32
  }
  cf.br ^join(%r : i32)
^join(%x: i32):
  %last = memref.load %m[] : memref<i32>
  return %first, %x, %last : i32, i32, i32
}
