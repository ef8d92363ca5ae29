// Numbers as text. No variadic function is called, since not every back end can call one.

// Writes the digits of an unsigned number, and gives their end.
func.func private @tessir.write_digits(%to: !ptr, %number: i64, %base: i64) -> !ptr {
  %one = arith.constant 1 : index
  %has_more = arith.cmpi uge, %number, %base : i64
  %place = scf.if %has_more -> !ptr {
    %leading = arith.divui %number, %base : i64
    %end = func.call @tessir.write_digits(%to, %leading, %base) : (!ptr, i64, i64) -> !ptr
    scf.yield %end : !ptr
  } else {
    scf.yield %to : !ptr
  }
  %digits = core.string "0123456789abcdef" -> !ptr
  %remainder = arith.remui %number, %base : i64
  %position = arith.index_castui %remainder : i64 to index
  %source = core.offset inbounds %digits[%position * 1] : !ptr
  %digit = core.load %source : !ptr, i8
  core.store %digit, %place : !ptr, i8
  %end = core.offset inbounds %place[%one * 1] : !ptr
  return %end : !ptr
}

// Writes up to 20 letters and a zero, and gives the address of the zero.
func.func private @tessir.write_integer(%to: !ptr, %number: i64, %is_signed: i1) -> !ptr {
  %zero = arith.constant 0 : i64
  %ten = arith.constant 10 : i64
  %minus = arith.constant 45 : i8
  %terminator = arith.constant 0 : i8
  %has_top_bit = arith.cmpi slt, %number, %zero : i64
  %is_negative = arith.andi %has_top_bit, %is_signed : i1
  core.store %minus, %to : !ptr, i8
  %sign_length = arith.index_castui %is_negative : i1 to index
  %start = core.offset inbounds %to[%sign_length * 1] : !ptr
  %negated = arith.subi %zero, %number : i64
  %size = arith.select %is_negative, %negated, %number : i64
  %end = call @tessir.write_digits(%start, %size, %ten) : (!ptr, i64, i64) -> !ptr
  core.store %terminator, %end : !ptr, i8
  return %end : !ptr
}

// Writes up to `limit` letters of a text, and gives their end.
func.func private @tessir.write_text(%to: !ptr, %text: !ptr, %limit: index) -> !ptr {
  %whole = core.call_c "strlen"(%text) : (!ptr) -> index
  %length = arith.minui %whole, %limit : index
  %0 = core.call_c "memmove"(%to, %text, %length) : (!ptr, !ptr, index) -> !ptr
  %end = core.offset inbounds %to[%length * 1] : !ptr
  return %end : !ptr
}

func.func private @tessir.print_string(%text: !ptr) {
  %length = core.call_c "strlen"(%text) : (!ptr) -> index
  call @tessir.print(%text, %length) : (!ptr, index) -> ()
  return
}

func.func private @tessir.print_integer(%number: i64, %is_signed: i1) attributes {no_inline} {
  %text = core.slot 24 {alignment = 1} : !ptr
  %end = call @tessir.write_integer(%text, %number, %is_signed) : (!ptr, i64, i1) -> !ptr
  call @tessir.print_string(%text) : (!ptr) -> ()
  return
}

func.func private @tessir.print_float(%number: f64) attributes {no_inline} {
  %digits = arith.constant 6 : i32
  %text = core.slot 32 {alignment = 1} : !ptr
  %0 = core.call_c "gcvt"(%number, %digits, %text) : (f64, i32, !ptr) -> !ptr
  call @tessir.print_string(%text) : (!ptr) -> ()
  return
}

func.func private @tessir.fail_with_numbers(%message: !ptr, %first: i64, %second: i64)
    attributes {no_inline, passthrough = ["cold", "noreturn"]} {
  %true = arith.constant true
  %limit = arith.constant 960 : index
  %colon = core.string ": " -> !ptr
  %and = core.string " and " -> !ptr
  %text = core.slot 1024 {alignment = 1} : !ptr
  %0 = call @tessir.write_text(%text, %message, %limit) : (!ptr, !ptr, index) -> !ptr
  %1 = call @tessir.write_text(%0, %colon, %limit) : (!ptr, !ptr, index) -> !ptr
  %2 = call @tessir.write_integer(%1, %first, %true) : (!ptr, i64, i1) -> !ptr
  %3 = call @tessir.write_text(%2, %and, %limit) : (!ptr, !ptr, index) -> !ptr
  %4 = call @tessir.write_integer(%3, %second, %true) : (!ptr, i64, i1) -> !ptr
  call @tessir.fail(%text) : (!ptr) -> ()
  ub.unreachable
}
