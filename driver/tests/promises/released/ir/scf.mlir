module {
  func.func @loops(%arg0: index, %arg1: i8, %arg2: f32, %arg3: tensor<8xf32>) {
    %0 = scf.for %arg4 = %arg0 to %arg0 step %arg0 iter_args(%arg5 = %arg2) -> (f32) {
      scf.yield %arg5 : f32
    } {note = "kept"}
    scf.for unsigned %arg4 = %arg1 to %arg1 step %arg1  : i8 {
    }
    %1 = scf.while (%arg4 = %arg2) : (f32) -> index {
      %4 = arith.cmpf olt, %arg4, %arg2 : f32
      scf.condition(%4) %arg0 : index
    } do {
    ^bb0(%arg4: index):
      scf.yield %arg2 : f32
    } attributes {note}
    %2 = scf.parallel (%arg4, %arg5) = (%arg0, %arg0) to (%arg0, %arg0) step (%arg0, %arg0) init (%arg2) -> f32 {
      scf.reduce(%arg2 : f32) {
      ^bb0(%arg6: f32, %arg7: f32):
        scf.reduce.return %arg6 : f32
      }
    }
    scf.forall (%arg4, %arg5) = (1, %arg0) to (9, %arg0) step (2, %arg0) {
    }
    %3 = scf.forall (%arg4) in (8) shared_outs(%arg5 = %arg3) -> (tensor<8xf32>) {
      %extracted_slice = tensor.extract_slice %arg3[%arg4] [1] [1] : tensor<8xf32> to tensor<1xf32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %extracted_slice into %arg5[%arg4] [1] [1] : tensor<1xf32> into tensor<8xf32>
      }
    }
    return
  }
  func.func @alternatives(%arg0: i1, %arg1: index, %arg2: f32) {
    scf.if %arg0 {
    }
    %0 = scf.if %arg0 -> (f32) {
      scf.yield %arg2 : f32
    } else {
      scf.yield %arg2 : f32
    }
    scf.index_switch %arg1 
    case -1 {
      scf.yield
    }
    default {
    }
    %1 = scf.execute_region -> f32 no_inline {
      cf.br ^bb1
    ^bb1:  // pred: ^bb0
      scf.yield %arg2 : f32
    }
    return
  }
}
