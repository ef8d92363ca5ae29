// RUN: canonicalize
func.func @folds(%z: complex<f32>, %x: f32) -> (f32, f32, complex<f32>, complex<f32>, complex<f32>, complex<f32>) {
  %one = arith.constant 1.0 : f32
  %made = complex.create %x, %one : complex<f32>
  %0 = complex.re %made : complex<f32>
  %constant = complex.constant [2.0 : f32, 3.0 : f32] : complex<f32>
  %1 = complex.im %constant : complex<f32>
  %2 = complex.create %one, %1 : complex<f32>
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  %3 = complex.create %re, %im : complex<f32>
  %4 = complex.create %im, %re : complex<f32>
  %negated = complex.neg %z : complex<f32>
  %5 = complex.neg %negated : complex<f32>
  return %0, %1, %2, %3, %4, %5 : f32, f32, complex<f32>, complex<f32>, complex<f32>, complex<f32>
}
// -----
%0 = complex.constant [1.0 : f32, 2.0 : f64] : complex<f32>
// -----
func.func @narrow(%z: complex<f32>) {
  %0 = complex.bitcast %z : complex<f32> to i32
  return
}
