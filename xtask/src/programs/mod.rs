//! Seeded random programs. Each has a `@main` that prints integers, frees what it allocates and has no undefined
//! behaviour, so any pass must leave its output as it is.

mod affine;
mod control;
mod tensor;
mod writer;

use std::ops::Range;

use writer::Writer;

/// What a program mostly consists of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Scalar arithmetic, loads and stores within scf, affine and cf control flow and calls.
    Control,
    /// Tensors that are updated, sliced, reshaped and passed through control flow and calls.
    Tensor,
    /// Affine loop nests over buffers and views of them.
    Affine,
}

impl Family {
    /// Every family.
    pub const ALL: [Self; 3] = [Self::Control, Self::Tensor, Self::Affine];

    /// The family's program for `seed`, as MLIR text.
    pub fn program(self, seed: u64) -> String {
        let mut writer = Writer::new(seed);
        match self {
            Self::Control => control::program(&mut writer),
            Self::Tensor => tensor::program(&mut writer),
            Self::Affine => affine::program(&mut writer),
        }
        writer.finish()
    }
}

/// The first `count` seeds, unless the variable `SEEDS` asks for others, as in `SEEDS=100..5000`.
pub fn seeds(count: u64) -> Range<u64> {
    let Ok(range) = std::env::var("SEEDS") else { return 0..count };
    let bounds = range.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    bounds.expect("SEEDS is a range such as 100..5000")
}

/// Whether [`seeds`] gives each test the seeds that it chose. Only then can it count on what its programs contain.
pub fn are_default_seeds() -> bool {
    std::env::var_os("SEEDS").is_none()
}

#[cfg(test)]
mod tests {
    use super::Family;

    #[test]
    fn a_program_depends_on_its_seed_alone() {
        for family in Family::ALL {
            assert_eq!(family.program(7), family.program(7));
            assert_ne!(family.program(7), family.program(8));
        }
    }
}
