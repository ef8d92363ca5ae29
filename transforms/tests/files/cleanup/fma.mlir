// RUN: math-uplift-to-fma

func.func private @only_with_both_flags(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %free = arith.mulf %a, %b fastmath<fast> : f32
  %fused = arith.addf %c, %free fastmath<contract> : f32
  %strict = arith.mulf %a, %c : f32
  %apart = arith.addf %strict, %b fastmath<fast> : f32
  return %fused, %apart : f32, f32
}
