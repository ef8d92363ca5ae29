// RUN: cse
// Operand order does not matter to a commutative op; flags, attributes and types do.
%x, %y = "other.make"() : () -> (i32, i32)
%sum = arith.addi %x, %y : i32
%swapped = arith.addi %y, %x : i32
%flagged = arith.addi %x, %y overflow<nsw> : i32
%tagged = arith.addi %x, %y {tag} : i32
%difference = arith.subi %x, %y : i32
%opposite = arith.subi %y, %x : i32
%byte = arith.trunci %sum : i32 to i8
%word = arith.trunci %swapped : i32 to i16
%dead = arith.muli %x, %y : i32
"other.use"(%flagged, %tagged, %difference, %opposite, %byte, %word) : (i32, i32, i32, i32, i8, i16) -> ()
// -----
// An unknown op is never merged, and its region may not see the values around it.
%one = arith.constant 1 : i32
%first = "other.make"(%one) : (i32) -> i32
%second = "other.make"(%one) : (i32) -> i32
"other.region"(%first, %second) ({
  %inner = arith.constant 1 : i32
  "other.use"(%inner) : (i32) -> ()
}) : (i32, i32) -> ()
