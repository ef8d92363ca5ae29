// Memrefs as MLIR's runner prints them.

func.func private @tessir.print_labelled(%label: !ptr, %number: index) {
  %is_signed = arith.constant true
  %wide = arith.index_cast %number : index to i64
  call @tessir.print_string(%label) : (!ptr) -> ()
  call @tessir.print_integer(%wide, %is_signed) : (i64, i1) -> ()
  return
}

// Prints `count` indices between a label and a bracket.
func.func private @tessir.print_list(%label: !ptr, %array: !ptr, %count: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %nothing = core.string "" -> !ptr
  %comma = core.string ", " -> !ptr
  %close = core.string "]" -> !ptr
  call @tessir.print_string(%label) : (!ptr) -> ()
  %0 = scf.for %i = %zero to %count step %one iter_args(%separator = %nothing) -> !ptr {
    %place = core.offset inbounds %array[%i * 8] : !ptr
    %number = core.load %place {alignment = 8} : !ptr, index
    func.call @tessir.print_labelled(%separator, %number) : (!ptr, index) -> ()
    scf.yield %comma : !ptr
  }
  call @tessir.print_string(%close) : (!ptr) -> ()
  return
}

// The aligned pointer, the offset, and the addresses of the sizes and of the strides.
func.func private @tessir.open_descriptor(%rank: index, %descriptor: !ptr) -> (!ptr, index, !ptr, !ptr) {
  %one = arith.constant 1 : index
  %second = core.offset inbounds %descriptor[%one * 8] : !ptr
  %third = core.offset inbounds %descriptor[%one * 16] : !ptr
  %aligned = core.load %second {alignment = 8} : !ptr, !ptr
  %offset, %sizes = call @tessir.split_first(%third) : (!ptr) -> (index, !ptr)
  %strides = core.offset %sizes[%rank * 8] : !ptr
  return %aligned, %offset, %sizes, %strides : !ptr, index, !ptr, !ptr
}

func.func private @tessir.print_descriptor(%rank: index, %descriptor: !ptr) {
  %sixteen = arith.constant 16 : i64
  %terminator = arith.constant 0 : i8
  %label = core.string "Memref base@ = 0x" -> !ptr
  %rank_label = core.string " rank = " -> !ptr
  %offset_label = core.string " offset = " -> !ptr
  %sizes_label = core.string " sizes = [" -> !ptr
  %strides_label = core.string " strides = [" -> !ptr
  %digits = core.slot 24 {alignment = 1} : !ptr
  %aligned, %offset, %sizes, %strides = call @tessir.open_descriptor(%rank, %descriptor)
      : (index, !ptr) -> (!ptr, index, !ptr, !ptr)
  %address = core.to_int %aligned : !ptr
  %number = arith.index_cast %address : index to i64
  %end = call @tessir.write_digits(%digits, %number, %sixteen) : (!ptr, i64, i64) -> !ptr
  core.store %terminator, %end : !ptr, i8
  call @tessir.print_string(%label) : (!ptr) -> ()
  call @tessir.print_string(%digits) : (!ptr) -> ()
  call @tessir.print_labelled(%rank_label, %rank) : (!ptr, index) -> ()
  call @tessir.print_labelled(%offset_label, %offset) : (!ptr, index) -> ()
  call @tessir.print_list(%sizes_label, %sizes, %rank) : (!ptr, !ptr, index) -> ()
  call @tessir.print_list(%strides_label, %strides, %rank) : (!ptr, !ptr, index) -> ()
  return
}

// `print_element` takes the address of an element, which has `bytes` bytes.
func.func private @tessir.print_elements(%rank: index, %descriptor: !ptr, %bytes: index, %print_element: !ptr) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %open = core.string "[" -> !ptr
  %close = core.string "]" -> !ptr
  %aligned, %offset, %sizes, %strides = call @tessir.open_descriptor(%rank, %descriptor)
      : (index, !ptr) -> (!ptr, index, !ptr, !ptr)
  %start = call @tessir.element(%aligned, %offset, %one, %bytes) : (!ptr, index, index, index) -> !ptr
  // A memref of rank 0 has brackets too.
  %is_single = arith.cmpi eq, %rank, %zero : index
  %brackets = arith.index_castui %is_single : i1 to index
  call @tessir.print(%open, %brackets) : (!ptr, index) -> ()
  call @tessir.print_slice(%start, %rank, %one, %sizes, %strides, %bytes, %print_element)
      : (!ptr, index, index, !ptr, !ptr, index, !ptr) -> ()
  call @tessir.print(%close, %brackets) : (!ptr, index) -> ()
  return
}

// Prints the last `rank` dimensions, within `depth` brackets.
func.func private @tessir.print_slice(%start: !ptr, %rank: index, %depth: index, %sizes: !ptr, %strides: !ptr,
                                      %bytes: index, %print_element: !ptr) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %is_element = arith.cmpi eq, %rank, %zero : index
  cf.cond_br %is_element, ^element, ^dimension
^element:
  core.call_indirect %print_element(%start) : !ptr, (!ptr) -> ()
  return
^dimension:
  %open = core.string "[" -> !ptr
  %close = core.string "]" -> !ptr
  %space = core.string " " -> !ptr
  %comma = core.string ", " -> !ptr
  %comma_and_break = core.string ", \n" -> !ptr
  %is_row = arith.cmpi eq, %rank, %one : index
  %separator = arith.select %is_row, %comma, %comma_and_break : !ptr
  %inner_rank = arith.subi %rank, %one : index
  %inner_depth = arith.addi %depth, %one : index
  %size, %inner_sizes = call @tessir.split_first(%sizes) : (!ptr) -> (index, !ptr)
  %stride, %inner_strides = call @tessir.split_first(%strides) : (!ptr) -> (index, !ptr)
  call @tessir.print_string(%open) : (!ptr) -> ()
  scf.for %i = %zero to %size step %one {
    %follows = arith.cmpi ne, %i, %zero : index
    scf.if %follows {
      func.call @tessir.print_string(%separator) : (!ptr) -> ()
      scf.for %column = %zero to %depth step %one {
        func.call @tessir.print_string(%space) : (!ptr) -> ()
      }
    }
    %inner = func.call @tessir.element(%start, %i, %stride, %bytes) : (!ptr, index, index, index) -> !ptr
    func.call @tessir.print_slice(%inner, %inner_rank, %inner_depth, %inner_sizes, %inner_strides, %bytes, %print_element)
        : (!ptr, index, index, !ptr, !ptr, index, !ptr) -> ()
  }
  call @tessir.print_string(%close) : (!ptr) -> ()
  return
}
