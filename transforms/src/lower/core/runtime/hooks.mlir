// The hooks of the host program, and what is done where it has set none.

!ptr = !core.ptr

// Pointers to fail, print, allocate, release, parallel_for and call_host, in that order.
core.global @tessir_hooks size 48 = unit {alignment = 8}

// A hook, and whether it is set.
func.func private @tessir.hook(%number: index) -> (!ptr, i1) {
  %hooks = core.address_of @tessir_hooks : !ptr
  %place = core.offset inbounds %hooks[%number * 8] : !ptr
  %hook = core.load %place {alignment = 8} : !ptr, !ptr
  %is_set = call @tessir.is_set(%hook) : (!ptr) -> i1
  return %hook, %is_set : !ptr, i1
}

func.func private @tessir.is_set(%pointer: !ptr) -> i1 {
  %zero = arith.constant 0 : index
  %address = core.to_int %pointer : !ptr
  %is_set = arith.cmpi ne, %address, %zero : index
  return %is_set : i1
}

func.func private @tessir.fail(%message: !ptr) attributes {no_inline, passthrough = ["cold", "noreturn"]} {
  %number = arith.constant 0 : index
  %hook, %is_set = call @tessir.hook(%number) : (index) -> (!ptr, i1)
  scf.if %is_set {
    core.call_indirect %hook(%message) : !ptr, (!ptr) -> ()
  }
  %all_streams = core.null : !ptr
  %0 = core.call_c "puts"(%message) : (!ptr) -> i32
  %1 = core.call_c "fflush"(%all_streams) : (!ptr) -> i32
  core.call_c "abort"() : () -> ()
  ub.unreachable
}

func.func private @tessir.print(%text: !ptr, %length: index) attributes {no_inline} {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %hook, %is_set = call @tessir.hook(%one) : (index) -> (!ptr, i1)
  scf.if %is_set {
    core.call_indirect %hook(%text, %length) : !ptr, (!ptr, index) -> ()
  } else {
    // Each C library has its own name for the standard output, so the functions that take a stream are of no use.
    scf.for %i = %zero to %length step %one {
      %place = core.offset inbounds %text[%i * 1] : !ptr
      %byte = core.load %place : !ptr, i8
      %letter = arith.extui %byte : i8 to i32
      %0 = core.call_c "putchar"(%letter) : (i32) -> i32
    }
  }
  return
}

func.func private @tessir.allocate(%bytes: index) -> (!ptr {llvm.noalias}) attributes {no_inline} {
  %one = arith.constant 1 : index
  %number = arith.constant 2 : index
  %hook, %is_set = call @tessir.hook(%number) : (index) -> (!ptr, i1)
  // To ask for nothing may give a null pointer, which could not be told from a failure.
  %asked = arith.maxui %bytes, %one : index
  %block = scf.if %is_set -> !ptr {
    %0 = core.call_indirect %hook(%asked) : !ptr, (index) -> !ptr
    scf.yield %0 : !ptr
  } else {
    %0 = core.call_c "malloc"(%asked) : (index) -> !ptr
    scf.yield %0 : !ptr
  }
  call @tessir.require(%block) : (!ptr) -> ()
  return %block : !ptr
}

// The alignment, a power of two, is asked of the C library only: the hook has no such parameter.
func.func private @tessir.allocate_aligned(%bytes: index, %alignment: index) -> (!ptr {llvm.noalias}) attributes {no_inline} {
  %number = arith.constant 2 : index
  %hook, %is_set = call @tessir.hook(%number) : (index) -> (!ptr, i1)
  %block = scf.if %is_set -> !ptr {
    %0 = core.call_indirect %hook(%bytes) : !ptr, (index) -> !ptr
    scf.yield %0 : !ptr
  } else {
    // C asks for a multiple of the alignment.
    %one = arith.constant 1 : index
    %low_bits = arith.subi %alignment, %one : index
    %last = arith.ori %bytes, %low_bits : index
    %asked = arith.addi %last, %one : index
    %0 = core.call_c "aligned_alloc"(%alignment, %asked) : (index, index) -> !ptr
    scf.yield %0 : !ptr
  }
  call @tessir.require(%block) : (!ptr) -> ()
  return %block : !ptr
}

// Stops the program if an allocation has failed.
func.func private @tessir.require(%block: !ptr) {
  %has_block = call @tessir.is_set(%block) : (!ptr) -> i1
  cf.cond_br %has_block, ^done, ^failed
^done:
  return
^failed:
  %message = core.string "out of memory: a buffer is too large to allocate" -> !ptr
  call @tessir.fail(%message) : (!ptr) -> ()
  ub.unreachable
}

func.func private @tessir.release(%block: !ptr) attributes {no_inline} {
  %number = arith.constant 3 : index
  %hook, %is_set = call @tessir.hook(%number) : (index) -> (!ptr, i1)
  scf.if %is_set {
    core.call_indirect %hook(%block) : !ptr, (!ptr) -> ()
  } else {
    func.call @tessir.free_or_keep(%block) : (!ptr) -> ()
  }
  return
}

func.func private @tessir.call_host(%name: !ptr, %slots: !ptr, %message_if_missing: !ptr) {
  %number = arith.constant 5 : index
  %hook, %is_set = call @tessir.hook(%number) : (index) -> (!ptr, i1)
  scf.if %is_set {
    core.call_indirect %hook(%name, %slots) : !ptr, (!ptr, !ptr) -> ()
  } else {
    func.call @tessir.fail(%message_if_missing) : (!ptr) -> ()
  }
  return
}
