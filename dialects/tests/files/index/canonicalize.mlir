// RUN: canonicalize
%x = "source"() : () -> index
%a = index.constant -7
%b = index.constant 2
%0 = index.floordivs %a, %b
%1 = index.add %x, %a
%2 = index.add %b, %1
%3 = index.cmp sle(%x, %x)
%4 = index.castu %a : index to i8
"use"(%0, %2, %3, %4) : (index, index, i1, i8) -> ()
// -----
// A difference is zero exactly if its operands are equal, but its sign does not tell their order.
%x, %y = "source"() : () -> (index, index)
%zero = index.constant 0
%difference = index.sub %x, %y
%equal = index.cmp eq(%zero, %difference)
%less = index.cmp slt(%difference, %zero)
"use"(%equal, %less) : (i1, i1) -> ()
