; Copies along the first of `rank` dimensions, and calls itself for the others. An element has `bytes` bytes.
define internal void @NAME(i64 %bytes, i64 %rank, ptr %sizes, ptr %from, ptr %from_strides, ptr %to, ptr %to_strides) {
entry:
  %is_element = icmp eq i64 %rank, 0
  br i1 %is_element, label %element, label %dimension
element:
  %byte = phi i64 [ 0, %entry ], [ %next_byte, %element ]
  %from_byte = getelementptr i8, ptr %from, i64 %byte
  %to_byte = getelementptr i8, ptr %to, i64 %byte
  %value = load i8, ptr %from_byte
  store i8 %value, ptr %to_byte
  %next_byte = add i64 %byte, 1
  %is_copied = icmp eq i64 %next_byte, %bytes
  br i1 %is_copied, label %exit, label %element
dimension:
  %size = load i64, ptr %sizes
  %from_stride = load i64, ptr %from_strides
  %to_stride = load i64, ptr %to_strides
  %inner_rank = sub i64 %rank, 1
  %inner_sizes = getelementptr i64, ptr %sizes, i64 1
  %inner_from_strides = getelementptr i64, ptr %from_strides, i64 1
  %inner_to_strides = getelementptr i64, ptr %to_strides, i64 1
  br label %header
header:
  %index = phi i64 [ 0, %dimension ], [ %next_index, %slice ]
  %continues = icmp slt i64 %index, %size
  br i1 %continues, label %slice, label %exit
slice:
  %scaled = mul i64 %index, %bytes
  %from_distance = mul i64 %scaled, %from_stride
  %to_distance = mul i64 %scaled, %to_stride
  %inner_from = getelementptr i8, ptr %from, i64 %from_distance
  %inner_to = getelementptr i8, ptr %to, i64 %to_distance
  call void @NAME(i64 %bytes, i64 %inner_rank, ptr %inner_sizes, ptr %inner_from, ptr %inner_from_strides,
                  ptr %inner_to, ptr %inner_to_strides)
  %next_index = add i64 %index, 1
  br label %header
exit:
  ret void
}
