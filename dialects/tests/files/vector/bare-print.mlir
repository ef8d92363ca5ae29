// Unlike MLIR, which leaves the punctuation out and then takes %one for the operand.
func.func @before_a_result() -> i32 {
  vector.print punctuation <newline>
  %one = arith.constant 1 : i32
  vector.print punctuation <newline>
  return %one : i32
}
