// RUN: convert-complex-to-standard,canonicalize,cse
func.func @product(%a: f32, %b: f32) -> (f32, i1) {
  %z = complex.create %a, %b : complex<f32>
  %conjugate = complex.conj %z : complex<f32>
  %product = complex.mul %z, %conjugate : complex<f32>
  %norm = complex.re %product : complex<f32>
  %is_real = complex.eq %z, %conjugate : complex<f32>
  return %norm, %is_real : f32, i1
}
// -----
// A narrow float is widened for the intermediate results.
func.func @magnitude(%z: complex<f16>) -> f16 {
  %0 = complex.abs %z : complex<f16>
  return %0 : f16
}
// -----
func.func @bits(%x: f64) -> complex<f32> {
  %0 = complex.bitcast %x : f64 to complex<f32>
  return %0 : complex<f32>
}
