func.func @branches(%which: i1, %n: i8) {
  cf.assert %which, "a \"quoted\" message"
  cf.cond_br %which weights([9, 1]), ^choose(%n : i8), ^done
^choose(%m: i8):
  cf.switch %m : i8, [default: ^done, 1: ^choose(%n : i8), 127: ^jump]
^jump:
  cf.br ^done {note}
^done:
  return
}
// -----
// Unlike MLIR, which reads 64 bits at most.
func.func @wide_cases(%flag: i128) {
  cf.switch %flag : i128, [default: ^end, 36893488147419103232: ^end, -1: ^end]
^end:
  return
}
