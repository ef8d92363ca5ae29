; Squares and multiplies. To a negative power, only 1 and -1 give anything but 0.
define internal INT @NAME(INT %base, INT %exponent) {
entry:
  %is_negative = icmp slt INT %exponent, 0
  %shifted = add INT %base, 1
  %is_large = icmp ugt INT %shifted, 2
  %vanishes = and i1 %is_negative, %is_large
  %start = select i1 %vanishes, INT 0, INT 1
  br label %loop
loop:
  %product = phi INT [ %start, %entry ], [ %next_product, %loop ]
  %factor = phi INT [ %base, %entry ], [ %square, %loop ]
  %bits = phi INT [ %exponent, %entry ], [ %rest, %loop ]
  %is_odd = trunc INT %bits to i1
  %multiplied = mul INT %product, %factor
  %next_product = select i1 %is_odd, INT %multiplied, INT %product
  %square = mul INT %factor, %factor
  %rest = lshr INT %bits, 1
  %is_done = icmp eq INT %rest, 0
  br i1 %is_done, label %exit, label %loop
exit:
  ret INT %next_product
}
