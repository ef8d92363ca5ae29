// RUN: llvm-ir
func.func @element(%grid: memref<?x4xf32>, %i: index) -> f32 attributes {llvm.emit_c_interface} {
  %0 = memref.load %grid[%i, %i] : memref<?x4xf32>
  return %0 : f32
}
// -----
func.func @main() {
  %0 = arith.constant 0.1 : f32
  vector.print %0 : f32
  return
}
// -----
// Names and strings stay text.
memref.global constant @"1 \22quoted\22\0Aname" : memref<2xi16> = dense<[1, -1]>

func.func private @"größe\\"(%holds: i1) {
  cf.assert %holds, "\22 ; %s\0A"
  return
}
// -----
// Only the outer loop is kept from the vectoriser.
func.func @nest(%start: index, %step: index) {
  %c32 = arith.constant 32 : index
  cf.br ^outer(%start : index)
^outer(%i: index):
  %has_row = arith.cmpi slt, %i, %c32 : index
  cf.cond_br %has_row, ^inner(%start : index), ^done
^inner(%j: index):
  %next_column = arith.addi %j, %step : index
  %has_column = arith.cmpi slt, %next_column, %c32 : index
  cf.cond_br %has_column, ^inner(%next_column : index), ^latch
^latch:
  %next_row = arith.addi %i, %step : index
  cf.br ^outer(%next_row : index)
^done:
  return
}
