// RUN: affine-simplify-min-max

func.func @main() {
  affine.for %i = 0 to 4 {
    %least = affine.min affine_map<(i) -> (i, 7, 5 - i)>(%i)
    vector.print %least : index
  }
  scf.forall (%i) in (4) {
    %greatest = affine.max affine_map<(i) -> (i, 3)>(%i)
    vector.print %greatest : index
  }
  return
}
