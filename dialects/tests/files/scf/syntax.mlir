func.func @loops(%n: index, %byte: i8, %x: f32, %t: tensor<8xf32>) {
  %sum = scf.for %i = %n to %n step %n iter_args(%so_far = %x) -> f32 {
    scf.yield %so_far : f32
  } {note = "kept"}
  scf.for unsigned %i = %byte to %byte step %byte : i8 {
  }
  %last = scf.while (%y = %x) : (f32) -> index {
    %goes_on = arith.cmpf olt, %y, %x : f32
    scf.condition(%goes_on) %n : index
  } do {
  ^bb0(%i: index):
    scf.yield %x : f32
  } attributes {note}
  %total = scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) init (%x) -> f32 {
    scf.reduce(%x : f32) {
    ^bb0(%a: f32, %b: f32):
      scf.reduce.return %a : f32
    }
  }
  scf.forall (%i, %j) = (1, %n) to (9, %n) step (2, %n) {
  }
  %all = scf.forall (%i) in (8) shared_outs(%shared = %t) -> tensor<8xf32> {
    %part = tensor.extract_slice %t[%i] [1] [1] : tensor<8xf32> to tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %shared[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
    }
  }
  return
}

func.func @alternatives(%which: i1, %n: index, %x: f32) {
  scf.if %which {
  }
  %0 = scf.if %which -> f32 {
    scf.yield %x : f32
  } else {
    scf.yield %x : f32
  }
  scf.index_switch %n
  case -1 {
    scf.yield
  }
  default {
  }
  %1 = scf.execute_region -> f32 no_inline {
    cf.br ^next
  ^next:
    scf.yield %x : f32
  }
  return
}
