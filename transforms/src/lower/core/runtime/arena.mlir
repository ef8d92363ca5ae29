// One large block stays allocated between calls, until the code is unloaded. A C library gives such blocks back to the
// system when they are freed, and each page of a new one then costs a fault. While one arena has the block, any other
// comes from the heap, so threads may call at once.

core.global "private" @tessir.spare_is_taken size 8 = unit {alignment = 8}
// Only the thread that has taken the block uses the pointer. The others read its address, as a number.
core.global "private" @tessir.spare size 8 = unit {alignment = 8}
core.global "private" @tessir.spare_address size 8 = unit {alignment = 8}
core.global "private" @tessir.spare_bytes size 8 = unit {alignment = 8}

func.func private @tessir.take_spare() -> i1 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %is_taken = core.address_of @tessir.spare_is_taken : !ptr
  %was_taken = core.compare_exchange %is_taken, %zero, %one : !ptr, index
  %has_it = arith.cmpi eq, %was_taken, %zero : index
  return %has_it : i1
}

// It is forgotten first, as another thread may get its address from the heap and release that.
func.func private @tessir.free_spare() {
  %zero = arith.constant 0 : index
  %spare_address = core.address_of @tessir.spare_address : !ptr
  core.store atomic %zero, %spare_address : !ptr, index
  %spare = core.address_of @tessir.spare : !ptr
  %block = core.load %spare {alignment = 8} : !ptr, !ptr
  core.call_c "free"(%block) : (!ptr) -> ()
  return
}

// A host with an allocator of its own gets every request.
func.func private @tessir.allocate_arena(%bytes: index) -> (!ptr {llvm.noalias}) attributes {no_inline} {
  %least = arith.constant 1048576 : index
  %number = arith.constant 2 : index
  %hook, %has_hook = call @tessir.hook(%number) : (index) -> (!ptr, i1)
  %is_small = arith.cmpi ult, %bytes, %least : index
  %is_plain = arith.ori %has_hook, %is_small : i1
  cf.cond_br %is_plain, ^plain, ^try
^try:
  %has_spare = call @tessir.take_spare() : () -> i1
  cf.cond_br %has_spare, ^spare, ^plain
^plain:
  %own = call @tessir.allocate(%bytes) : (index) -> !ptr
  return %own : !ptr
^spare:
  %spare = core.address_of @tessir.spare : !ptr
  %spare_bytes = core.address_of @tessir.spare_bytes : !ptr
  %available = core.load %spare_bytes {alignment = 8} : !ptr, index
  %is_short = arith.cmpi ult, %available, %bytes : index
  scf.if %is_short {
    func.call @tessir.free_spare() : () -> ()
    %larger = func.call @tessir.allocate(%bytes) : (index) -> !ptr
    %larger_address = core.to_int %larger : !ptr
    %spare_address = core.address_of @tessir.spare_address : !ptr
    core.store atomic %larger_address, %spare_address : !ptr, index
    core.store %larger, %spare {alignment = 8} : !ptr, !ptr
    core.store %bytes, %spare_bytes {alignment = 8} : !ptr, index
  }
  %block = core.load %spare {alignment = 8} : !ptr, !ptr
  return %block : !ptr
}

// Frees a block, unless it is the spare one.
func.func private @tessir.free_or_keep(%block: !ptr) {
  %zero = arith.constant 0 : index
  %spare = core.address_of @tessir.spare_address : !ptr
  %spare_address = core.load atomic %spare : !ptr, index
  %address = core.to_int %block : !ptr
  %is_same = arith.cmpi eq, %address, %spare_address : index
  %is_set = call @tessir.is_set(%block) : (!ptr) -> i1
  %is_spare = arith.andi %is_same, %is_set : i1
  scf.if %is_spare {
    %is_taken = core.address_of @tessir.spare_is_taken : !ptr
    core.store atomic %zero, %is_taken : !ptr, index
  } else {
    core.call_c "free"(%block) : (!ptr) -> ()
  }
  return
}

// It keeps the block taken, so a later call does without. If a call is still running, the process is ending.
func.func private @tessir.drop_spare() attributes {core.destructor} {
  %has_spare = call @tessir.take_spare() : () -> i1
  scf.if %has_spare {
    func.call @tessir.free_spare() : () -> ()
  }
  return
}
