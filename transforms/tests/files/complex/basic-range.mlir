// RUN: convert-complex-to-standard{complex-range=basic}
func.func private @quotient(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
  %0 = complex.div %z, %w : complex<f32>
  return %0 : complex<f32>
}
