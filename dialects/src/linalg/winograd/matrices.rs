//! The Toom-Cook matrices of each kind of Winograd convolution. Their points and scaling are MLIR's, so that a tensor
//! which either compiler transformed suits the other.

use super::WinogradKind;

/// A matrix of fractions that have one denominator.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    numerators: &'static [&'static [i8]],
    denominator: u8,
}

impl Matrix {
    /// What applies along a dimension that is not transformed.
    pub(super) const IDENTITY: Self = over(1, &[&[1]]);

    /// The number of rows and of columns.
    pub fn sizes(self) -> [i64; 2] {
        [self.numerators.len() as i64, self.numerators[0].len() as i64]
    }

    /// The entries, in row-major order.
    pub fn entries(self) -> impl Iterator<Item = f64> {
        self.numerators.iter().copied().flatten().map(move |&entry| f64::from(entry) / f64::from(self.denominator))
    }
}

const fn over(denominator: u8, numerators: &'static [&'static [i8]]) -> Matrix {
    Matrix { numerators, denominator }
}

/// In one dimension, a convolution of `d` with `g` is `scale * output((filter g) .* (input d))`.
pub(super) struct Matrices {
    pub(super) filter: Matrix,
    pub(super) input: Matrix,
    pub(super) output: Matrix,
    pub(super) scale: f64,
}

impl WinogradKind {
    pub(super) fn matrices(self) -> Matrices {
        match self {
            Self::F2x3 => Matrices {
                filter: over(2, &[&[-2, 0, 0], &[1, -1, 1], &[1, 1, 1], &[0, 0, 2]]),
                input: over(1, &[&[-1, 0, 1, 0], &[0, -1, 1, 0], &[0, 1, 1, 0], &[0, -1, 0, 1]]),
                output: over(1, &[&[1, 1, 1, 0], &[0, -1, 1, 1]]),
                scale: 1.0,
            },
            Self::F4x3 => Matrices {
                filter: over(12, &[&[12, 0, 0], &[-4, 4, -4], &[-4, -4, -4], &[1, -2, 4], &[1, 2, 4], &[0, 0, 12]]),
                input: over(
                    16,
                    &[
                        &[4, 0, -5, 0, 1, 0],
                        &[0, 4, -4, -1, 1, 0],
                        &[0, -4, -4, 1, 1, 0],
                        &[0, 4, -2, -4, 2, 0],
                        &[0, -4, -2, 4, 2, 0],
                        &[0, 4, 0, -5, 0, 1],
                    ],
                ),
                output: over(
                    8,
                    &[&[1, 2, 2, 1, 1, 0], &[0, -2, 2, -2, 2, 0], &[0, 2, 2, 4, 4, 0], &[0, -2, 2, -8, 8, 4]],
                ),
                scale: 32.0,
            },
            Self::F2x5 => Matrices {
                filter: over(
                    60,
                    &[
                        &[60, 0, 0, 0, 0],
                        &[10, -10, 10, -10, 10],
                        &[-10, -10, -10, -10, -10],
                        &[-16, 8, -4, 2, -1],
                        &[1, 2, 4, 8, 16],
                        &[0, 0, 0, 0, 60],
                    ],
                ),
                input: over(
                    16,
                    &[
                        &[2, 3, -4, -3, 2, 0],
                        &[0, 2, 1, -5, 2, 0],
                        &[0, -2, -5, -1, 2, 0],
                        &[0, 4, -2, -4, 2, 0],
                        &[0, -2, -4, 2, 4, 0],
                        &[0, 2, 3, -4, -3, 2],
                    ],
                ),
                output: over(2, &[&[1, 2, 2, 4, 2, 0], &[0, -2, 2, -2, 4, 1]]),
                scale: 16.0,
            },
        }
    }
}
