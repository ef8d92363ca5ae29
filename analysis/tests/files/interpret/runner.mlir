// RUN: interpret
func.func private @printMemrefF32(memref<*xf32>)
func.func private @printMemrefI32(tensor<*xi32>)
func.func private @printMemref1dI8(memref<2xi8>)
func.func private @printMemrefShapeF32(memref<*xf32>)
memref.global @cube : memref<2x2x2xf32> = dense<[[[1.0, 2.5], [3.0, 4.0]], [[5.0, 6.0], [7.0, 1.0e10]]]>
memref.global @letters : memref<2xi8> = dense<[65, 66]>
func.func @main() {
  %cube = memref.get_global @cube : memref<2x2x2xf32>
  %any = memref.cast %cube : memref<2x2x2xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  call @printMemrefShapeF32(%any) : (memref<*xf32>) -> ()
  %letters = memref.get_global @letters : memref<2xi8>
  call @printMemref1dI8(%letters) : (memref<2xi8>) -> ()
  %one = arith.constant dense<-7> : tensor<i32>
  %unranked = tensor.cast %one : tensor<i32> to tensor<*xi32>
  call @printMemrefI32(%unranked) : (tensor<*xi32>) -> ()
  return
}
// -----
func.func private @printOpen()
func.func private @printClose()
func.func private @printComma()
func.func private @printNewline()
func.func private @printI64(i64)
func.func private @printU64(i64)
func.func private @printF32(f32)
func.func private @rtclock() -> f64
func.func @main() -> i1 {
  %start = call @rtclock() : () -> f64
  %n = arith.constant -1 : i64
  %x = arith.constant 0.25 : f32
  call @printOpen() : () -> ()
  call @printI64(%n) : (i64) -> ()
  call @printComma() : () -> ()
  call @printU64(%n) : (i64) -> ()
  call @printComma() : () -> ()
  call @printF32(%x) : (f32) -> ()
  call @printClose() : () -> ()
  call @printNewline() : () -> ()
  %zero = arith.constant 0.0 : f64
  %is_late = arith.cmpf ogt, %start, %zero : f64
  return %is_late : i1
}
// -----
func.func private @printF32(i32)
func.func @main() {
  %n = arith.constant 1 : i32
  call @printF32(%n) : (i32) -> ()
  return
}
// -----
// A fault shows the calls that led to it.
func.func private @printMemrefF32(memref<*xf32>)
func.func private @show(%m: memref<*xf32>) {
  call @printMemrefF32(%m) : (memref<*xf32>) -> ()
  return
}
func.func private @relay(%m: memref<*xf32>) {
  call @show(%m) : (memref<*xf32>) -> ()
  return
}
func.func @main() {
  %m = memref.alloca() : memref<2xf32>
  %any = memref.cast %m : memref<2xf32> to memref<*xf32>
  call @relay(%any) : (memref<*xf32>) -> ()
  return
}
