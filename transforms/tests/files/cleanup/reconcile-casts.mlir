// RUN: reconcile-unrealized-casts

func.func private @round_trips(%x: i32, %y: i64) -> (i32, i64, f32) {
  %a = builtin.unrealized_conversion_cast %x, %y : i32, i64 to i1
  %b = builtin.unrealized_conversion_cast %a : i1 to i8
  %c:2 = builtin.unrealized_conversion_cast %b : i8 to i32, i64
  %needed = builtin.unrealized_conversion_cast %c#0 : i32 to f32
  return %c#0, %c#1, %needed : i32, i64, f32
}
