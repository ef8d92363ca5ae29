//! What the user may choose about kernels.

use crate::target::{Target, TargetName};

/// The settings that all steps of code generation share.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    pub(crate) target: Target,
    pub(crate) threads: i64,
    /// Whether floating-point sums may be regrouped.
    pub(crate) fast_math: bool,
    /// The most vectors that a register tile accumulates in.
    pub(crate) accumulators: i64,
    /// The most tiles along a static dimension of a group; with 1, there are no groups.
    pub(crate) parts: i64,
    /// The fewest outputs that a product is left with in a tile of its group.
    pub(crate) min_outputs: i64,
}

impl Tuning {
    /// One thread and exact results.
    pub fn new(name: TargetName) -> Self {
        let target = Target::new(name);
        Self { target, threads: 1, fast_math: false, accumulators: i64::MAX, parts: i64::MAX, min_outputs: 0 }
    }

    /// Shares the work of large kernels among so many threads.
    pub fn with_threads(self, threads: u16) -> Self {
        Self { threads: threads.max(1).into(), ..self }
    }

    /// Says whether floating-point results may differ in their last bits.
    pub fn with_fast_math(self, fast_math: bool) -> Self {
        Self { fast_math, ..self }
    }

    /// Overrides the width of the target's vectors, or the number of them that a tile accumulates in.
    pub fn with_registers(self, vector_bits: Option<u16>, accumulators: Option<u8>) -> Self {
        let mut target = self.target;
        if let Some(bits) = vector_bits {
            // Rounded down to a power of two.
            target.vector_bits = bits.checked_ilog2().map_or(0, |log| 1 << log);
            target.has_pair_product &= bits > 0;
        }
        // A quarter of the registers hold operands and products. If the rest are too few, plan as if there were more.
        if let Some(accumulators) = accumulators.map(u32::from)
            && accumulators * 4 / 3 > target.registers
        {
            target.registers = 2 * accumulators;
        }
        let accumulators = accumulators.map_or(i64::MAX, |most| most.max(1).into());
        Self { target, accumulators, ..self }
    }

    pub(crate) fn l1_bytes(&self) -> f64 {
        self.target.l1_bytes.into()
    }

    pub(crate) fn l2_bytes(&self) -> f64 {
        self.target.l2_bytes.into()
    }
}
