// Sizes, the lists of blocks that stand in for a growing stack, and copies of any rank.

func.func private @tessir.bounded_product(%lhs: index, %rhs: index, %bound: index) -> index {
  %wide_lhs = arith.index_castui %lhs : index to i128
  %wide_rhs = arith.index_castui %rhs : index to i128
  %wide_bound = arith.index_castui %bound : index to i128
  %product = arith.muli %wide_lhs, %wide_rhs : i128
  %fits = arith.cmpi ult, %product, %wide_bound : i128
  %narrow = arith.index_castui %product : i128 to index
  %bounded = arith.select %fits, %narrow, %bound : index
  return %bounded : index
}

// A block starts with the address of the next one.
func.func private @tessir.allocate_in_list(%list: !ptr, %bytes: index, %alignment: index) -> !ptr {
  %one = arith.constant 1 : index
  %link_bytes = arith.constant 8 : index
  %overhead = arith.addi %link_bytes, %alignment : index
  %total = arith.addi %bytes, %overhead : index
  %block = call @tessir.allocate(%total) : (index) -> !ptr
  %next = core.load %list {alignment = 8} : !ptr, !ptr
  core.store %next, %block {alignment = 8} : !ptr, !ptr
  core.store %block, %list {alignment = 8} : !ptr, !ptr

  %end_of_link = core.offset inbounds %block[%link_bytes * 1] : !ptr
  %address = core.to_int %end_of_link : !ptr
  %mask = arith.subi %alignment, %one : index
  %complement = arith.subi %alignment, %address : index
  %padding = arith.andi %complement, %mask : index
  %start = core.offset inbounds %end_of_link[%padding * 1] : !ptr
  return %start : !ptr
}

func.func private @tessir.release_list(%list: !ptr) {
  cf.br ^test
^test:
  %block = core.load %list {alignment = 8} : !ptr, !ptr
  %has_block = call @tessir.is_set(%block) : (!ptr) -> i1
  cf.cond_br %has_block, ^release, ^done
^release:
  %next = core.load %block {alignment = 8} : !ptr, !ptr
  core.store %next, %list {alignment = 8} : !ptr, !ptr
  call @tessir.release(%block) : (!ptr) -> ()
  cf.br ^test
^done:
  return
}

// The first of an array of indices, and the address of the others.
func.func private @tessir.split_first(%array: !ptr) -> (index, !ptr) {
  %one = arith.constant 1 : index
  %first = core.load %array {alignment = 8} : !ptr, index
  %others = core.offset %array[%one * 8] : !ptr
  return %first, %others : index, !ptr
}

// The address of element `i` of a dimension whose elements have `bytes` bytes.
func.func private @tessir.element(%start: !ptr, %i: index, %stride: index, %bytes: index) -> !ptr {
  %position = arith.muli %i, %stride : index
  %distance = arith.muli %position, %bytes : index
  %element = core.offset %start[%distance * 1] : !ptr
  return %element : !ptr
}

// Copies along the first of `rank` dimensions, and calls itself for the others.
func.func private @tessir.copy(%bytes: index, %rank: index, %sizes: !ptr,
                               %from: !ptr, %from_strides: !ptr, %to: !ptr, %to_strides: !ptr) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %is_element = arith.cmpi eq, %rank, %zero : index
  scf.if %is_element {
    %0 = core.call_c "memmove"(%to, %from, %bytes) : (!ptr, !ptr, index) -> !ptr
  } else {
    %inner_rank = arith.subi %rank, %one : index
    %size, %inner_sizes = func.call @tessir.split_first(%sizes) : (!ptr) -> (index, !ptr)
    %from_stride, %inner_from_strides = func.call @tessir.split_first(%from_strides) : (!ptr) -> (index, !ptr)
    %to_stride, %inner_to_strides = func.call @tessir.split_first(%to_strides) : (!ptr) -> (index, !ptr)
    scf.for %i = %zero to %size step %one {
      %inner_from = func.call @tessir.element(%from, %i, %from_stride, %bytes) : (!ptr, index, index, index) -> !ptr
      %inner_to = func.call @tessir.element(%to, %i, %to_stride, %bytes) : (!ptr, index, index, index) -> !ptr
      func.call @tessir.copy(%bytes, %inner_rank, %inner_sizes, %inner_from, %inner_from_strides, %inner_to,
                             %inner_to_strides) : (index, index, !ptr, !ptr, !ptr, !ptr, !ptr) -> ()
    }
  }
  return
}

// Microseconds since 1970.
func.func private @tessir.now() -> i64 {
  %one = arith.constant 1 : index
  %million = arith.constant 1000000 : i64
  %time = core.slot 16 {alignment = 8} : !ptr
  %no_zone = core.null : !ptr
  %0 = core.call_c "gettimeofday"(%time, %no_zone) : (!ptr, !ptr) -> i32
  %seconds = core.load %time {alignment = 8} : !ptr, i64
  // The second field has 32 bits on some systems, and its value always fits them.
  %second_field = core.offset inbounds %time[%one * 8] : !ptr
  %narrow_fraction = core.load %second_field {alignment = 8} : !ptr, i32
  %fraction = arith.extui %narrow_fraction : i32 to i64
  %whole = arith.muli %seconds, %million : i64
  %now = arith.addi %whole, %fraction : i64
  return %now : i64
}
