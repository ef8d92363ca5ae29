// RUN: convert-scf-to-cf
func.func @nested_ifs(%outer: i1, %inner: i1, %a: f32, %b: f32) -> f32 {
  %0 = scf.if %outer -> f32 {
    scf.if %inner {
      vector.print %a : f32
    }
    scf.yield %a : f32
  } else {
    scf.yield %b : f32
  }
  return %0 : f32
}
// -----
func.func @wide_case(%selector: index, %a: f32, %b: f32) -> f32 {
  %0 = scf.index_switch %selector -> f32
  case 4294967297 {
    scf.yield %a : f32
  }
  default {
    scf.yield %b : f32
  }
  return %0 : f32
}
// -----
func.func @two_yields(%which: i1, %a: f32, %b: f32) -> f32 {
  %0 = scf.execute_region -> f32 {
    cf.cond_br %which, ^first, ^second
  ^first:
    scf.yield %a : f32
  ^second:
    scf.yield %b : f32
  }
  return %0 : f32
}
// -----
func.func @within_another_op(%which: i1) {
  "test.region"() ({
    scf.if %which {
      "test.effect"() : () -> ()
    }
    "test.end"() : () -> ()
  }) : () -> ()
  return
}
