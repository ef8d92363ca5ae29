// RUN: canonicalize{top-down=false max-iterations=2 test-convergence}
// One sweep is enough in this order too, and the second finds nothing.
func.func @chain(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.addi %one, %one : i32
  %zero = arith.subi %two, %two : i32
  %same = arith.addi %x, %zero : i32
  return %same : i32
}
