// Unlike MLIR, which has no such dialect.
!ptr = !core.ptr
core.global "private" constant @table size 8 = dense<[1, 2]> : tensor<2xi32> {alignment = 4}
core.global @zeros size 16 = unit {alignment = 8, space = 3}
core.global @elsewhere size 4 {alignment = 4}
func.func @f(%i: index, %mask: vector<4xi1>, %lanes: vector<4xindex>, %v: vector<4xf32>) -> index {
  %null = core.null : !ptr
  %table = core.address_of @table : !ptr
  %zeros = core.address_of @zeros : !core.ptr<3>
  %flat = core.space_cast %zeros : !core.ptr<3> to !ptr
  %text = core.string "text" -> !ptr
  %slot = core.slot 64 {alignment = 16} : !ptr
  %p = core.offset inbounds %table[%i * 4] : !ptr
  %q = core.align_down %slot {alignment = 16} : !ptr
  core.assume_aligned %q {alignment = 16} : !ptr
  core.prefetch %null {is_write = false, locality = 3 : i32, is_data_cache = true} : !ptr
  %x = core.load %p {alignment = 4} : !ptr, i32
  core.store atomic %x, %flat : !ptr, i32
  %old = core.compare_exchange %flat, %x, %x : !ptr, i32
  %a = core.masked_load %q, %mask, %v {alignment = 4} : !ptr, vector<4xf32>
  core.masked_store %a, %q, %mask {alignment = 4} : !ptr, vector<4xf32>
  %b = core.gather %q[%lanes], %mask, %v {alignment = 4} : !ptr, vector<4xf32>
  core.scatter %b, %q[%lanes], %mask {alignment = 4} : !ptr, vector<4xf32>
  %n = core.call_c "puts"(%text) : (!ptr) -> i32
  %m = core.call_c pure "abs"(%n) : (i32) -> i32
  core.call_indirect %null(%m) : !ptr, (i32) -> ()
  %address = core.to_int %p : !ptr
  return %address : index
}

// -----

// Unlike MLIR.
core.global @short size 6 = dense<[1, 2]> : tensor<2xi32> {alignment = 4}

// -----

// Unlike MLIR.
func.func @f() {
  %p = core.address_of @missing : !core.ptr
  return
}

// -----

// Unlike MLIR.
func.func @f(%p: !core.ptr, %i: index) {
  %q = core.offset %p[%i * 0] : !core.ptr
  return
}
