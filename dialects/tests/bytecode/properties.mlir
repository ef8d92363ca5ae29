// Ops with each kind of property, and those whose properties differ from their declarations or between versions.
// After a change, run in this folder:
//   mlir-opt properties.mlir --emit-bytecode -o properties.22.mlirbc
// and the same with --emit-bytecode-version=5 for properties.22-v5.mlirbc,
// and with MLIR 24 for properties.24.mlirbc.
#lhs = affine_map<(i, j, k) -> (i, k)>
#rhs = affine_map<(i, j, k) -> (k, j)>
#out = affine_map<(i, j, k) -> (i, j)>

memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 64}

func.func @scalars(%x: f32 {a.note}, %byte: i8, %i: index) -> (f32, f32, i32, index, index) {
  %sum = arith.addf %x, %x fastmath<nnan,ninf> : f32
  %fused = math.fma %sum, %x, %x : f32
  %float = arith.uitofp %byte : i8 to f32
  %wide = arith.extui %byte {a.note} : i8 to i32
  %apart = affine.linearize_index disjoint [%i, %i] by (4, %i) : index
  %plain = affine.linearize_index [%i, %i] by (4, 8) : index
  return %fused, %float, %wide, %apart, %plain : f32, f32, i32, index, index
}

func.func private @buffers(%n: index) -> f32 {
  %buffer = memref.alloc(%n) : memref<?x8xf32>
  %row = memref.subview %buffer[%n, 0] [1, 8] [1, 1] : memref<?x8xf32> to memref<8xf32, strided<[1], offset: ?>>
  %x = memref.load %row[%n] {nontemporal = true} : memref<8xf32, strided<[1], offset: ?>>
  return %x : f32
}

func.func @products(%t: tensor<4x4xf32>, %v: vector<4x4xf32>) -> (tensor<4x4xf32>, vector<4x4xf32>) {
  %p = linalg.contract indexing_maps = [#lhs, #rhs, #out] ins(%t, %t : tensor<4x4xf32>, tensor<4x4xf32>)
                       outs(%t : tensor<4x4xf32>) -> tensor<4x4xf32>
  %q = vector.contract {indexing_maps = [#lhs, #rhs, #out], iterator_types = ["parallel", "parallel", "reduction"],
                        kind = #vector.kind<maxnumf>} %v, %v, %v : vector<4x4xf32>, vector<4x4xf32> into vector<4x4xf32>
  return %p, %q : tensor<4x4xf32>, vector<4x4xf32>
}
