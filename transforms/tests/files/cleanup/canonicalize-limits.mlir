// RUN: canonicalize{region-simplify=disabled max-iterations=1 test-convergence}
func.func @keeps_its_blocks() {
  return
^never:
  return
}
// -----
func.func @needs_a_second_sweep_to_tell(%x: i32) -> i32 {
  %same = arith.andi %x, %x : i32
  return %same : i32
}
