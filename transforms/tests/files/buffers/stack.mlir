// RUN: promote-buffers-to-stack{max-alloc-size-in-bytes=64}
func.func @sizes(%n: index, %any: memref<*xf32>) {
  %small = memref.alloc() {alignment = 16} : memref<16xf32>
  %large = memref.alloc() : memref<5xvector<4xf32>>
  %unknown = memref.alloc(%n) : memref<?xf32>
  %rank = memref.rank %any : memref<*xf32>
  %by_rank = memref.alloc(%rank) : memref<?xindex>
  memref.dealloc %small : memref<16xf32>
  return
}

func.func @lives(%n: index, %c: i1) -> memref<f32> {
  %returned = memref.alloc() : memref<f32>
  %view = memref.assume_alignment %returned, 4 : memref<f32>
  %joined = scf.if %c -> memref<f32> {
    %within_function = memref.alloc() : memref<f32>
    scf.yield %within_function : memref<f32>
  } else {
    scf.yield %view : memref<f32>
  }
  scf.for %i = %n to %n step %n {
    %repeated = memref.alloc() : memref<f32>
    %outside = memref.alloca_scope -> memref<f32> {
      %scoped = memref.alloc() : memref<f32>
      %leaving = memref.alloc() : memref<f32>
      memref.alloca_scope.return %leaving : memref<f32>
    }
  }
  cf.br ^again
^again:
  %in_cycle = memref.alloc() : memref<f32>
  cf.cond_br %c, ^again, ^end
^end:
  return %view : memref<f32>
}
// -----
// A callee may keep the buffer past the frame: in a table, or unseen.
func.func private @remember(%m: memref<i64>, %table: memref<memref<i64>>) {
  memref.store %m, %table[] : memref<memref<i64>>
  return
}
func.func private @unseen(memref<i64>)
func.func private @kept(%table: memref<memref<i64>>) {
  %stored = memref.alloc() : memref<i64>
  call @remember(%stored, %table) : (memref<i64>, memref<memref<i64>>) -> ()
  %given = memref.alloc() : memref<i64>
  call @unseen(%given) : (memref<i64>) -> ()
  return
}
