func.func @f(%c: i1, %n: i8) {
  cf.br ^next
^next(%0: i8):
  return
}
// -----
func.func @f(%c: i1, %n: i8) {
  cf.cond_br %c, ^next(%n : i8), ^next(%c : i1)
^next(%0: i8):
  return
}
// -----
func.func @f(%c: i1, %n: i8) {
  cf.cond_br %c weights([1]), ^next, ^next
^next:
  return
}
// -----
func.func @f(%c: i1, %n: i8) {
  cf.switch %n : i8, [default: ^next, 1: ^next(%n : i8)]
^next:
  return
}
