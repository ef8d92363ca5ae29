// RUN: canonicalize{test-convergence}
func.func @counter_that_only_feeds_itself(%limit: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  cf.br ^loop(%zero, %zero : i32, i32)
^loop(%unused: i32, %count: i32):
  %more_unused = arith.addi %unused, %limit : i32
  %next = arith.addi %count, %one : i32
  %again = arith.cmpi slt, %next, %limit : i32
  cf.cond_br %again, ^loop(%more_unused, %next : i32, i32), ^done
^done:
  return %next : i32
}
// -----
func.func @unreachable_cycle(%x: i32) -> i32 {
  return %x : i32
^never:
  %cycle = arith.addi %cycle, %x : i32
  cf.br ^never
}
// -----
func.func @unknown_branch(%x: i32) {
  "other.jump"(%x)[^next] : (i32) -> ()
^next(%unused: i32):
  return
}
// -----
// The cases lose different numbers of arguments, and one gains some by skipping a block.
func.func @switch_with_dead_arguments(%flag: i32, %a: f32, %b: f32, %c: f32) -> f32 {
  cf.switch %flag : i32, [
    default: ^first(%a, %b : f32, f32),
    1: ^onward,
    2: ^second(%a, %b, %c : f32, f32, f32),
    3: ^first(%c, %a : f32, f32)
  ]
^onward:
  cf.br ^second(%c, %a, %b : f32, f32, f32)
^first(%unused: f32, %x: f32):
  return %x : f32
^second(%y: f32, %ignored: f32, %z: f32):
  %difference = arith.subf %y, %z : f32
  return %difference : f32
}
