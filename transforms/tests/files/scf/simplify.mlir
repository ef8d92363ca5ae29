// RUN: scf-for-loop-canonicalization

func.func @main() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %c18 = arith.constant 18 : index
  scf.for %i = %c0 to %c16 step %c4 {
    %whole = affine.min affine_map<(i) -> (4, 16 - i)>(%i)
    %start = affine.max affine_map<(i) -> (0, i * 2)>(%i)
    vector.print %whole : index
    vector.print %start : index
  }
  scf.for %i = %c0 to %c18 step %c4 {
    %partial = affine.min affine_map<(i) -> (4, 18 - i)>(%i)
    vector.print %partial : index
  }
  scf.forall (%i) in (4) {
    %scaled = affine.min affine_map<(i) -> (4, 16 - i * 4)>(%i)
    vector.print %scaled : index
  }
  return
}

// -----

func.func @carried_size(%t: tensor<?xf32>, %x: f32) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%u = %t) -> tensor<?xf32> {
    %v = linalg.fill ins(%x : f32) outs(%u : tensor<?xf32>) -> tensor<?xf32>
    scf.yield %v : tensor<?xf32>
  }
  %size = tensor.dim %r, %c0 : tensor<?xf32>
  return %size : index
}
