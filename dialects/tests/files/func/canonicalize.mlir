// RUN: canonicalize
func.func @known_callee(%x: i32) -> i32 {
  %f = constant @known_callee : (i32) -> i32
  %0 = call_indirect %f(%x) : (i32) -> i32
  return %0 : i32
}
