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
func.func @affine() {
  affine.for %i = 0 to 4 {
  }
  return
}
// -----
func.func @scf(%which: i1) {
  scf.if %which {
  }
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
