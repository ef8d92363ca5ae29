func.func @f(%n: i8) -> i1 {
  return %n : i8
}
// -----
func.func @public_declaration()
// -----
func.func @f(%n: i8) {
  call @missing() : () -> ()
  return
}
// -----
func.func @f(%n: i8) {
  call @f() : () -> ()
  return
}
// -----
func.func @f(%n: i8) {
  %0 = constant @f : () -> ()
  return
}
// -----
func.func private @f()
func.func private @f()
