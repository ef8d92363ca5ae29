// RUN: llvm-ir
func.func @element(%grid: memref<?x4xf32>, %i: index) -> f32 attributes {llvm.emit_c_interface} {
  %0 = memref.load %grid[%i, %i] : memref<?x4xf32>
  return %0 : f32
}
// -----
func.func @main() {
  return
}
// -----
// The attributes that set the calling convention, the linkage and the place of a symbol.
module attributes {llvm.target_triple = "aarch64-unknown-linux-gnu"} {
  memref.global @tile : memref<4xi128, 3> = uninitialized {section = ".fast"}
  func.func private @show(i8 {llvm.signext}, i1 {llvm.zeroext}) attributes {func.varargs = true}
  func.func private @optional() attributes {llvm.linkage = #llvm.linkage<extern_weak>}
  func.func @bare(%m: memref<4xi8> {llvm.noalias}, %x: i1) attributes {llvm.bareptr, passthrough = ["cold", ["key", "value"]]} {
    %c1 = arith.constant 1 : index
    %0 = memref.load %m[%c1] : memref<4xi8>
    call @show(%0, %x) : (i8, i1) -> ()
    return
  }
  func.func @tile_of() -> memref<4xi128, 3> attributes {llvm.linkage = #llvm.linkage<weak>, section = ".text.rare"} {
    %0 = memref.get_global @tile : memref<4xi128, 3>
    return %0 : memref<4xi128, 3>
  }
}
// -----
// Equal private constants are stored once, and many results have a named type.
memref.global "private" constant @first : memref<2xi16> = dense<[1, 2]>
memref.global "private" constant @second : memref<1x2xi16> = dense<[[1, 2]]>
func.func @both() -> (memref<2xi16>, memref<1x2xi16>) {
  %0 = memref.get_global @first : memref<2xi16>
  %1 = memref.get_global @second : memref<1x2xi16>
  return %0, %1 : memref<2xi16>, memref<1x2xi16>
}
// -----
// What a kernel is made of.
func.func @kernel(%a: memref<?xf32> {llvm.noalias}, %i: index, %left: index, %sum: vector<8xf32>) attributes {no_inline} {
  %mask = vector.create_mask %left : vector<8xi1>
  %0 = vector.load %a[%i] : memref<?xf32>, vector<8xf32>
  %1 = vector.fma %0, %0, %sum : vector<8xf32>
  memref.prefetch %a[%left], read, locality<3>, data : memref<?xf32>
  vector.maskedstore %a[%i], %mask, %1 : memref<?xf32>, vector<8xi1>, vector<8xf32>
  return
}
// -----
// Unlike MLIR, which lacks the core. Names and strings stay text.
memref.global constant @"1 \22quoted\22\0Aname" : memref<2xi16> = dense<[1, -1]>

func.func private @"größe\\"() -> !core.ptr {
  %0 = core.string "\22 ; %s\0A" -> !core.ptr
  return %0 : !core.ptr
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
// -----
// A bf16 is a float only where C can see it.
func.func private @theirs(bf16) -> bf16
func.func private @ours(%x: bf16) -> bf16 {
  %0 = arith.negf %x : bf16
  %1 = call @theirs(%0) : (bf16) -> bf16
  return %1 : bf16
}
func.func @exported(%x: bf16) -> bf16 {
  %0 = call @ours(%x) : (bf16) -> bf16
  return %0 : bf16
}
