// The operands come through calls, so that nothing is folded before LLVM gets it.

func.func @integers(%a: i32, %b: i32) attributes {no_inline} {
  %divsi = arith.divsi %a, %b : i32
  vector.print %divsi : i32
  %divui = arith.divui %a, %b : i32
  vector.print %divui : i32
  %remsi = arith.remsi %a, %b : i32
  vector.print %remsi : i32
  %remui = arith.remui %a, %b : i32
  vector.print %remui : i32
  %ceildivsi = arith.ceildivsi %a, %b : i32
  vector.print %ceildivsi : i32
  %ceildivui = arith.ceildivui %a, %b : i32
  vector.print %ceildivui : i32
  %floordivsi = arith.floordivsi %a, %b : i32
  vector.print %floordivsi : i32
  %maxsi = arith.maxsi %a, %b : i32
  vector.print %maxsi : i32
  %minui = arith.minui %a, %b : i32
  vector.print %minui : i32
  %ipowi = math.ipowi %a, %b : i32
  vector.print %ipowi : i32
  %absi = math.absi %a : i32
  vector.print %absi : i32
  %ctlz = math.ctlz %a : i32
  vector.print %ctlz : i32
  %cttz = math.cttz %a : i32
  vector.print %cttz : i32
  %ctpop = math.ctpop %a : i32
  vector.print %ctpop : i32
  %low, %high = arith.mulsi_extended %a, %b : i32
  vector.print %high : i32
  %sum, %carry = arith.addui_extended %a, %b : i32, i1
  vector.print %carry : i1
  %narrow = arith.trunci %a : i32 to i3
  vector.print %narrow : i3
  %index = arith.index_castui %a : i32 to index
  vector.print %index : index
  return
}

func.func @floats(%a: f32, %b: f32, %n: i32) attributes {no_inline} {
  %remf = arith.remf %a, %b : f32
  vector.print %remf : f32
  %maximumf = arith.maximumf %a, %b : f32
  vector.print %maximumf : f32
  %minnumf = arith.minnumf %a, %b : f32
  vector.print %minnumf : f32
  %atan2 = math.atan2 %a, %b : f32
  vector.print %atan2 : f32
  %copysign = math.copysign %a, %b : f32
  vector.print %copysign : f32
  %ceil = math.ceil %a : f32
  vector.print %ceil : f32
  %round = math.round %a : f32
  vector.print %round : f32
  %roundeven = math.roundeven %a : f32
  vector.print %roundeven : f32
  %trunc = math.trunc %a : f32
  vector.print %trunc : f32
  %exp = math.exp %a : f32
  vector.print %exp : f32
  %expm1 = math.expm1 %a : f32
  vector.print %expm1 : f32
  %tanh = math.tanh %a : f32
  vector.print %tanh : f32
  %erf = math.erf %a : f32
  vector.print %erf : f32
  %cbrt = math.cbrt %a : f32
  vector.print %cbrt : f32
  %sin = math.sin %a : f32
  vector.print %sin : f32
  %isnan = math.isnan %b : f32
  vector.print %isnan : i1
  %isnormal = math.isnormal %b : f32
  vector.print %isnormal : i1
  %size = math.absf %a : f32
  %rsqrt = math.rsqrt %size : f32
  vector.print %rsqrt : f32
  %log1p = math.log1p %size : f32
  vector.print %log1p : f32
  %power = math.fpowi %a, %n : f32, i32
  vector.print %power : f32
  %wide = arith.extf %a : f32 to f64
  %third = arith.constant 0.333333333333 : f64
  %part = arith.mulf %wide, %third : f64
  %down = arith.truncf %part downward : f64 to f32
  %bits = arith.bitcast %down : f32 to i32
  vector.print %bits : i32
  return
}

func.func @main() {
  %minus_seven = arith.constant -7 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  call @integers(%minus_seven, %two) : (i32, i32) -> ()
  call @integers(%three, %minus_seven) : (i32, i32) -> ()
  %tie = arith.constant 2.5 : f32
  %negative = arith.constant -0.75 : f32
  call @floats(%tie, %negative, %three) : (f32, f32, i32) -> ()
  call @floats(%negative, %tie, %minus_seven) : (f32, f32, i32) -> ()
  return
}
