// What the global pool needs beyond `references.mlir`, which describes the counts. It outlives each call, and is swept
// only when no call is using it. The caller of each function here but the last holds the lock.

// Counts a call in. Returns whether the pool has yet to be opened.
func.func private @pool.enter(%counts: memref<4xindex>) -> i1 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  // The count is 0 before the first call only. From then on it is one more than the number of calls.
  %count = memref.load %counts[%c3] : memref<4xindex>
  %is_first = arith.cmpi eq, %count, %c0 : index
  %at_least_one = arith.maxui %count, %c1 : index
  %more = arith.addi %at_least_one, %c1 : index
  memref.store %more, %counts[%c3] : memref<4xindex>
  return %is_first : i1
}

// Counts a call out. Returns whether to sweep: no call is left, and there are enough changes to pay for it.
func.func private @pool.leave(%counts: memref<4xindex>) -> i1 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %rows_per_change = arith.constant 16 : index
  %count = memref.load %counts[%c3] : memref<4xindex>
  %fewer = arith.subi %count, %c1 : index
  memref.store %fewer, %counts[%c3] : memref<4xindex>
  %is_last = arith.cmpi eq, %fewer, %c1 : index
  %changes = memref.load %counts[%c1] : memref<4xindex>
  %lasting = memref.load %counts[%c2] : memref<4xindex>
  %paid_for = arith.muli %changes, %rows_per_change : index
  %is_worth_it = arith.cmpi ugt, %paid_for, %lasting : index
  %is_due = arith.andi %is_last, %is_worth_it : i1
  return %is_due : i1
}

// After a sweep, drops the rows of what was not reached, and resets the marks of the rest.
func.func private @pool.prune(%counts: memref<4xindex>, %cell: memref<memref<?x3xindex>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %mark = arith.constant -1 : index
  %unreached = arith.constant 1 : index
  %old = memref.load %cell[] : memref<memref<?x3xindex>>
  %capacity = memref.dim %old, %c0 : memref<?x3xindex>
  func.call @pool.open(%counts, %cell) : (memref<4xindex>, memref<memref<?x3xindex>>) -> ()
  scf.for %row = %c0 to %capacity step %c1 {
    %address = memref.load %old[%row, %c0] : memref<?x3xindex>
    %is_used = arith.cmpi ne, %address, %c0 : index
    %is_reached = func.call @pool.is_reached(%old, %address) : (memref<?x3xindex>, index) -> i1
    %lasts = arith.andi %is_used, %is_reached : i1
    scf.if %lasts {
      %position = memref.load %old[%row, %c1] : memref<?x3xindex>
      %old_value = memref.load %old[%row, %c2] : memref<?x3xindex>
      %is_mark = arith.cmpi eq, %position, %mark : index
      %value = arith.select %is_mark, %unreached, %old_value : index
      func.call @pool.set(%counts, %cell, %address, %position, %value)
        : (memref<4xindex>, memref<memref<?x3xindex>>, index, index, index) -> ()
    }
  }
  memref.dealloc %old : memref<?x3xindex>
  %used = memref.load %counts[%c0] : memref<4xindex>
  memref.store %used, %counts[%c2] : memref<4xindex>
  memref.store %c0, %counts[%c1] : memref<4xindex>
  return
}

// A call that fails never counts itself out, and may hold the lock. The host runs this afterwards, once no call is left.
func.func private @pool.recover() attributes {tessir.after_failure} {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %lock = memref.get_global @pool.global0 : memref<i32>
  %counts = memref.get_global @pool.global1 : memref<4xindex>
  %count = memref.load %counts[%c3] : memref<4xindex>
  %idle = arith.minui %count, %c1 : index
  memref.store %idle, %counts[%c3] : memref<4xindex>
  func.call @pool.unlock(%lock) : (memref<i32>) -> ()
  return
}
