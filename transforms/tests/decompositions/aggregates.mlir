// Each function runs on seeded inputs, before and after its aggregate ops are spelled out.

func.func @softmax(%x: tensor<3x?x2xf32>) -> (tensor<3x?x2xf32>, tensor<3x?x2xf32>) {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<3x?x2xf32>) outs(%x : tensor<3x?x2xf32>) -> tensor<3x?x2xf32>
  return %0, %x : tensor<3x?x2xf32>, tensor<3x?x2xf32>
}

func.func @softmax_in_place(%x: memref<?x3xf64>) {
  linalg.softmax dimension(0) ins(%x : memref<?x3xf64>) outs(%x : memref<?x3xf64>)
  return
}

func.func @pack(%x: tensor<4x6xi32>, %pad: i32) -> (tensor<2x2x3x2xi32>, tensor<?x?x?xi32>, tensor<4x6xi32>) {
  %c4 = arith.constant 4 : index
  %c2 = arith.constant 2 : index
  %whole = tensor.empty() : tensor<2x2x3x2xi32>
  %0 = linalg.pack %x outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, 2] into %whole : tensor<4x6xi32> -> tensor<2x2x3x2xi32>
  %ragged = tensor.empty(%c4, %c2, %c4) : tensor<?x?x?xi32>
  %1 = linalg.pack %x padding_value(%pad : i32) inner_dims_pos = [1] inner_tiles = [%c4] into %ragged : tensor<4x6xi32> -> tensor<?x?x?xi32>
  %2 = linalg.unpack %0 inner_dims_pos = [1, 0] inner_tiles = [3, 2] into %x : tensor<2x2x3x2xi32> -> tensor<4x6xi32>
  return %0, %1, %2 : tensor<2x2x3x2xi32>, tensor<?x?x?xi32>, tensor<4x6xi32>
}

func.func @attention(%q: tensor<2x6x?xf32>, %k: tensor<2x2x?xf32>, %v: tensor<2x2x3xf32>, %mask: tensor<2x6x2xi1>) -> tensor<2x6x3xf32> {
  %out = tensor.empty() : tensor<2x6x3xf32>
  %0 = tm_tensor.attention ins(%q, %k, %v, %mask : tensor<2x6x?xf32>, tensor<2x2x?xf32>, tensor<2x2x3xf32>, tensor<2x6x2xi1>) outs(%out : tensor<2x6x3xf32>) -> tensor<2x6x3xf32>
  return %0 : tensor<2x6x3xf32>
}

func.func @scaled_attention(%x: tensor<2x2x3x4xf32>, %bias: tensor<2x2x3x3xf32>) -> tensor<2x2x3x4xf32> {
  %0 = tm_tensor.attention {scale = 0.3 : f64} ins(%x, %x, %x, %bias : tensor<2x2x3x4xf32>, tensor<2x2x3x4xf32>, tensor<2x2x3x4xf32>, tensor<2x2x3x3xf32>) outs(%x : tensor<2x2x3x4xf32>) -> tensor<2x2x3x4xf32>
  return %0 : tensor<2x2x3x4xf32>
}

func.func @scan(%x: tensor<?x3xi32>, %start: tensor<3xi32>, %none: tensor<3x0xi32>) -> (tensor<?x3xi32>, tensor<3xi32>) {
  %0:2 = tm_tensor.scan dimension(0) inclusive(false) ins(%x : tensor<?x3xi32>) outs(%x, %start : tensor<?x3xi32>, tensor<3xi32>) {
  ^bb0(%total: i32, %element: i32):
    %next = arith.subi %total, %element : i32
    tm_tensor.yield %next : i32
  } -> tensor<?x3xi32>, tensor<3xi32>
  %1:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%0#0 : tensor<?x3xi32>) outs(%x, %start : tensor<?x3xi32>, tensor<3xi32>) {
  ^bb0(%total: i32, %element: i32):
    %next = arith.subi %element, %total : i32
    tm_tensor.yield %next : i32
  } -> tensor<?x3xi32>, tensor<3xi32>
  %2:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%none : tensor<3x0xi32>) outs(%none, %0#1 : tensor<3x0xi32>, tensor<3xi32>) {
  ^bb0(%total: i32, %element: i32):
    tm_tensor.yield %element : i32
  } -> tensor<3x0xi32>, tensor<3xi32>
  return %1#0, %2#1 : tensor<?x3xi32>, tensor<3xi32>
}

func.func @scatter(%updates: tensor<3x2x?xi32>, %x: tensor<4x3x?xi32>) -> tensor<4x3x?xi32> {
  %at = arith.constant dense<[[1, 3], [0, -1], [-2, 0]]> : tensor<3x2xi32>
  %0 = tm_tensor.scatter {dimension_map = array<i64: 1, 0>} unique_indices(false) ins(%updates, %at : tensor<3x2x?xi32>, tensor<3x2xi32>) outs(%x : tensor<4x3x?xi32>) {
  ^bb0(%update: i32, %old: i32):
    %new = arith.subi %update, %old : i32
    tm_tensor.yield %new : i32
  } -> tensor<4x3x?xi32>
  return %0 : tensor<4x3x?xi32>
}

func.func @sort(%keys: tensor<?x11xi32>, %tags: tensor<?x11xf32>) -> (tensor<?x11xi32>, tensor<?x11xf32>) {
  %0:2 = tm_tensor.sort dimension(1) outs(%keys, %tags : tensor<?x11xi32>, tensor<?x11xf32>) {
  ^bb0(%earlier: i32, %later: i32, %x: f32, %y: f32):
    %stay = arith.cmpi sle, %earlier, %later : i32
    tm_tensor.yield %stay : i1
  } -> tensor<?x11xi32>, tensor<?x11xf32>
  %1 = tm_tensor.sort dimension(0) outs(%0#1 : tensor<?x11xf32>) {
  ^bb0(%earlier: f32, %later: f32):
    %stay = arith.cmpf oge, %earlier, %later : f32
    tm_tensor.yield %stay : i1
  } -> tensor<?x11xf32>
  return %0#0, %1 : tensor<?x11xi32>, tensor<?x11xf32>
}

func.func @top_k(%x: tensor<2x9xi32>, %indices: tensor<2x9xi32>) -> (tensor<2x3xi32>, tensor<2x3xi32>) {
  %low = arith.constant dense<-100> : tensor<2x3xi32>
  %0:2 = tm_tensor.topk dimension(1) ins(%x : tensor<2x9xi32>) outs(%low, %low : tensor<2x3xi32>, tensor<2x3xi32>) {
  ^bb0(%a: i32, %b: i32):
    %better = arith.cmpi sgt, %a, %b : i32
    tm_tensor.yield %better : i1
  } -> tensor<2x3xi32>, tensor<2x3xi32>
  %1:2 = tm_tensor.topk dimension(1) ins(%x, %indices : tensor<2x9xi32>, tensor<2x9xi32>) outs(%0#0, %0#1 : tensor<2x3xi32>, tensor<2x3xi32>) {
  ^bb0(%a: i32, %b: i32):
    %better = arith.cmpi sgt, %a, %b : i32
    tm_tensor.yield %better : i1
  } -> tensor<2x3xi32>, tensor<2x3xi32>
  return %1#0, %1#1 : tensor<2x3xi32>, tensor<2x3xi32>
}

func.func @winograd(%filter: tensor<1x3x3x2xf32>, %image: tensor<1x4x6x2xf32>, %sum: tensor<1x2x4x2xf32>) -> (tensor<4x4x2x1xf32>, tensor<1x2x4x2xf32>) {
  %for_filter = tensor.empty() : tensor<4x4x2x1xf32>
  %for_tiles = tensor.empty() : tensor<4x4x1x2x1x2xf32>
  %0 = linalg.winograd_filter_transform fmr(F_2_3) ins(%filter : tensor<1x3x3x2xf32>) outs(%for_filter : tensor<4x4x2x1xf32>) -> tensor<4x4x2x1xf32>
  %1 = linalg.winograd_input_transform fmr(F_2_3) ins(%image : tensor<1x4x6x2xf32>) outs(%for_tiles : tensor<4x4x1x2x1x2xf32>) -> tensor<4x4x1x2x1x2xf32>
  %2 = linalg.winograd_output_transform fmr(F_2_3) ins(%1 : tensor<4x4x1x2x1x2xf32>) outs(%sum : tensor<1x2x4x2xf32>) -> tensor<1x2x4x2xf32>
  return %0, %2 : tensor<4x4x2x1xf32>, tensor<1x2x4x2xf32>
}
