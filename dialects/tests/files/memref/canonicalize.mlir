// RUN: canonicalize
func.func @constant_sizes_move_into_types(%bytes: memref<64xi8>, %n: index) -> (memref<?x?xf32>, memref<?xf32>) {
  %c4 = arith.constant 4 : index
  %0 = memref.alloc(%c4, %n) {alignment = 64} : memref<?x?xf32>
  %1 = memref.view %bytes[%n][%c4] : memref<64xi8> to memref<?xf32>
  return %0, %1 : memref<?x?xf32>, memref<?xf32>
}

func.func @buffers_that_nothing_reads(%x: f32, %m: memref<f32>) {
  %0 = memref.alloc() : memref<f32>
  memref.store %x, %0[] : memref<f32>
  memref.dealloc %0 : memref<f32>
  memref.copy %m, %m : memref<f32> to memref<f32>
  return
}

func.func @dims(%m: memref<?x?xf32>, %n: index) -> (index, index, index, index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %new = memref.alloc(%n) : memref<3x?xf32>
  %cast = memref.cast %new : memref<3x?xf32> to memref<*xf32>
  %0 = memref.dim %cast, %c0 : memref<*xf32>
  %1 = memref.dim %cast, %c1 : memref<*xf32>
  %2 = memref.rank %cast : memref<*xf32>
  %row = memref.subview %m[2, 0] [1, %n] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[1], offset: ?>>
  %3 = memref.dim %row, %c0 : memref<?xf32, strided<[1], offset: ?>>
  %turned = memref.transpose %m (i, j) -> (j, i) : memref<?x?xf32> to memref<?x?xf32, strided<[1, ?]>>
  %4 = memref.dim %turned, %c0 : memref<?x?xf32, strided<[1, ?]>>
  %split = memref.expand_shape %m [[0, 1], [2]] output_shape [2, %n, %n] : memref<?x?xf32> into memref<2x?x?xf32>
  %5 = memref.dim %split, %c1 : memref<2x?x?xf32>
  %out_of_range = memref.dim %m, %c9 : memref<?x?xf32>
  return %0, %1, %2, %3, %4, %5, %out_of_range : index, index, index, index, index, index, index
}

func.func @dim_of_reshape(%m: memref<?xf32>, %sizes: memref<2xi32>, %i: index, %x: i32) -> index {
  %0 = memref.reshape %m(%sizes) : (memref<?xf32>, memref<2xi32>) -> memref<?x?xf32>
  memref.store %x, %sizes[%i] : memref<2xi32>
  %1 = memref.dim %0, %i : memref<?x?xf32>
  return %1 : index
}

func.func @casts(%m: memref<4xf32>, %i: index) -> (f32, memref<4xf32>, memref<4xf32>) {
  %0 = memref.cast %m : memref<4xf32> to memref<?xf32>
  %1 = memref.load %0[%i] : memref<?xf32>
  %2 = memref.cast %0 : memref<?xf32> to memref<4xf32>
  %3 = memref.memory_space_cast %m : memref<4xf32> to memref<4xf32, 1>
  %4 = memref.memory_space_cast %3 : memref<4xf32, 1> to memref<4xf32>
  return %1, %2, %4 : f32, memref<4xf32>, memref<4xf32>
}

func.func @subviews(%m: memref<4x6xf32>) -> (memref<?xf32, strided<[1], offset: ?>>, memref<4x6xf32, strided<[6, 1]>>) {
  %c2 = arith.constant 2 : index
  %0 = memref.cast %m : memref<4x6xf32> to memref<?x?xf32>
  %1 = memref.subview %0[%c2, 1] [1, %c2] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[1], offset: ?>>
  %2 = memref.subview %m[0, 0] [4, 6] [1, 1] : memref<4x6xf32> to memref<4x6xf32, strided<[6, 1]>>
  return %1, %2 : memref<?xf32, strided<[1], offset: ?>>, memref<4x6xf32, strided<[6, 1]>>
}

func.func @constant_out_of_bounds_stays_dynamic(%m: memref<4xf32>) -> memref<?xf32, strided<[1]>> {
  %c9 = arith.constant 9 : index
  %0 = memref.subview %m[0] [%c9] [1] : memref<4xf32> to memref<?xf32, strided<[1]>>
  return %0 : memref<?xf32, strided<[1]>>
}

func.func @reshapes(%m: memref<2x3x4xf32>) -> (memref<24xf32>, memref<2x3x4xf32>, memref<2x12xf32>, memref<4x6xf32>, memref<?x4xf32>) {
  %0 = memref.collapse_shape %m [[0, 1], [2]] : memref<2x3x4xf32> into memref<6x4xf32>
  %1 = memref.collapse_shape %0 [[0, 1]] : memref<6x4xf32> into memref<24xf32>
  %2 = memref.expand_shape %0 [[0, 1], [2]] output_shape [2, 3, 4] : memref<6x4xf32> into memref<2x3x4xf32>
  %3 = memref.expand_shape %1 [[0, 1]] output_shape [2, 12] : memref<24xf32> into memref<2x12xf32>
  %4 = memref.expand_shape %1 [[0, 1]] output_shape [4, 6] : memref<24xf32> into memref<4x6xf32>
  %5 = memref.cast %m : memref<2x3x4xf32> to memref<?x3x4xf32>
  %6 = memref.collapse_shape %5 [[0, 1], [2]] : memref<?x3x4xf32> into memref<?x4xf32>
  return %1, %2, %3, %4, %6 : memref<24xf32>, memref<2x3x4xf32>, memref<2x12xf32>, memref<4x6xf32>, memref<?x4xf32>
}

func.func @dynamic_sizes_may_divide_anew(%m: memref<?x?xf32>, %a: index, %b: index) -> memref<?x?xf32> {
  %0 = memref.collapse_shape %m [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  %1 = memref.expand_shape %0 [[0, 1]] output_shape [%a, %b] : memref<?xf32> into memref<?x?xf32>
  return %1 : memref<?x?xf32>
}

func.func @metadata(%m: memref<?x6xf32>) -> (index, index, memref<?x6xf32, strided<[?, ?], offset: ?>>) {
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m : memref<?x6xf32> -> memref<f32>, index, index, index, index, index
  %0 = memref.reinterpret_cast %base to offset: [%offset], sizes: [%sizes#0, 6], strides: [%strides#0, %strides#1]
    : memref<f32> to memref<?x6xf32, strided<[?, ?], offset: ?>>
  return %sizes#0, %strides#0, %0 : index, index, memref<?x6xf32, strided<[?, ?], offset: ?>>
}

func.func @transposes(%m: memref<2x3x4xf32>) -> memref<4x3x2xf32, strided<[1, 4, 12]>> {
  %0 = memref.transpose %m (i, j, k) -> (j, k, i) : memref<2x3x4xf32> to memref<3x4x2xf32, strided<[4, 1, 12]>>
  %1 = memref.transpose %0 (i, j, k) -> (j, i, k) : memref<3x4x2xf32, strided<[4, 1, 12]>> to memref<4x3x2xf32, strided<[1, 4, 12]>>
  return %1 : memref<4x3x2xf32, strided<[1, 4, 12]>>
}

func.func private @use(memref<f32>)
func.func @scopes(%m: memref<f32>) {
  memref.alloca_scope {
    func.call @use(%m) : (memref<f32>) -> ()
  }
  memref.alloca_scope {
    %0 = memref.alloca() : memref<f32>
    func.call @use(%0) : (memref<f32>) -> ()
  }
  call @use(%m) : (memref<f32>) -> ()
  return
}

// -----

// A unit dimension that an expansion adds and a collapse removes leaves one reshape.
func.func @unit_between_dynamic_sizes(%a: memref<?xi32>, %n: index) -> memref<?x4xi32> {
  %wide = memref.expand_shape %a [[0, 1, 2]] output_shape [%n, 1, 4] : memref<?xi32> into memref<?x1x4xi32>
  %r = memref.collapse_shape %wide [[0, 1], [2]] : memref<?x1x4xi32> into memref<?x4xi32>
  return %r : memref<?x4xi32>
}
// -----
// With no elements, the number of them does not tell the dynamic size: the result has %rows rows, whatever %m has.
func.func @empty_round_trip(%m: memref<?x0xf32>, %rows: index) -> memref<?x0xf32> {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<?x0xf32> into memref<?xf32>
  %0 = memref.expand_shape %flat [[0, 1]] output_shape [%rows, 0] : memref<?xf32> into memref<?x0xf32>
  return %0 : memref<?x0xf32>
}
