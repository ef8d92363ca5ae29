// conventions.c calls these functions, and defines those that are only declared.

func.func @sum(%values: memref<?xi32, strided<[?], offset: ?>>) -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %count = memref.dim %values, %c0 : memref<?xi32, strided<[?], offset: ?>>
  %sum = affine.for %i = 0 to %count iter_args(%so_far = %zero) -> i32 {
    %value = affine.load %values[%i] : memref<?xi32, strided<[?], offset: ?>>
    %next = arith.addi %so_far, %value : i32
    affine.yield %next : i32
  }
  return %sum : i32
}

func.func @last_column(%grid: memref<3x2xi32>) -> (index, memref<3xi32>) attributes {llvm.emit_c_interface} {
  %column = memref.subview %grid[0, 1] [3, 1] [1, 1] : memref<3x2xi32> to memref<3xi32, strided<[2], offset: 1>>
  %copy = memref.alloc() : memref<3xi32>
  memref.copy %column, %copy : memref<3xi32, strided<[2], offset: 1>> to memref<3xi32>
  %c2 = arith.constant 2 : index
  return %c2, %copy : index, memref<3xi32>
}

func.func private @print_rank(memref<*xi32>) attributes {llvm.emit_c_interface}
func.func private @make_three() -> memref<?xi32> attributes {llvm.emit_c_interface}

func.func @call_back(%grid: memref<3x2xi32>) -> index attributes {llvm.emit_c_interface} {
  %unranked = memref.cast %grid : memref<3x2xi32> to memref<*xi32>
  call @print_rank(%unranked) : (memref<*xi32>) -> ()
  %made = call @make_three() : () -> memref<?xi32>
  %c0 = arith.constant 0 : index
  %count = memref.dim %made, %c0 : memref<?xi32>
  return %count : index
}
