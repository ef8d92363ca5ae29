// RUN: convert-linalg-to-affine-loops
func.func @counters(%y: memref<?x4xindex>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]}
      outs(%y : memref<?x4xindex>) {
  ^bb0(%out: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  }
  return
}

// The size changes from one iteration to the next, so no affine loop can have it.
func.func @varying_size(%value: f32, %n: index) {
  scf.for %size = %n to %n step %n {
    %y = memref.alloca(%size) : memref<?xf32>
    linalg.fill ins(%value : f32) outs(%y : memref<?xf32>)
  }
  return
}
