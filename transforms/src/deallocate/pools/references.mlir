// The part of a pool that knows which buffers the lasting tables refer to.
//
// It is a hash table with linear probing, whose capacity is a power of two. A row is an address, a position and a
// value, and the address 0 marks an empty row. There are three kinds of row:
//
// - The entry at that position of the table at that address refers to the buffer whose address is the value.
// - With the position -1, the value is the mark of the buffer at that address: 1 until it is reached, and then 0.
// - With the position -2, the value is the generation of the table at that address, a multiple of 2^32. It is added to
//   the positions of the table's entries, so that those of an earlier table at the same address no longer count.
//
// An address without a mark is that of a global or of an unseen caller's table. It reads as 0, and so is a root.
//
// The counts are: 0, the rows in use; 1, the changes since the last sweep; 2, the rows that the last sweep left;
// 3, of the global pool only, the calls that are using it.

func.func private @pool.lock(%lock: memref<i32>) {
  %taken = arith.constant 1 : i32
  scf.while : () -> () {
    %before = memref.atomic_rmw assign %taken, %lock[] : (i32, memref<i32>) -> i32
    %must_wait = arith.cmpi eq, %before, %taken : i32
    scf.condition(%must_wait)
  } do {
    scf.yield
  }
  return
}

func.func private @pool.unlock(%lock: memref<i32>) {
  %free = arith.constant 0 : i32
  %before = memref.atomic_rmw assign %free, %lock[] : (i32, memref<i32>) -> i32
  return
}

// Puts an empty hash table in the cell.
func.func private @pool.new_rows(%counts: memref<4xindex>, %cell: memref<memref<?x3xindex>>, %capacity: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = memref.alloc(%capacity) : memref<?x3xindex>
  scf.for %row = %c0 to %capacity step %c1 {
    memref.store %c0, %rows[%row, %c0] : memref<?x3xindex>
    memref.store %c0, %rows[%row, %c1] : memref<?x3xindex>
    memref.store %c0, %rows[%row, %c2] : memref<?x3xindex>
  }
  memref.store %rows, %cell[] : memref<memref<?x3xindex>>
  memref.store %c0, %counts[%c0] : memref<4xindex>
  return
}

func.func private @pool.open(%counts: memref<4xindex>, %cell: memref<memref<?x3xindex>>) {
  %c16 = arith.constant 16 : index
  func.call @pool.new_rows(%counts, %cell, %c16) : (memref<4xindex>, memref<memref<?x3xindex>>, index) -> ()
  return
}

func.func private @pool.close(%cell: memref<memref<?x3xindex>>) {
  %rows = memref.load %cell[] : memref<memref<?x3xindex>>
  memref.dealloc %rows : memref<?x3xindex>
  return
}

// The row of this address and position, or else the empty row where it belongs.
func.func private @pool.find(%rows: memref<?x3xindex>, %address: index, %position: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %golden_ratio = arith.constant -7046029254386353131 : index
  %capacity = memref.dim %rows, %c0 : memref<?x3xindex>
  %mask = arith.subi %capacity, %c1 : index
  %spread = arith.muli %position, %golden_ratio : index
  %key = arith.xori %address, %spread : index
  %product = arith.muli %key, %golden_ratio : index
  %hash = arith.shrui %product, %c32 : index
  %found = scf.while (%probe = %hash) : (index) -> index {
    %row = arith.andi %probe, %mask : index
    %its_address = memref.load %rows[%row, %c0] : memref<?x3xindex>
    %its_position = memref.load %rows[%row, %c1] : memref<?x3xindex>
    %is_used = arith.cmpi ne, %its_address, %c0 : index
    %address_differs = arith.cmpi ne, %its_address, %address : index
    %position_differs = arith.cmpi ne, %its_position, %position : index
    %differs = arith.ori %address_differs, %position_differs : i1
    %collides = arith.andi %is_used, %differs : i1
    scf.condition(%collides) %row : index
  } do {
  ^bb0(%row: index):
    %next = arith.addi %row, %c1 : index
    scf.yield %next : index
  }
  return %found : index
}

// Adds or overwrites a row. There must be room for it.
func.func private @pool.insert(%counts: memref<4xindex>, %cell: memref<memref<?x3xindex>>,
                               %address: index, %position: index, %value: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = memref.load %cell[] : memref<memref<?x3xindex>>
  %row = func.call @pool.find(%rows, %address, %position) : (memref<?x3xindex>, index, index) -> index
  %old_address = memref.load %rows[%row, %c0] : memref<?x3xindex>
  %is_new = arith.cmpi ne, %old_address, %address : index
  scf.if %is_new {
    %used = memref.load %counts[%c0] : memref<4xindex>
    %more = arith.addi %used, %c1 : index
    memref.store %more, %counts[%c0] : memref<4xindex>
  }
  memref.store %address, %rows[%row, %c0] : memref<?x3xindex>
  memref.store %position, %rows[%row, %c1] : memref<?x3xindex>
  memref.store %value, %rows[%row, %c2] : memref<?x3xindex>
  return
}

// Adds or overwrites a row, and doubles the hash table first if it is half full.
func.func private @pool.set(%counts: memref<4xindex>, %cell: memref<memref<?x3xindex>>,
                            %address: index, %position: index, %value: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = memref.load %cell[] : memref<memref<?x3xindex>>
  %capacity = memref.dim %rows, %c0 : memref<?x3xindex>
  %half = arith.divui %capacity, %c2 : index
  %used = memref.load %counts[%c0] : memref<4xindex>
  %is_full = arith.cmpi uge, %used, %half : index
  scf.if %is_full {
    %double = arith.muli %capacity, %c2 : index
    func.call @pool.new_rows(%counts, %cell, %double) : (memref<4xindex>, memref<memref<?x3xindex>>, index) -> ()
    scf.for %row = %c0 to %capacity step %c1 {
      %its_address = memref.load %rows[%row, %c0] : memref<?x3xindex>
      %its_position = memref.load %rows[%row, %c1] : memref<?x3xindex>
      %its_value = memref.load %rows[%row, %c2] : memref<?x3xindex>
      %is_used = arith.cmpi ne, %its_address, %c0 : index
      scf.if %is_used {
        func.call @pool.insert(%counts, %cell, %its_address, %its_position, %its_value)
          : (memref<4xindex>, memref<memref<?x3xindex>>, index, index, index) -> ()
      }
    }
    memref.dealloc %rows : memref<?x3xindex>
  }
  func.call @pool.insert(%counts, %cell, %address, %position, %value)
    : (memref<4xindex>, memref<memref<?x3xindex>>, index, index, index) -> ()
  return
}

func.func private @pool.generation(%rows: memref<?x3xindex>, %table: index) -> index {
  %c2 = arith.constant 2 : index
  %key = arith.constant -2 : index
  %row = func.call @pool.find(%rows, %table, %key) : (memref<?x3xindex>, index, index) -> index
  %generation = memref.load %rows[%row, %c2] : memref<?x3xindex>
  return %generation : index
}

// Notes that an entry of a table now refers to `%buffer`.
func.func private @pool.record(%lock: memref<i32>, %counts: memref<4xindex>, %cell: memref<memref<?x3xindex>>,
                               %table: index, %position: index, %buffer: index) {
  %c1 = arith.constant 1 : index
  func.call @pool.lock(%lock) : (memref<i32>) -> ()
  %rows = memref.load %cell[] : memref<memref<?x3xindex>>
  %generation = func.call @pool.generation(%rows, %table) : (memref<?x3xindex>, index) -> index
  %key = arith.ori %position, %generation : index  // This leaves -1 and -2 as they are.
  func.call @pool.set(%counts, %cell, %table, %key, %buffer)
    : (memref<4xindex>, memref<memref<?x3xindex>>, index, index, index) -> ()
  %changes = memref.load %counts[%c1] : memref<4xindex>
  %more = arith.addi %changes, %c1 : index
  memref.store %more, %counts[%c1] : memref<4xindex>
  func.call @pool.unlock(%lock) : (memref<i32>) -> ()
  return
}

// Notes that an entry of `%target` now refers to what one of `%source` does.
func.func private @pool.record_copy(%lock: memref<i32>, %counts: memref<4xindex>, %cell: memref<memref<?x3xindex>>,
                                    %source: index, %from: index, %target: index, %to: index) {
  %c2 = arith.constant 2 : index
  func.call @pool.lock(%lock) : (memref<i32>) -> ()
  %rows = memref.load %cell[] : memref<memref<?x3xindex>>
  %generation = func.call @pool.generation(%rows, %source) : (memref<?x3xindex>, index) -> index
  %key = arith.ori %from, %generation : index
  %row = func.call @pool.find(%rows, %source, %key) : (memref<?x3xindex>, index, index) -> index
  %buffer = memref.load %rows[%row, %c2] : memref<?x3xindex>
  func.call @pool.unlock(%lock) : (memref<i32>) -> ()
  func.call @pool.record(%lock, %counts, %cell, %target, %to, %buffer)
    : (memref<i32>, memref<4xindex>, memref<memref<?x3xindex>>, index, index, index) -> ()
  return
}

// Notes that the module has made `%buffer`, which is therefore no root.
func.func private @pool.own(%lock: memref<i32>, %counts: memref<4xindex>, %cell: memref<memref<?x3xindex>>,
                            %buffer: index) {
  %mark = arith.constant -1 : index
  %unreached = arith.constant 1 : index
  func.call @pool.record(%lock, %counts, %cell, %buffer, %mark, %unreached)
    : (memref<i32>, memref<4xindex>, memref<memref<?x3xindex>>, index, index, index) -> ()
  return
}

// As `own`, for a table. It may have the address of one that is gone, so it starts a generation.
func.func private @pool.own_table(%lock: memref<i32>, %counts: memref<4xindex>, %cell: memref<memref<?x3xindex>>,
                                  %table: index) {
  %key = arith.constant -2 : index
  %step = arith.constant 4294967296 : index
  func.call @pool.lock(%lock) : (memref<i32>) -> ()
  %rows = memref.load %cell[] : memref<memref<?x3xindex>>
  %generation = func.call @pool.generation(%rows, %table) : (memref<?x3xindex>, index) -> index
  %next = arith.addi %generation, %step : index
  func.call @pool.set(%counts, %cell, %table, %key, %next)
    : (memref<4xindex>, memref<memref<?x3xindex>>, index, index, index) -> ()
  func.call @pool.unlock(%lock) : (memref<i32>) -> ()
  func.call @pool.own(%lock, %counts, %cell, %table)
    : (memref<i32>, memref<4xindex>, memref<memref<?x3xindex>>, index) -> ()
  return
}

func.func private @pool.is_reached(%rows: memref<?x3xindex>, %buffer: index) -> i1 {
  %c2 = arith.constant 2 : index
  %mark = arith.constant -1 : index
  %reached = arith.constant 0 : index
  %row = func.call @pool.find(%rows, %buffer, %mark) : (memref<?x3xindex>, index, index) -> index
  %value = memref.load %rows[%row, %c2] : memref<?x3xindex>
  %is_reached = arith.cmpi eq, %value, %reached : index
  return %is_reached : i1
}

// Marks what the reached tables refer to, and what `%result` does. Tables in tables take one call for each level.
func.func private @pool.mark(%cell: memref<memref<?x3xindex>>, %result: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %mark = arith.constant -1 : index
  %reached = arith.constant 0 : index
  %upper_half = arith.constant -4294967296 : index
  %rows = memref.load %cell[] : memref<memref<?x3xindex>>
  %capacity = memref.dim %rows, %c0 : memref<?x3xindex>
  scf.for %row = %c0 to %capacity step %c1 {
    %table = memref.load %rows[%row, %c0] : memref<?x3xindex>
    %position = memref.load %rows[%row, %c1] : memref<?x3xindex>
    %is_used = arith.cmpi ne, %table, %c0 : index
    %generation = func.call @pool.generation(%rows, %table) : (memref<?x3xindex>, index) -> index
    %its_generation = arith.andi %position, %upper_half : index
    %is_current = arith.cmpi eq, %its_generation, %generation : index
    %is_reference = arith.andi %is_used, %is_current : i1
    scf.if %is_reference {
      %is_reached = func.call @pool.is_reached(%rows, %table) : (memref<?x3xindex>, index) -> i1
      %is_result = arith.cmpi eq, %table, %result : index
      %lasts = arith.ori %is_reached, %is_result : i1
      scf.if %lasts {
        %buffer = memref.load %rows[%row, %c2] : memref<?x3xindex>
        %its_row = func.call @pool.find(%rows, %buffer, %mark) : (memref<?x3xindex>, index, index) -> index
        memref.store %reached, %rows[%its_row, %c2] : memref<?x3xindex>
      }
    }
  }
  return
}
