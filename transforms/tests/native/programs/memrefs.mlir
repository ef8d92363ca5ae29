memref.global "private" constant @"the \22table\22" : memref<3x4xi32> = dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]>
memref.global "private" @flags : memref<3xi1> = dense<[true, false, true]>

!any = memref<?x?xi32, strided<[?, ?], offset: ?>>

// The name is that of a function of libc, which the module also calls.
func.func private @free(%grid: !any) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %grid, %c0 : !any
  %columns = memref.dim %grid, %c1 : !any
  scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) {
    %value = memref.load %grid[%i, %j] : !any
    vector.print %value : i32 punctuation <comma>
  }
  vector.print str "end\n"
  return
}

func.func private @copy_unranked(%from: memref<*xi32>, %to: memref<*xi32>) {
  memref.copy %from, %to : memref<*xi32> to memref<*xi32>
  %rank = memref.rank %to : memref<*xi32>
  vector.print %rank : index
  return
}

func.func @views(%rows: index) {
  %table = memref.get_global @"the \22table\22" : memref<3x4xi32>
  %grid = memref.alloc() {alignment = 64} : memref<3x4xi32>
  memref.copy %table, %grid : memref<3x4xi32> to memref<3x4xi32>
  %whole = memref.cast %grid : memref<3x4xi32> to !any

  // Whole rows move at once.
  %corner = memref.subview %table[1, 2] [%rows, 2] [1, 1] : memref<3x4xi32> to memref<?x2xi32, strided<[4, 1], offset: 6>>
  %start = memref.subview %grid[0, 0] [%rows, 2] [1, 1] : memref<3x4xi32> to memref<?x2xi32, strided<[4, 1]>>
  memref.copy %corner, %start : memref<?x2xi32, strided<[4, 1], offset: 6>> to memref<?x2xi32, strided<[4, 1]>>
  call @free(%whole) : (!any) -> ()

  // Single elements do.
  %turned = memref.transpose %table (i, j) -> (j, i) : memref<3x4xi32> to memref<4x3xi32, strided<[1, 4]>>
  %flat = memref.collapse_shape %grid [[0, 1]] : memref<3x4xi32> into memref<12xi32>
  %tall = memref.expand_shape %flat [[0, 1]] output_shape [4, 3] : memref<12xi32> into memref<4x3xi32>
  memref.copy %turned, %tall : memref<4x3xi32, strided<[1, 4]>> to memref<4x3xi32>
  call @free(%whole) : (!any) -> ()

  %from = memref.cast %corner : memref<?x2xi32, strided<[4, 1], offset: 6>> to memref<*xi32>
  %to = memref.cast %start : memref<?x2xi32, strided<[4, 1]>> to memref<*xi32>
  call @copy_unranked(%from, %to) : (memref<*xi32>, memref<*xi32>) -> ()
  %backwards = memref.reinterpret_cast %grid to offset: [11], sizes: [2, 3], strides: [-4, -1]
      : memref<3x4xi32> to memref<2x3xi32, strided<[-4, -1], offset: 11>>
  %any = memref.cast %backwards : memref<2x3xi32, strided<[-4, -1], offset: 11>> to !any
  call @free(%any) : (!any) -> ()

  %five = arith.constant 5 : i32
  %old = memref.atomic_rmw addi %five, %flat[%rows] : (i32, memref<12xi32>) -> i32
  vector.print %old : i32
  call @free(%whole) : (!any) -> ()

  %flags = memref.get_global @flags : memref<3xi1>
  %flag = memref.load %flags[%rows] : memref<3xi1>
  vector.print %flag : i1
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  call @views(%c2) : (index) -> ()
  call @views(%c0) : (index) -> ()
  return
}
