// RUN: remarks inline{inlining-threshold=50 op-pipelines=func.func(cse)}

func.func private @small(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}

func.func private @large(%x: i32) -> i32 {
  %a = arith.muli %x, %x : i32
  %b = arith.muli %a, %x : i32
  %c = arith.muli %b, %x : i32
  return %c : i32
}

func.func @caller(%x: i32) -> (i32, i32, i32) {
  %a = arith.addi %x, %x : i32
  %b = call @small(%x) : (i32) -> i32
  %c = call @large(%x) : (i32) -> i32
  return %a, %b, %c : i32, i32, i32
}
