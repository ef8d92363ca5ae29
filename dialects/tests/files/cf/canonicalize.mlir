// RUN: canonicalize
func.func @known_condition(%a: f32, %b: f32) -> f32 {
  %true = arith.constant true
  cf.assert %true, "holds"
  cf.cond_br %true, ^done(%a : f32), ^done(%b : f32)
^done(%0: f32):
  return %0 : f32
}

func.func @one_target(%which: i1, %a: f32, %b: f32) -> f32 {
  cf.cond_br %which, ^done(%a : f32), ^done(%b : f32)
^done(%0: f32):
  return %0 : f32
}

// The second case 1 is never taken, also once the first has gone.
func.func @idle_cases(%n: i8) {
  cf.switch %n : i8, [default: ^done, 1: ^done, 1: ^other, 2: ^other]
^other:
  return
^done:
  return
}
