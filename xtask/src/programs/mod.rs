//! Seeded random programs. Each has a `@main` that prints integers and has no undefined behaviour, so any pass must
//! leave its output as it is.

mod affine;
mod aggregates;
mod buffers;
mod control;
mod model;
mod nests;
mod numbers;
mod shapes;
mod solvers;
mod subscripts;
mod tensor;
mod vectors;
mod views;
mod writer;

use std::ops::Range;

use clap::ValueEnum;
use writer::Writer;

/// What a program mostly consists of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Family {
    /// Scalar arithmetic, loads and stores within scf, affine and cf control flow and calls.
    Control,
    /// Tensors that are updated, sliced, reshaped and passed through control flow and calls.
    Tensor,
    /// Affine loop nests over buffers and views of them.
    Affine,
    /// Graphs of the structured ops, pads and reshapes that front ends emit.
    Model,
    /// Buffers that are tangled through selects, regions, branches and calls, and mostly not freed.
    Buffers,
    /// Producers and consumers on buffers of several shapes, with the cases that make fusion hard.
    Nests,
    /// Loops that are dense in subscripts, bounds and conditions.
    Subscripts,
    /// Tensors whose sizes only a run can tell, and are often 0 or 1.
    Shapes,
    /// Strided views that overlap each other and themselves, globals, and buffers that escape.
    Views,
    /// Arithmetic on integers, floats and vectors of many widths.
    Numbers,
    /// Vectors that move between buffers and tensors, under masks and past the edges.
    Vectors,
    /// Packs, scans, sorts and other ops that a pass must first spell out in simpler ones.
    Aggregates,
    /// Time loops on tensors, with stencils on pads and slices. These are slow to compile in an unoptimised build.
    Solvers,
    /// As `Model`, with tensors that fill register tiles. These are too slow to run in an unoptimised build.
    LargeModel,
}

impl Family {
    /// Every family whose programs are quick to run.
    pub const ALL: [Self; 12] = [
        Self::Control,
        Self::Tensor,
        Self::Affine,
        Self::Model,
        Self::Buffers,
        Self::Nests,
        Self::Subscripts,
        Self::Shapes,
        Self::Views,
        Self::Numbers,
        Self::Vectors,
        Self::Aggregates,
    ];

    /// The family of [`ALL`](Self::ALL) whose turn it is.
    pub fn for_seed(seed: u64) -> Self {
        Self::ALL[seed as usize % Self::ALL.len()]
    }

    /// The family's program for `seed`, as MLIR text.
    pub fn program(self, seed: u64) -> String {
        let w = &mut Writer::new(seed);
        w.capture(|w| match self {
            Self::Control => control::program(w),
            Self::Tensor => tensor::program(w),
            Self::Affine => affine::program(w),
            Self::Model => model::program(w, model::SMALL),
            Self::Buffers => buffers::program(w),
            Self::Nests => nests::program(w),
            Self::Subscripts => subscripts::program(w),
            Self::Shapes => shapes::program(w),
            Self::Views => views::program(w),
            Self::Numbers => numbers::program(w),
            Self::Vectors => vectors::program(w),
            Self::Aggregates => aggregates::program(w),
            Self::Solvers => solvers::program(w),
            Self::LargeModel => model::program(w, model::LARGE),
        })
    }
}

/// The first `count` seeds, unless the variable `SEEDS` asks for others, as in `SEEDS=100..5000`.
pub fn seeds(count: u64) -> Range<u64> {
    std::env::var("SEEDS").map_or(0..count, |text| parse_seeds(&text).expect("SEEDS is valid"))
}

/// Reads a range such as `100..5000`.
pub fn parse_seeds(text: &str) -> Result<Range<u64>, &'static str> {
    let range = text.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    range.ok_or("expected a range such as 100..5000")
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
