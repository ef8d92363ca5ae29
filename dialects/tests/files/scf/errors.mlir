func.func @f(%c: i1, %n: index, %x: f32) {
  %0 = scf.for %i = %n to %n step %n iter_args(%y = %x) -> f32 {
    scf.yield %n : index
  }
  return
}
// -----
func.func @f(%c: i1, %n: index, %x: f32) {
  %0 = scf.if %c -> f32 {
    scf.yield %x : f32
  }
  return
}
// -----
func.func @f(%c: i1, %n: index, %x: f32) {
  scf.while : () -> () {
    scf.yield
  } do {
    scf.yield
  }
  return
}
// -----
func.func @f(%c: i1, %n: index, %x: f32) {
  scf.while : () -> () {
    scf.condition(%c) %x : f32
  } do {
    scf.yield
  }
  return
}
// -----
func.func @f(%c: i1, %n: index, %x: f32) {
  scf.index_switch %n
  case 1 {
    scf.yield
  }
  case 1 {
    scf.yield
  }
  default {
  }
  return
}
// -----
func.func @f(%c: i1, %n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  scf.parallel (%i) = (%n) to (%n) step (%c0) {
  }
  return
}
// -----
func.func @f(%c: i1, %n: index, %x: f32) {
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
    scf.reduce
  }
  return
}
// -----
func.func @f(%c: i1, %n: index, %x: f32) {
  %t = tensor.empty() : tensor<1xf32>
  scf.forall (%i) in (%n) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %t[0] [1] [1] : tensor<1xf32> into tensor<1xf32>
    }
  }
  return
}
