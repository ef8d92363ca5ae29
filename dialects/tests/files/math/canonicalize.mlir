// RUN: canonicalize
// A result that depends on the math library is left to it.
%one = arith.constant 1.0 : f32
%eight = arith.constant 8.0 : f32
%exact = math.log2 %one : f32
%rounded = math.sqrt %eight : f32
%approximate = math.exp %one : f32
"use"(%exact, %rounded, %approximate) : (f32, f32, f32) -> ()
