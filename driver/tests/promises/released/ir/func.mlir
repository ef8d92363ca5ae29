module {
  func.func private @declared(i32 {test.in}) -> (f32 {test.out}, () -> ())
  func.func nested @defined(%arg0: i32) -> f32 attributes {no_inline, note = 1 : i64} {
    %0:2 = call @declared(%arg0) {no_inline} : (i32) -> (f32, () -> ())
    %f = constant @defined : (i32) -> f32
    %1 = call_indirect %f(%arg0) : (i32) -> f32
    return %1 : f32
  }
}
