// RUN: llvm-ir
func.func @tensor(%t: tensor<4xf32>) {
  return
}
// -----
func.func @structured(%value: f32, %m: memref<4xf32>) {
  linalg.fill ins(%value : f32) outs(%m : memref<4xf32>)
  return
}
// -----
func.func @clone(%m: memref<4xf32>) {
  %0 = bufferization.clone %m : memref<4xf32> to memref<4xf32>
  return
}
// -----
func.func @unknown() {
  "test.op"() : () -> ()
  return
}
// -----
func.func private @narrow(f8E5M2)
// -----
func.func private @llvm.trap()
// -----
func.func private @_mlir_ciface_f()
func.func private @f() attributes {llvm.emit_c_interface}
// -----
func.func @tanh(%x: f64) -> f64 {
  %0 = math.tanh %x : f64
  return %0 : f64
}
// -----
func.func @floorf(%x: f32) -> f32 {
  %0 = math.floor %x : f32
  return %0 : f32
}
// -----
func.func private @tessir.fail()
// -----
module attributes {llvm.data_layout = "E-m:e-i64:64"} {
}
// -----
module attributes {llvm.target_triple = "armv7-unknown-linux"} {
}
// -----
func.func private @shared(memref<4xf32, "shared">)
// -----
func.func private @by_value(i64 {llvm.byval = i64}) // Unlike MLIR, whose verifier refuses this.
// -----
func.func private @unknown() attributes {llvm.unheard_of}
// -----
func.func private @open_size(memref<?xf32>) attributes {llvm.bareptr}
// -----
func.func @outlives(%any: memref<*xf32>, %list: memref<memref<*xf32>>) {
  memref.store %any, %list[] : memref<memref<*xf32>>
  return
}
// -----
func.func private @undecided() attributes {always_inline, no_inline}
// -----
func.func private @encoded() attributes {passthrough = [["memory", "0"]]}
