// RUN: canonicalize
func.func @size_is_traced_to_its_origin(%n: index, %x: f32) -> index {
  %c0 = arith.constant 0 : index
  %0 = tensor.empty(%n) : tensor<?xf32>
  %1 = linalg.fill ins(%x : f32) outs(%0 : tensor<?xf32>) -> tensor<?xf32>
  %2 = tensor.insert %x into %1[%c0] : tensor<?xf32>
  %3 = tensor.dim %2, %c0 : tensor<?xf32>
  return %3 : index
}
// -----
func.func @size_is_computed(%t: tensor<?x3xf32>, %x: f32) -> index {
  %c0 = arith.constant 0 : index
  %0 = tensor.collapse_shape %t [[0, 1]] : tensor<?x3xf32> into tensor<?xf32>
  %1 = tensor.pad %0 low[1] high[4] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  %2 = tensor.dim %1, %c0 : tensor<?xf32>
  return %2 : index
}
// -----
func.func @constants_become_static(%t: tensor<8xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %c2 = arith.constant 2 : index
  %0 = tensor.empty(%c2) : tensor<?xf32>
  %1 = tensor.extract_slice %t[%c2] [%c2] [1] : tensor<8xf32> to tensor<?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?xf32>
}
// -----
func.func @slice_out_of_bounds_stays_dynamic(%t: tensor<8xf32>) -> tensor<2xf32> {
  %c7 = arith.constant 7 : index
  %0 = tensor.extract_slice %t[%c7] [2] [1] : tensor<8xf32> to tensor<2xf32>
  return %0 : tensor<2xf32>
}
// -----
func.func @elements_are_forwarded(%t: tensor<8xf32>, %x: f32, %y: f32, %i: index) -> (f32, f32, f32, index) {
  %c1 = arith.constant 1 : index
  %0 = tensor.insert %x into %t[%i] : tensor<8xf32>
  %1 = tensor.extract %0[%i] : tensor<8xf32>
  %2 = tensor.extract %0[%c1] : tensor<8xf32>
  %3 = tensor.from_elements %x, %y : tensor<2xf32>
  %4 = tensor.extract %3[%c1] : tensor<2xf32>
  %5 = tensor.generate {
  ^bb0(%j: index):
    %next = arith.addi %j, %c1 : index
    tensor.yield %next : index
  } : tensor<9xindex>
  %6 = tensor.extract %5[%i] : tensor<9xindex>
  return %1, %2, %4, %6 : f32, f32, f32, index
}
// -----
func.func @slices_cancel(%t: tensor<8xf32>, %s: tensor<2xf32>, %i: index) -> (tensor<8xf32>, tensor<2xf32>) {
  %0 = tensor.extract_slice %t[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %1 = tensor.insert_slice %0 into %t[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %2 = tensor.insert_slice %s into %t[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %3 = tensor.extract_slice %2[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
  return %1, %3 : tensor<8xf32>, tensor<2xf32>
}
// -----
func.func @reshapes_merge(%t: tensor<2x3x4xf32>) -> tensor<6x4xf32> {
  %0 = tensor.collapse_shape %t [[0, 1, 2]] : tensor<2x3x4xf32> into tensor<24xf32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [6, 4] : tensor<24xf32> into tensor<6x4xf32>
  return %1 : tensor<6x4xf32>
}
// -----
func.func @other_dynamic_split_stays(%t: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %0 = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}
// -----
func.func @no_padding(%t: tensor<4xf32>, %x: f32) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %0 = tensor.pad %t low[%c0] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<?xf32>
  return %0 : tensor<?xf32>
}
// -----
// With no elements, the number of them does not tell the dynamic size: the result has %rows rows, whatever %t has.
func.func @empty_round_trip(%t: tensor<?x0xf32>, %rows: index, %zero: index) -> tensor<?x0xf32> {
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<?x0xf32> into tensor<?xf32>
  %0 = tensor.expand_shape %flat [[0, 1]] output_shape [%rows, %zero] : tensor<?xf32> into tensor<?x0xf32>
  return %0 : tensor<?x0xf32>
}
