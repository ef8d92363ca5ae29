// The part of a pool that holds its buffers of one element type: a list that doubles when it is full.
//
// There is one copy of this text for each such type. `!entry` is a memref of rank 0 at the start of an allocation.

func.func private @list.open(%length: memref<index>, %list: memref<memref<?x!entry>>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %entries = memref.alloc(%c8) : memref<?x!entry>
  memref.store %entries, %list[] : memref<memref<?x!entry>>
  memref.store %c0, %length[] : memref<index>
  return
}

func.func private @list.close(%list: memref<memref<?x!entry>>) {
  %entries = memref.load %list[] : memref<memref<?x!entry>>
  memref.dealloc %entries : memref<?x!entry>
  return
}

// Gives `%buffer` to the pool.
func.func private @list.add(%lock: memref<i32>, %counts: memref<4xindex>, %cell: memref<memref<?x3xindex>>,
                            %length: memref<index>, %list: memref<memref<?x!entry>>, %buffer: !entry) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %address = memref.extract_aligned_pointer_as_index %buffer : !entry -> index
  func.call @pool.own(%lock, %counts, %cell, %address)
    : (memref<i32>, memref<4xindex>, memref<memref<?x3xindex>>, index) -> ()

  func.call @pool.lock(%lock) : (memref<i32>) -> ()
  %count = memref.load %length[] : memref<index>
  %old = memref.load %list[] : memref<memref<?x!entry>>
  %capacity = memref.dim %old, %c0 : memref<?x!entry>
  %is_full = arith.cmpi eq, %count, %capacity : index
  scf.if %is_full {
    %double = arith.addi %count, %count : index
    %longer = memref.alloc(%double) : memref<?x!entry>
    scf.for %position = %c0 to %count step %c1 {
      %entry = memref.load %old[%position] : memref<?x!entry>
      memref.store %entry, %longer[%position] : memref<?x!entry>
    }
    memref.store %longer, %list[] : memref<memref<?x!entry>>
    memref.dealloc %old : memref<?x!entry>
  }
  %entries = memref.load %list[] : memref<memref<?x!entry>>
  memref.store %buffer, %entries[%count] : memref<?x!entry>
  %more = arith.addi %count, %c1 : index
  memref.store %more, %length[] : memref<index>
  func.call @pool.unlock(%lock) : (memref<i32>) -> ()
  return
}

// Frees the buffers that are not reached, and keeps the others in the list.
func.func private @list.sweep(%cell: memref<memref<?x3xindex>>, %length: memref<index>,
                              %list: memref<memref<?x!entry>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.load %cell[] : memref<memref<?x3xindex>>
  %entries = memref.load %list[] : memref<memref<?x!entry>>
  %count = memref.load %length[] : memref<index>
  %left = scf.for %position = %c0 to %count step %c1 iter_args(%kept = %c0) -> index {
    %buffer = memref.load %entries[%position] : memref<?x!entry>
    %address = memref.extract_aligned_pointer_as_index %buffer : !entry -> index
    %is_reached = func.call @pool.is_reached(%rows, %address) : (memref<?x3xindex>, index) -> i1
    %next = scf.if %is_reached -> index {
      memref.store %buffer, %entries[%kept] : memref<?x!entry>
      %more = arith.addi %kept, %c1 : index
      scf.yield %more : index
    } else {
      memref.dealloc %buffer : !entry
      scf.yield %kept : index
    }
    scf.yield %next : index
  }
  memref.store %left, %length[] : memref<index>
  return
}
