func.func private @declared(i32 {test.in}) -> (f32 {test.out}, () -> ())

func.func nested @defined(%x: i32) -> f32 attributes {no_inline, note = 1} {
  %0:2 = call @declared(%x) {no_inline} : (i32) -> (f32, () -> ())
  %f = constant @defined : (i32) -> f32
  %1 = call_indirect %f(%x) : (i32) -> f32
  return %1 : f32
}

// -----

func.func private @optional() attributes {llvm.linkage = #llvm.linkage<extern_weak>}
