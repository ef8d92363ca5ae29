// RUN: canonicalize
// Constants fold, elementwise too, but not to poison, a trap or a NaN.
%a = arith.constant dense<[7, -7]> : vector<2xi8>
%two = arith.constant dense<2> : vector<2xi8>
%floor = arith.floordivsi %a, %two : vector<2xi8>
%max = arith.constant 127 : i8
%zero = arith.constant 0 : i8
%wrapped = arith.addi %max, %max : i8
%poison = arith.addi %max, %max overflow<nsw> : i8
%trap = arith.divsi %max, %zero : i8
%x = arith.constant 0.0 : f32
%nan = arith.divf %x, %x : f32
%low, %high = arith.mului_extended %max, %max : i8
"use"(%floor, %wrapped, %poison, %trap, %nan, %low, %high) : (vector<2xi8>, i8, i8, i8, f32, i8, i8) -> ()
// -----
// Only the zero that keeps the sign of every operand is an identity.
%x = "source"() : () -> f32
%plus = arith.constant 0.0 : f32
%minus = arith.constant -0.0 : f32
%kept = arith.addf %x, %plus : f32
%gone = arith.addf %minus, %x : f32
%product = arith.mulf %x, %plus : f32
"use"(%kept, %gone, %product) : (f32, f32, f32) -> ()
// -----
// Offsets merge, and lose their flags.
%x = "source"() : () -> i32
%c3 = arith.constant 3 : i32
%c5 = arith.constant 5 : i32
%0 = arith.addi %c3, %x overflow<nsw> : i32
%1 = arith.subi %c5, %0 : i32
%2 = arith.muli %x, %c3 : i32
%3 = arith.muli %2, %c5 : i32
"use"(%1, %3) : (i32, i32) -> ()
// -----
// A round trip through a narrower type stays.
%i, %n = "source"() : () -> (i32, index)
%0 = arith.index_cast %i : i32 to index
%1 = arith.index_cast %0 : index to i32
%2 = arith.index_cast %n : index to i32
%3 = arith.index_cast %2 : i32 to index
%4 = arith.extui %i : i32 to i48
%5 = arith.extsi %4 : i48 to i64
"use"(%1, %3, %5) : (i32, index, i64) -> ()
// -----
%a, %b = "source"() : () -> (i32, i32)
%true = arith.constant true
%c1 = arith.constant 1 : i32
%less = arith.cmpi slt, %c1, %a : i32
%not = arith.xori %less, %true : i1
%equal = arith.cmpi eq, %a, %b : i32
%0 = arith.select %equal, %a, %b : i32
%sum, %carry = arith.addui_extended %a, %b : i32, i1
"use"(%not, %0, %sum) : (i1, i32, i32) -> ()
// -----
// A minuend cancels, a fixed predicate decides, and a float is rounded once.
%x, %y, %f = "source"() : () -> (i8, i8, f32)
%difference = arith.subi %x, %y : i8
%negated = arith.subi %difference, %x : i8
%always = arith.cmpf true, %f, %f : f32
%wide = arith.extf %f : f32 to f64
%narrow = arith.truncf %wide : f64 to f16
"use"(%negated, %always, %narrow) : (i8, i1, f16) -> ()
